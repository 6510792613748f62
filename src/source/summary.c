#include "source/summary.h"

#include "base/file.h"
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

/* What follows the label on the first line that starts with it; "" if there is none. */
static const char *find_line(const char *text, const char *label)
{
	while (*text && strncmp(text, label, strlen(label)) != 0) {
		text += strcspn(text, "\n");
		text += *text == '\n';
	}
	return *text ? text + strlen(label) : text;
}

/* Empty at the end of the line. */
static struct str next_word(const char **at)
{
	const char *start = *at + strspn(*at, BLANKS);
	size_t len = strcspn(start, BLANKS "\n");

	*at = start + len;
	return (struct str){ start, len };
}

/* A sum of unlocked per-CPU counts can dip below zero. */
static uint64_t count_of(struct str word)
{
	long long count = word.len ? strtoll(word.ptr, NULL, 10) : 0;

	return (uint64_t)MAX(count, 0);
}

/* From "TCP: inuse 6 orphan 0". */
static uint64_t sockstat_value(const struct buf *text, const char *label, const char *name)
{
	const char *at = find_line(text->data, label);

	for (struct str word; (word = next_word(&at)).len;)
		if (str_equal(word, str_of(name)))
			return count_of(next_word(&at));
	return 0;
}

/* From a line of names, and a line of values with the same label. */
static uint64_t snmp_value(const struct buf *text, const char *label, const char *name)
{
	const char *names = find_line(text->data, label);
	const char *values = find_line(names, label);

	for (struct str word; (word = next_word(&names)).len; next_word(&values))
		if (str_equal(word, str_of(name)))
			return count_of(next_word(&values));
	return 0;
}

static int read_kernel_counts(struct socket_counts *counts, struct error *err)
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
	if (!*find_line(sockstat.data, "sockets:") || !*find_line(snmp.data, "Tcp:"))
		return error_invalid(err, "net/sockstat or net/snmp is not in the kernel's format");
	*counts = (struct socket_counts){
		.sockets = sockstat_value(&sockstat, "sockets:", "used"),
		.tcp_established = snmp_value(&snmp, "Tcp:", "CurrEstab"),
		.tcp_time_wait = sockstat_value(&sockstat, "TCP:", "tw"),
		.tcp_orphaned = sockstat_value(&sockstat, "TCP:", "orphan"),
	};
	for (size_t i = 0; i < TRANSPORT_COUNT; i++) {
		counts->ipv4[i] = sockstat_value(&sockstat, labels[i][0], "inuse");
		counts->ipv6[i] = sockstat_value(&sockstat6, labels[i][1], "inuse");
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
	const struct request unhashed = {
		.selection = { .protos = BIT(PROTO_TCP),
			       .states = BIT(STATE_SYN_RECV) | BIT(STATE_BOUND_INACTIVE),
			       .ipv4 = true,
			       .ipv6 = true },
	};
	int result = read_kernel_counts(counts, err);

	/* Counters from a file are those of another place or time than the sockets. */
	if (!result && !procfs_is_redirected("sockstat") && !getenv("TCPDIAG_FILE"))
		result = source->dump(source, &unhashed, count_unhashed, counts, err);
	if (result)
		return result;
	counts->tcp_closed += counts->tcp_time_wait;
	counts->tcp_total +=
		counts->tcp_closed + counts->ipv4[TRANSPORT_TCP] + counts->ipv6[TRANSPORT_TCP];
	return 0;
}
