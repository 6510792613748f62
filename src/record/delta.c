#include "delta.h"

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

void delta_patch(struct nlmsghdr *msg, struct str delta)
{
	struct reader reader = reader_of(delta);
	uint32_t *group = (uint32_t *)((char *)msg + BODY_OFFSET);

	for (; reader_has_more(&reader); group += GROUP_WORDS)
		for (unsigned mask = read_byte(&reader); mask; mask &= mask - 1)
			group[__builtin_ctz(mask)] += (uint32_t)unzigzag(read_number(&reader));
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

bool delta_apply(struct nlmsghdr *msg, struct reader *columns)
{
	size_t len = msg->nlmsg_len;

	for (size_t at = BODY_OFFSET; at < len; at += GROUP_BYTES) {
		struct reader *group = &columns[first_column(at)];

		for (unsigned mask = read_byte(group); mask; mask &= mask - 1) {
			size_t word = (size_t)__builtin_ctz(mask);

			if (at + 4 * word >= len)
				return false;
			((uint32_t *)((char *)msg + at))[word] +=
				(uint32_t)unzigzag(read_number(&group[1 + word]));
		}
		if (group->overrun)
			return false;
	}
	return true;
}
