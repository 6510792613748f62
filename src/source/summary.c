#include "source/summary.h"

#include "base/proc.h"
#include "procfs.h"

enum {
	COUNTERS_SIZE_MAX = 1 << 20
};

#define BLANKS " \t\r"

static int read_counters(const char *name, struct buf *text, struct error *err)
{
	AUTO_BUF path = { 0 };
	AUTO_CLOSE int fd = procfs_open(name, &path, err);
	int result = fd < 0 ? 0 : file_read_fd(fd, text, COUNTERS_SIZE_MAX);

	buf_cstr(text);
	if (result)
		return error_set(err, -result, "cannot read %s", path.data);
	return MIN(fd, 0);
}

/* Empty at the end of the line. */
static struct str next_word(const char **at)
{
	const char *start = *at + strspn(*at, BLANKS);
	size_t len = strcspn(start, BLANKS "\n");

	*at = start + len;
	return (struct str){ start, len };
}

/* From a line of names, and a line of values with the same label. */
static uint64_t snmp_value(const struct buf *text, const char *label, const char *name)
{
	const char *names = proc_find_line(text->data, label);
	const char *values = proc_find_line(names, label);

	for (struct str word; values && (word = next_word(&names)).len; next_word(&values))
		if (str_equal(word, str_of(name)))
			return strtoull(values, NULL, 10);
	return 0;
}

/* `allocated` is the number of TCP sockets in all namespaces, whether hashed or not. */
static int read_kernel_counts(struct socket_counts *counts, uint64_t *allocated, struct error *err)
{
	static const char *const labels[TRANSPORT_COUNT][2] = {
		[TRANSPORT_RAW] = { "RAW:", "RAW6:" },
		[TRANSPORT_UDP] = { "UDP:", "UDP6:" },
		[TRANSPORT_TCP] = { "TCP:", "TCP6:" },
		[TRANSPORT_FRAG] = { "FRAG:", "FRAG6:" },
	};
	AUTO_BUF sockstat = { 0 };
	AUTO_BUF sockstat6 = { 0 };
	AUTO_BUF snmp = { 0 };
	int result = read_counters("sockstat6", &sockstat6, err);

	if (!result || result == -ENOENT) /* a kernel without IPv6 */
		result = read_counters("sockstat", &sockstat, err);
	if (!result)
		result = read_counters("snmp", &snmp, err);
	if (result)
		return result;
	if (!proc_find_line(sockstat.data, "sockets:") || !proc_find_line(snmp.data, "Tcp:"))
		return error_invalid(err, "net/sockstat or net/snmp is not in the kernel's format");
	*allocated = proc_find_count(sockstat.data, "TCP:", "alloc");
	*counts = (struct socket_counts){
		.sockets = proc_find_count(sockstat.data, "sockets:", "used"),
		.tcp_established = snmp_value(&snmp, "Tcp:", "CurrEstab"),
		.tcp_time_wait = proc_find_count(sockstat.data, "TCP:", "tw"),
		.tcp_orphaned = proc_find_count(sockstat.data, "TCP:", "orphan"),
	};
	for (size_t i = 0; i < TRANSPORT_COUNT; i++) {
		counts->ipv4[i] = proc_find_count(sockstat.data, labels[i][0], "inuse");
		counts->ipv6[i] = proc_find_count(sockstat6.data, labels[i][1], "inuse");
	}
	return 0;
}

static int count_unhashed(void *context, const struct batch *batch, struct error *err)
{
	struct socket_counts *counts = context;

	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result)
			return result;
		if (sock.state == STATE_CLOSE)
			counts->tcp_closed++;
		/* A Fast Open connection is a full socket in SYN-RECV, and so is "in use". */
		else if (sock.state == STATE_SYN_RECV && !sock_has_part(&sock, PART_SHUTDOWN))
			counts->tcp_total++;
	}
	return 0;
}

int socket_counts_read(struct socket_counts *counts, struct source *source, struct error *err)
{
	struct request unhashed = {
		.selection = { .protos = BIT(PROTO_TCP),
			       .states = BIT(STATE_SYN_RECV),
			       .ipv4 = true,
			       .ipv6 = true },
	};
	uint64_t allocated = 0;
	int result = read_kernel_counts(counts, &allocated, err);

	if (result)
		return result;

	uint64_t hashed = counts->ipv4[TRANSPORT_TCP] + counts->ipv6[TRANSPORT_TCP];

	/* If every socket of the machine is in our hash tables, none is merely bound. */
	if (allocated != hashed)
		unhashed.selection.states |= BIT(STATE_BOUND_INACTIVE);
	/* Counters from a file are those of another place or time than the sockets. */
	if (!procfs_is_redirected("sockstat") && !getenv("TCPDIAG_FILE"))
		result = source->dump(source, &unhashed, count_unhashed, counts, err);
	counts->tcp_closed += counts->tcp_time_wait;
	counts->tcp_total += counts->tcp_closed + hashed;
	return result;
}
