#include "model/clocks.h"

enum {
	EXPIRES_AT = NLMSG_HDRLEN + offsetof(struct inet_diag_msg, idiag_expires),
	CLOCKS_MAX = 4,
};

/* In ascending order. A timer counts down, the others up. */
struct clocks {
	size_t at[CLOCKS_MAX];
	size_t count;
};

static inline struct clocks find_clocks(const struct nlmsghdr *msg, enum table table,
					struct str info)
{
	const struct inet_diag_msg *head = NLMSG_DATA(msg);
	struct clocks clocks = { .count = 0 };

	if (table != TABLE_TCP || msg->nlmsg_len < NLMSG_LENGTH(sizeof(*head)))
		return clocks;
	if (head->idiag_timer)
		clocks.at[clocks.count++] = EXPIRES_AT;
	if (head->idiag_state != STATE_LISTEN && info.len >= TCP_STATS_END(last_ack_recv)) {
		size_t info_at = (size_t)(info.ptr - (const char *)msg);

		clocks.at[clocks.count++] = info_at + offsetof(struct tcp_stats, last_data_sent);
		clocks.at[clocks.count++] = info_at + offsetof(struct tcp_stats, last_data_recv);
		clocks.at[clocks.count++] = info_at + offsetof(struct tcp_stats, last_ack_recv);
	}
	return clocks;
}

/* Turns the change of a clock into a tick, and back. */
static uint32_t directed(size_t at, uint32_t change)
{
	return at == EXPIRES_AT ? 0 - change : change;
}

/* For gaps of a few words, where a call of memcmp would cost more than the comparison. */
static bool same_bytes(const char *a, const char *b, size_t from, size_t to)
{
	if (to - from == 4)
		return load_u32(a + from) == load_u32(b + from);
	return from == to || !memcmp(a + from, b + from, to - from);
}

enum idleness clocks_compare(const struct sock *before, const struct nlmsghdr *after,
			     uint32_t *tick)
{
	const char *old = (const char *)before->msg;
	const char *new = (const char *)after;
	struct clocks clocks =
		find_clocks(before->msg, before->table, sock_part(before, PART_TCP_INFO));
	size_t from = NLMSG_HDRLEN;

	for (size_t i = 0; i < clocks.count; i++) {
		size_t at = clocks.at[i];
		uint32_t moved = directed(at, load_u32(new + at) - load_u32(old + at));

		if ((i && moved != *tick) || !same_bytes(old, new, from, at))
			return NOT_IDLE;
		*tick = moved;
		from = at + 4;
	}
	if (!same_bytes(old, new, from, after->nlmsg_len))
		return NOT_IDLE;
	return clocks.count ? IDLE_TICKING : IDLE_STILL;
}

enum idleness clocks_follow(const struct sock *sock, uint32_t clock, uint32_t *tick)
{
	const struct inet_diag_msg *head = sock_head(sock);
	struct str info = sock_part(sock, PART_TCP_INFO);

	if (head->idiag_timer == TIMER_TIME_WAIT)
		*tick = head->idiag_expires - clock;
	else if (info.len >= TCP_STATS_END(last_ack_recv))
		*tick = clock - load_u32(info.ptr + offsetof(struct tcp_stats, last_data_recv));
	else
		return NOT_IDLE;
	return head->idiag_timer && head->idiag_expires <= *tick ? NOT_IDLE : IDLE_TICKING;
}

void clocks_advance(struct nlmsghdr *msg, enum table table, struct str info, uint32_t tick)
{
	struct clocks clocks = find_clocks(msg, table, info);

	for (size_t i = 0; i < clocks.count; i++)
		*(uint32_t *)((char *)msg + clocks.at[i]) += directed(clocks.at[i], tick);
}
