#include <sys/un.h>

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "model/rare.h"
#include "model/tcp_info.h"
#include "procfs.h"

enum {
	MSEC_PER_TICK = 10, /* USER_HZ is 100 */
	UNIX_ACCEPTING = 1 << 16,
	UNIX_NAME_MAX = sizeof(((struct sockaddr_un *)0)->sun_path),
};

struct scanner {
	const char *at, *end;
	bool failed;
};

static unsigned digit_value(char byte)
{
	unsigned digit = (unsigned char)byte - '0', letter = ((unsigned char)byte | 0x20) - 'a';

	return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

static bool scan_optional(struct scanner *scan, char byte)
{
	bool found = scan->at < scan->end && *scan->at == byte;

	scan->at += found;
	return found;
}

static void scan_byte(struct scanner *scan, char byte)
{
	scan->failed |= !scan_optional(scan, byte);
}

/* False at the end of the line. */
static bool scan_blanks(struct scanner *scan)
{
	while (scan->at < scan->end && (*scan->at == ' ' || *scan->at == '\t' || *scan->at == '\r'))
		scan->at++;
	return scan->at < scan->end;
}

static inline uint64_t scan_digits(struct scanner *scan, unsigned base, size_t most)
{
	const char *at = scan->at, *end = at + MIN(most, (size_t)(scan->end - at));
	uint64_t value = 0;

	for (; at < end && digit_value(*at) < base; at++)
		value = value * base + digit_value(*at);
	scan->failed |= at == scan->at;
	scan->at = at;
	return value;
}

static uint64_t scan_hex(struct scanner *scan)
{
	scan_blanks(scan);
	return scan_digits(scan, 16, 16);
}

/* The kernel prints some unsigned numbers with a sign. */
static uint32_t scan_decimal(struct scanner *scan)
{
	scan_blanks(scan);

	bool negative = scan_optional(scan, '-');
	uint32_t value = (uint32_t)scan_digits(scan, 10, 20);

	return negative ? -value : value;
}

/* The socket's hashed address, which ss shows in place of a cookie. */
static void scan_pointer(struct scanner *scan, uint32_t halves[2])
{
	uint64_t pointer = scan_hex(scan);

	halves[0] = (uint32_t)pointer;
	halves[1] = (uint32_t)(pointer >> 32);
}

/* ADDRESS:PORT, where the address is one or four words as they lie in memory. Gives the family. */
static uint8_t scan_endpoint(struct scanner *scan, uint32_t address[4], uint16_t *port)
{
	scan_blanks(scan);

	const char *start = scan->at;

	for (size_t i = 0; i < 4 && scan->at < scan->end && *scan->at != ':'; i++)
		address[i] = (uint32_t)scan_digits(scan, 16, 8);

	ptrdiff_t digits = scan->at - start;

	scan->failed |= digits != 8 && digits != 32;
	scan_byte(scan, ':');
	*port = htons((uint16_t)scan_digits(scan, 16, 4));
	return digits == 8 ? AF_INET : AF_INET6;
}

/* Pads the newest message, which has just grown, and sets its length. */
static void end_message(struct proc_rows *rows)
{
	buf_fill(&rows->messages, 0, -rows->messages.len % NLMSG_ALIGNTO);

	struct nlmsghdr *msg = (void *)(rows->messages.data + rows->newest);

	msg->nlmsg_len = (uint32_t)(rows->messages.len - rows->newest);
}

static void put_message(struct proc_rows *rows, const void *head, size_t size)
{
	const struct nlmsghdr msg = { .nlmsg_type = SOCK_DIAG_BY_FAMILY };

	rows->newest = rows->messages.len;
	rows->name = 0;
	buf_put(&rows->messages, &msg, sizeof(msg));
	buf_put(&rows->messages, head, size);
	end_message(rows);
}

static void put_attr(struct proc_rows *rows, uint16_t type, const void *payload, size_t size)
{
	const struct nlattr attr = { (uint16_t)(sizeof(attr) + size), type };

	buf_put(&rows->messages, &attr, sizeof(attr));
	buf_put(&rows->messages, payload, size);
	end_message(rows);
}

/* TIME-WAIT and SYN-RECV rows end before these columns. */
static struct proc_tcp scan_tcp_tail(struct scanner *scan)
{
	struct proc_tcp tcp = { .cwnd = 2, .ssthresh = -1 };

	if (scan_blanks(scan)) {
		tcp.rto = scan_decimal(scan) * MSEC_PER_TICK;
		tcp.ato = scan_decimal(scan) * MSEC_PER_TICK;
		tcp.quick_acks = scan_decimal(scan);
		tcp.cwnd = scan_decimal(scan);
		tcp.ssthresh = (int32_t)scan_decimal(scan);
	}
	return tcp;
}

static void scan_inet_counters(struct scanner *scan, struct inet_diag_msg *head)
{
	head->idiag_wqueue = (uint32_t)scan_hex(scan);
	scan_byte(scan, ':');
	head->idiag_rqueue = (uint32_t)scan_hex(scan);
	head->idiag_timer = (uint8_t)scan_hex(scan);
	scan_byte(scan, ':');
	head->idiag_expires = (uint32_t)scan_hex(scan) * MSEC_PER_TICK;

	uint64_t retransmits = scan_hex(scan);

	head->idiag_uid = scan_decimal(scan);

	uint32_t probes = scan_decimal(scan);

	head->idiag_retrans =
		(uint8_t)(head->idiag_timer == TIMER_RETRANSMIT ? retransmits : probes);
	head->idiag_inode = scan_decimal(scan);
	scan_decimal(scan); /* references */
	scan_pointer(scan, head->id.idiag_cookie);
}

static bool add_inet(struct proc_rows *rows, struct scanner *scan)
{
	struct inet_diag_msg head = { 0 };
	struct proc_tcp tcp;

	scan_decimal(scan); /* the slot */
	scan_byte(scan, ':');
	head.idiag_family = scan_endpoint(scan, head.id.idiag_src, &head.id.idiag_sport);
	if (scan_endpoint(scan, head.id.idiag_dst, &head.id.idiag_dport) != head.idiag_family)
		return false;
	head.idiag_state = (uint8_t)scan_hex(scan);
	if (head.idiag_state < STATE_COUNT && !(rows->states & BIT(head.idiag_state)))
		return !scan->failed;
	scan_inet_counters(scan, &head);
	if (rows->table == TABLE_TCP)
		tcp = scan_tcp_tail(scan);
	if (scan->failed)
		return false;
	put_message(rows, &head, sizeof(head));
	if (rows->table == TABLE_TCP)
		put_attr(rows, PROC_ATTR_TCP, &tcp, sizeof(tcp));
	return true;
}

/* As in ss, every datagram socket reads ESTAB: /proc does not say whether one has a peer. */
static uint8_t unix_state(uint64_t flags, uint8_t type, uint64_t state)
{
	static const uint8_t states[] = { STATE_UNKNOWN, STATE_CLOSE, STATE_SYN_SENT,
					  STATE_ESTABLISHED, STATE_CLOSING };

	if (flags & UNIX_ACCEPTING)
		return STATE_LISTEN;
	if (type == SOCK_DGRAM)
		return STATE_ESTABLISHED;
	return state < sizeof(states) ? states[state] : STATE_UNKNOWN;
}

/* The kernel prints a name as it is, so a line that is no row is more of the name before it. */
static bool continue_unix_name(struct proc_rows *rows, struct str line)
{
	if (!rows->name)
		return !line.len;

	struct nlattr *attr = (void *)(rows->messages.data + rows->name);

	if (attr->nla_len - sizeof(*attr) + 1 + line.len > UNIX_NAME_MAX)
		return false;
	rows->messages.len = rows->name + attr->nla_len;
	attr->nla_len += (uint16_t)(1 + line.len);
	buf_putc(&rows->messages, '\n');
	buf_put_str(&rows->messages, line);
	end_message(rows);
	return true;
}

static bool add_unix(struct proc_rows *rows, struct scanner *scan)
{
	struct unix_diag_msg head = { .udiag_family = AF_UNIX };

	scan_pointer(scan, head.udiag_cookie);
	scan_byte(scan, ':');
	scan_hex(scan); /* references */
	scan_hex(scan); /* protocol */

	uint64_t flags = scan_hex(scan);

	head.udiag_type = (uint8_t)scan_hex(scan);
	head.udiag_state = unix_state(flags, head.udiag_type, scan_hex(scan));
	head.udiag_ino = scan_decimal(scan);

	bool named = scan_optional(scan, ' ');
	size_t name_len = (size_t)(scan->end - scan->at);

	if (scan->failed || name_len > UNIX_NAME_MAX)
		return false;
	put_message(rows, &head, sizeof(head));
	if (named) {
		rows->name = rows->messages.len;
		put_attr(rows, UNIX_DIAG_NAME, scan->at, name_len);
		if (name_len && *scan->at == '@')
			rows->messages.data[rows->name + sizeof(struct nlattr)] = '\0';
	}
	return true;
}

static bool add_packet(struct proc_rows *rows, struct scanner *scan)
{
	struct packet_diag_msg head = { .pdiag_family = AF_PACKET };
	struct packet_diag_info info = { 0 };
	struct proc_queues queues = { 0 };

	scan_hex(scan);	    /* the address */
	scan_decimal(scan); /* references */
	head.pdiag_type = (uint8_t)scan_decimal(scan);
	head.pdiag_num = (uint16_t)scan_hex(scan);
	info.pdi_index = scan_decimal(scan);
	scan_decimal(scan); /* running */
	queues.recv_q = scan_decimal(scan);

	uint32_t uid = scan_decimal(scan);

	head.pdiag_ino = scan_decimal(scan);
	if (scan->failed)
		return false;
	put_message(rows, &head, sizeof(head));
	put_attr(rows, PACKET_DIAG_INFO, &info, sizeof(info.pdi_index));
	put_attr(rows, PACKET_DIAG_UID, &uid, sizeof(uid));
	put_attr(rows, PROC_ATTR_QUEUES, &queues, sizeof(queues));
	return true;
}

static bool add_netlink(struct proc_rows *rows, struct scanner *scan)
{
	struct netlink_diag_msg head = { .ndiag_family = AF_NETLINK, .ndiag_type = SOCK_RAW };
	struct proc_queues queues;

	scan_pointer(scan, head.ndiag_cookie);
	head.ndiag_protocol = (uint8_t)scan_decimal(scan);
	head.ndiag_portid = scan_decimal(scan);

	uint32_t groups = (uint32_t)scan_hex(scan);

	queues.recv_q = scan_decimal(scan);
	queues.send_q = scan_decimal(scan);

	uint32_t flags = scan_hex(scan) ? NDIAG_FLAG_CB_RUNNING : 0;

	scan_decimal(scan); /* references */
	scan_decimal(scan); /* drops */
	head.ndiag_ino = scan_decimal(scan);
	if (scan->failed)
		return false;
	put_message(rows, &head, sizeof(head));
	put_attr(rows, NETLINK_DIAG_GROUPS, &groups, sizeof(groups));
	put_attr(rows, NETLINK_DIAG_FLAGS, &flags, sizeof(flags));
	put_attr(rows, PROC_ATTR_QUEUES, &queues, sizeof(queues));
	return true;
}

bool proc_rows_add(struct proc_rows *rows, struct str line)
{
	struct scanner scan = { line.ptr, line.ptr + line.len, false };

	if (rows->table == TABLE_UNIX)
		return add_unix(rows, &scan) || continue_unix_name(rows, line);
	if (!scan_blanks(&scan))
		return true;
	if (rows->table == TABLE_PACKET)
		return add_packet(rows, &scan);
	return rows->table == TABLE_NETLINK ? add_netlink(rows, &scan) : add_inet(rows, &scan);
}

void proc_rows_keep_newest(struct proc_rows *rows)
{
	if (!rows->newest)
		return;
	rows->messages.len -= rows->newest;
	memmove(rows->messages.data, rows->messages.data + rows->newest, rows->messages.len);
	if (rows->name)
		rows->name -= rows->newest;
	rows->newest = 0;
}
