/*
 * Sorting gives each row a 64-bit rank by one key, sorts the ranks by radix, and repeats within
 * each run of equal ranks: on the next bytes of a text, or else on the next key.
 */
#include "order_key.h"
#include "sorted.h"

struct ranked {
	uint64_t rank;
	const struct row *row;
};

enum {
	FEW_ROWS = 48,
	RANK_TEXT_BYTES = 7,
	ADDRESS_KEY_MAX = 17,
};

#define RANK_ABSENT UINT64_MAX

/* The items end with ROWS_AHEAD spare ones, so this may look past the end of a run. */
static const struct row *row_of(const struct ranked *item)
{
	row_prefetch(item[ROWS_AHEAD].row);
	return item->row;
}

static uint64_t rank_directed(const struct order_key *key, uint64_t rank)
{
	rank = MIN(rank, RANK_ABSENT - 1);
	return key->descending ? RANK_ABSENT - 1 - rank : rank;
}

static void rank_numbers(const struct order_key *key, struct ranked *items, size_t count)
{
	const uint64_t sign = UINT64_C(1) << 63;
	bool real = type_is_real(key_type(key));

	for (struct ranked *item = items; item < items + count; item++) {
		struct value value = key_value(key, row_of(item));

		if (real)
			value.u = value.real < 0 ? ~value.u : value.u | sign;
		item->rank = value.present ? rank_directed(key, value.u) : RANK_ABSENT;
	}
}

/* Bytes that compare as the value does: an address gets its length in front. */
static struct value key_bytes(const struct order_key *key, const struct row *row,
			      char room[ADDRESS_KEY_MAX])
{
	struct value value = field_get(key->id, row);

	if (!value.present || key_type(key) != TYPE_ADDRESS)
		return value;

	struct str address = address_unmapped(value.text);

	room[0] = (char)address.len;
	memcpy(room + 1, address.ptr, address.len);
	return value_of_str((struct str){ room, address.len + 1 });
}

/* The length of the start that all present texts share. Returns false if the rows all tie. */
static bool texts_differ(const struct order_key *key, const struct ranked *items, size_t count,
			 size_t *shared)
{
	char first_room[ADDRESS_KEY_MAX];
	char room[ADDRESS_KEY_MAX];
	struct value first = VALUE_ABSENT;
	size_t absent = 0;
	bool differ = false;

	for (size_t i = 0; i < count; i++) {
		struct value value =
			key_bytes(key, row_of(items + i), first.present ? room : first_room);

		if (!value.present) {
			absent++;
		} else if (!first.present) {
			first = value;
			*shared = value.text.len;
		} else if (!str_equal(first.text, value.text)) {
			size_t limit = MIN(*shared, value.text.len);

			differ = true;
			*shared = 0;
			while (*shared < limit &&
			       first.text.ptr[*shared] == value.text.ptr[*shared])
				++*shared;
		}
	}
	return differ || (absent && absent < count);
}

/* The last byte of a rank counts the bytes left. Returns whether any text goes on past its rank. */
static bool rank_texts(const struct order_key *key, struct ranked *items, size_t count, size_t skip)
{
	char room[ADDRESS_KEY_MAX];
	bool longer = false;

	for (struct ranked *item = items; item < items + count; item++) {
		struct value value = key_bytes(key, row_of(item), room);

		item->rank = RANK_ABSENT;
		if (!value.present)
			continue;

		size_t left = value.text.len - skip;
		uint64_t rank = 0;

		for (size_t i = 0; i < RANK_TEXT_BYTES; i++)
			rank = rank << 8 | (i < left ? (uint8_t)value.text.ptr[skip + i] : 0);
		item->rank = rank_directed(key, rank << 8 | MIN(left, RANK_TEXT_BYTES + 1));
		longer |= left > RANK_TEXT_BYTES;
	}
	return longer;
}

static void sort_few(struct ranked *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ranked item = items[i];
		size_t at = i;

		for (; at && items[at - 1].rank > item.rank; at--)
			items[at] = items[at - 1];
		items[at] = item;
	}
}

static void spread_by_byte(const struct ranked *from, struct ranked *to, size_t count, int shift)
{
	size_t next[257] = { 0 };

	for (size_t i = 0; i < count; i++)
		next[(from[i].rank >> shift & 255) + 1]++;
	for (size_t byte = 1; byte < 256; byte++)
		next[byte] += next[byte - 1];
	for (size_t i = 0; i < count; i++)
		to[next[from[i].rank >> shift & 255]++] = from[i];
}

static void sort_many(struct ranked *items, struct ranked *spare, size_t count)
{
	struct ranked *sides[2] = { items, spare };
	uint64_t varying = 0;
	bool side = false;

	for (size_t i = 0; i < count; i++)
		varying |= items[i].rank ^ items[0].rank;
	for (int shift = 0; shift < 64; shift += 8) {
		if (varying >> shift & 255) {
			spread_by_byte(sides[side], sides[!side], count, shift);
			side = !side;
		}
	}
	if (side)
		memcpy(items, spare, count * sizeof(*items));
}

static void sort_from(const struct order *order, size_t level, struct ranked *items,
		      struct ranked *spare, size_t count)
{
	if (count < 2 || level == order->count)
		return;

	const struct order_key *key = &order->keys[level];
	bool unsettled = false;
	size_t shared = 0;

	if (!type_is_text(key_type(key))) {
		rank_numbers(key, items, count);
	} else if (texts_differ(key, items, count, &shared)) {
		unsettled = rank_texts(key, items, count, shared);
	} else {
		sort_from(order, level + 1, items, spare, count);
		return;
	}
	if (count <= FEW_ROWS)
		sort_few(items, count);
	else
		sort_many(items, spare, count);
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && items[end].rank == items[start].rank)
			end++;
		sort_from(order, level + !unsettled, items + start, spare, end - start);
	}
}

void order_sort(const struct order *order, const struct row **rows, size_t count)
{
	if (count < 2)
		return;

	AUTO_FREE struct ranked *items = mem_resize(NULL, 2 * count + ROWS_AHEAD, sizeof(*items));

	for (size_t i = 0; i < count + ROWS_AHEAD; i++)
		items[i].row = rows[MIN(i, count - 1)];
	sort_from(order, 0, items, items + count + ROWS_AHEAD, count);
	for (size_t i = 0; i < count; i++)
		rows[i] = items[i].row;
}
