#include "model/tcp_info.h"

#include "define.h"

#define TCP(member, ...) \
	.from = IN_PART(PART_TCP_INFO, struct tcp_stats, member, __VA_ARGS__), .needs = NEED_INFO
#define AGO(member) \
	.type = TYPE_USEC, TCP(member, .scale = 1000), .refine = after_handshake, .clock = true
#define BBR(member) .from = IN_PART(PART_BBR, struct tcp_bbr_info, member), .needs = NEED_CC
#define DCTCP(member) .from = IN_PART(PART_DCTCP, struct tcp_dctcp_info, member), .needs = NEED_CC
#define INET_HEAD(member, ...) \
	.from = IN_HEAD(TABLES_INET, struct inet_diag_msg, member, __VA_ARGS__)

static const char *const ca_states[] = { "open", "disorder", "cwr", "recovery", "loss", NULL };
static const char *const timers[] = {
	"on", "keepalive", "timewait", "persist", "delack", "unknown", "T3_RTX", NULL,
};

static uint32_t tcp_u32(const struct sock *sock, size_t offset)
{
	struct str info = sock_part(sock, PART_TCP_INFO);

	return info.len >= offset + 4 ? load_u32(info.ptr + offset) : 0;
}

#define TCP_U32(sock, member) tcp_u32(sock, offsetof(struct tcp_stats, member))

static struct value unless_all_ones(const struct sock *sock, uint64_t number)
{
	return number != UINT32_MAX ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value unless_unlimited(const struct sock *sock, uint64_t number)
{
	return number != UINT64_MAX ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value once_measured(const struct sock *sock, uint64_t number)
{
	return TCP_U32(sock, rtt) ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value after_handshake(const struct sock *sock, uint64_t number)
{
	bool never_connected = sock->state == STATE_CLOSE && !TCP_U32(sock, rtt);

	if (sock->state == STATE_SYN_SENT || never_connected)
		return VALUE_ABSENT;
	return value_of_u64(number);
}

static struct value as_gain(const struct sock *sock, uint64_t number)
{
	return value_of_real((double)number / 256);
}

static struct value name_ca_state(const struct sock *sock, uint64_t number)
{
	return value_of_word(ca_states, number);
}

static struct value name_timer(const struct sock *sock, uint64_t number)
{
	if (!number)
		return VALUE_ABSENT;
	return value_of_word(timers, sock->table == TABLE_SCTP ? TIMER_UNKNOWN
							       : MIN(number, TIMER_UNKNOWN) - 1);
}

static struct value while_armed(const struct sock *sock, uint64_t number)
{
	const struct inet_diag_msg *head = sock_head(sock);

	return head->idiag_timer ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value get_cc(const struct row *row)
{
	struct str name = sock_part(&row->sock, PART_CC_NAME);

	if (name.ptr)
		name.len = strnlen(name.ptr, name.len);
	return value_of_str(name);
}

static struct value get_bbr_bw(const struct row *row)
{
	struct tcp_bbr_info bbr;

	if (sock_read_part(&row->sock, PART_BBR, &bbr, sizeof(bbr)) < sizeof(bbr))
		return VALUE_ABSENT;
	return value_of_u64((uint64_t)bbr.bbr_bw_hi << 32 | bbr.bbr_bw_lo);
}

static struct value get_send_ceiling(const struct row *row)
{
	const struct sock *sock = &row->sock;
	double window = (double)TCP_U32(sock, snd_cwnd) * TCP_U32(sock, snd_mss);
	uint32_t rtt = TCP_U32(sock, rtt);

	if (!rtt || window == 0)
		return VALUE_ABSENT;
	return value_of_u64((uint64_t)MIN(window * USEC_PER_SEC / rtt, (double)INT64_MAX));
}

#define GROUP GROUP_TCP_INFO
#include "field/tcp_info.def"
