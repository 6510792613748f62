#include "delta.h"

#include "model/tcp_info.h"

enum {
	EXPIRES_AT = BODY_OFFSET + offsetof(struct inet_diag_msg, idiag_expires),
	ATTRS_AT = BODY_OFFSET + sizeof(struct inet_diag_msg),
	CLOCKS_MAX = 4,
};

static size_t first_column(size_t group_at)
{
	return MIN((group_at - BODY_OFFSET) / GROUP_BYTES, GROUPS - 1) * GROUP_COLUMNS;
}

static void load_group(uint32_t words[GROUP_WORDS], const struct nlmsghdr *msg, size_t at)
{
	if (msg && at + GROUP_BYTES <= msg->nlmsg_len) {
		memcpy(words, (const char *)msg + at, GROUP_BYTES);
		return;
	}
	memset(words, 0, GROUP_BYTES);
	if (msg)
		memcpy(words, (const char *)msg + at, msg->nlmsg_len - at);
}

void delta_put(struct buf *out, const struct nlmsghdr *before, const struct nlmsghdr *after)
{
	size_t len = after->nlmsg_len;
	char *end = buf_reserve(out, 2 * (len + GROUP_BYTES));

	for (size_t at = BODY_OFFSET; at < len; at += GROUP_BYTES) {
		uint32_t old[GROUP_WORDS];
		uint32_t new[GROUP_WORDS];
		char *mask_at = end++;
		unsigned mask = 0;

		load_group(old, before, at);
		load_group(new, after, at);
		for (unsigned word = 0; word < GROUP_WORDS; word++) {
			if (old[word] == new[word])
				continue;
			mask |= BIT(word);
			end = varint_write(end, zigzag((int32_t)(new[word] - old[word])));
		}
		*mask_at = (char)mask;
	}
	buf_commit(out, end);
}

void delta_scatter(struct buf *columns, const char *delta, size_t message_len)
{
	for (size_t at = BODY_OFFSET; at < message_len; at += GROUP_BYTES) {
		struct buf *group = &columns[first_column(at)];
		unsigned mask = (uint8_t)*delta++;

		buf_putc(group, (char)mask);
		for (; mask; mask &= mask - 1) {
			struct buf *column = &group[1 + __builtin_ctz(mask)];
			char *end = buf_reserve(column, VARINT_MAX);

			do
				*end = *delta++;
			while (*end++ & 0x80);
			buf_commit(column, end);
		}
	}
}

static void add_to_word(struct nlmsghdr *msg, size_t at, uint32_t change)
{
	*(uint32_t *)((char *)msg + at) += change;
}

bool delta_apply(struct nlmsghdr *msg, struct reader *columns)
{
	size_t len = msg->nlmsg_len;

	for (size_t at = BODY_OFFSET; at < len; at += GROUP_BYTES) {
		struct reader *group = &columns[first_column(at)];

		for (unsigned mask = read_byte(group); mask; mask &= mask - 1) {
			size_t word = (size_t)__builtin_ctz(mask);

			if (at + 4 * word >= len)
				return false;
			add_to_word(msg, at + 4 * word,
				    (uint32_t)unzigzag(read_number(&group[1 + word])));
		}
		if (group->overrun)
			return false;
	}
	return true;
}

/* The words that count milliseconds, in ascending order. A timer counts down, the others up. */
struct clocks {
	size_t at[CLOCKS_MAX];
	size_t count;
};

static struct clocks find_clocks(const struct nlmsghdr *msg, enum table table, struct str info)
{
	const struct inet_diag_msg *head = NLMSG_DATA(msg);
	struct clocks clocks = { .count = 0 };

	if (table != TABLE_TCP || msg->nlmsg_len < ATTRS_AT)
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

enum idleness delta_idleness(const struct sock *before, const struct nlmsghdr *after,
			     uint32_t *tick)
{
	const char *old = (const char *)before->msg;
	const char *new = (const char *)after;
	struct clocks clocks =
		find_clocks(before->msg, before->table, sock_part(before, PART_TCP_INFO));
	size_t from = BODY_OFFSET;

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

void delta_tick(struct nlmsghdr *msg, enum table table, uint32_t tick)
{
	size_t attrs_at = MIN(ATTRS_AT, msg->nlmsg_len);
	struct str attrs = { (const char *)msg + attrs_at, msg->nlmsg_len - attrs_at };
	struct clocks clocks = find_clocks(msg, table, attr_find(attrs, INET_DIAG_INFO));

	for (size_t i = 0; i < clocks.count; i++)
		add_to_word(msg, clocks.at[i], directed(clocks.at[i], tick));
}
