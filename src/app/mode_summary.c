#include <inttypes.h>

#include "app/modes.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/metric.h"
#include "source/summary.h"

struct figure {
	const char *name;
	size_t offset;
	const char *help;
};

#define FIGURE(name, member, help)                                     \
	{                                                              \
		(name), offsetof(struct socket_counts, member), (help) \
	}

static const struct figure figures[] = {
	FIGURE("sockets", sockets, "Sockets of every family"),
	FIGURE("tcp", tcp_total, "TCP sockets in any state"),
	FIGURE("tcp_estab", tcp_established, "TCP sockets in ESTAB or CLOSE-WAIT"),
	FIGURE("tcp_closed", tcp_closed, "TCP sockets in TIME-WAIT or only bound"),
	FIGURE("tcp_orphaned", tcp_orphaned, "TCP sockets without a descriptor, in all namespaces"),
	FIGURE("tcp_timewait", tcp_time_wait, "TCP sockets in TIME-WAIT"),
	FIGURE("raw4", ipv4[TRANSPORT_RAW], "Raw IPv4 sockets in use"),
	FIGURE("raw6", ipv6[TRANSPORT_RAW], "Raw IPv6 sockets in use"),
	FIGURE("udp4", ipv4[TRANSPORT_UDP], "UDP sockets in use over IPv4"),
	FIGURE("udp6", ipv6[TRANSPORT_UDP], "UDP sockets in use over IPv6"),
	FIGURE("tcp4", ipv4[TRANSPORT_TCP], "TCP listeners and connections over IPv4"),
	FIGURE("tcp6", ipv6[TRANSPORT_TCP], "TCP listeners and connections over IPv6"),
	FIGURE("frag4", ipv4[TRANSPORT_FRAG], "IPv4 datagrams being reassembled"),
	FIGURE("frag6", ipv6[TRANSPORT_FRAG], "IPv6 datagrams being reassembled"),
};

static struct value figure_value(const struct figure *figure, const struct socket_counts *counts)
{
	return value_of_u64(load_u64((const char *)counts + figure->offset));
}

static void put_transport(struct buf *out, const char *label, uint64_t ipv4, uint64_t ipv6)
{
	buf_printf(out, "%s\t  %-9" PRIu64 " %-9" PRIu64 " %" PRIu64 "\n", label, ipv4 + ipv6, ipv4,
		   ipv6);
}

static void put_text(struct buf *out, const struct socket_counts *counts)
{
	static const char *const inet_labels[] = {
		[TRANSPORT_RAW] = "RAW",
		[TRANSPORT_UDP] = "UDP",
		[TRANSPORT_TCP] = "TCP",
	};
	uint64_t inet4 = 0, inet6 = 0;

	buf_put_labelled(out, "Total: ", counts->sockets);
	buf_put_labelled(out, "\nTCP:   ", counts->tcp_total);
	buf_put_labelled(out, " (estab ", counts->tcp_established);
	buf_put_labelled(out, ", closed ", counts->tcp_closed);
	buf_put_labelled(out, ", orphaned ", counts->tcp_orphaned);
	buf_put_labelled(out, ", timewait ", counts->tcp_time_wait);
	buf_puts(out, ")\n\nTransport Total     IP        IPv6\n");
	for (size_t i = 0; i < ARRAY_LEN(inet_labels); i++) {
		put_transport(out, inet_labels[i], counts->ipv4[i], counts->ipv6[i]);
		inet4 += counts->ipv4[i];
		inet6 += counts->ipv6[i];
	}
	put_transport(out, "INET", inet4, inet6);
	put_transport(out, "FRAG", counts->ipv4[TRANSPORT_FRAG], counts->ipv6[TRANSPORT_FRAG]);
	buf_putc(out, '\n');
}

static void put_json(struct buf *out, const struct socket_counts *counts, bool in_array)
{
	buf_puts(out, in_array ? "[{" : "{");
	for (size_t i = 0; i < ARRAY_LEN(figures); i++)
		json_put_member(out, figures[i].name, TYPE_NUMBER,
				figure_value(&figures[i], counts));
	buf_puts(out, in_array ? "}]\n" : "}\n");
}

static void put_cells(struct buf *out, const struct socket_counts *counts, char separator,
		      bool header)
{
	const size_t count = ARRAY_LEN(figures);

	for (size_t i = 0; header && i < count; i++) {
		buf_puts(out, figures[i].name);
		buf_putc(out, (char)(i + 1 < count ? separator : '\n'));
	}
	for (size_t i = 0; i < count; i++) {
		csv_put_value(out, TYPE_NUMBER, figure_value(&figures[i], counts), separator);
		buf_putc(out, (char)(i + 1 < count ? separator : '\n'));
	}
}

static void put_metrics(struct buf *out, const struct socket_counts *counts)
{
	AUTO_BUF name = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(figures); i++) {
		name.len = 0;
		buf_printf(&name, "sockq_total_%s", figures[i].name);
		metric_put_family(out, buf_cstr(&name), "gauge", figures[i].help);
		buf_put_str(out, buf_str(&name));
		metric_put_value(out, TYPE_NUMBER, figure_value(&figures[i], counts));
	}
}

int mode_summary(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct buf *out = &session->console->out.buf;
	struct socket_counts counts;
	int result = socket_counts_read(&counts, session->source, err);

	if (result)
		return result;
	switch (options->format) {
	case FORMAT_JSON:
	case FORMAT_JSONL:
		put_json(out, &counts, options->format == FORMAT_JSON);
		break;
	case FORMAT_CSV:
	case FORMAT_TSV:
		put_cells(out, &counts, format_separator(options->format),
			  !options->show.no_header);
		break;
	case FORMAT_PROMETHEUS:
		put_metrics(out, &counts);
		break;
	default:
		put_text(out, &counts);
	}
	return writer_flush(&session->console->out, err);
}
