#include "query/order.h"

#include "query/field_list.h"
#include "sorted.h"

void order_add(struct order *order, enum field_id id, bool descending)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i].id == id)
			return;
	order->keys[order->count++] = (struct order_key){ id, descending };
}

int order_parse(struct order *order, const char *text, struct error *err)
{
	struct order parsed = { 0 };

	while (text) {
		struct str name;
		int result = field_list_next_name(&text, &name, err);

		if (result)
			return result;

		bool descending = name.ptr[0] == '-';

		if (name.len > 1 && (descending || name.ptr[0] == '+'))
			name = (struct str){ name.ptr + 1, name.len - 1 };
		if (field_group_find(name) < GROUP_COUNT)
			return error_invalid(err, "\"%.*s\" is a group; name one of its fields",
					     (int)name.len, name.ptr);

		int id = field_lookup(name, err);

		if (id < 0)
			return id;
		order_add(&parsed, (enum field_id)id, descending);
	}
	*order = parsed;
	return 0;
}

uint32_t order_needs(const struct order *order)
{
	uint32_t needs = 0;

	for (size_t i = 0; i < order->count; i++)
		needs |= fields[order->keys[i].id]->needs;
	return needs;
}

/* Severities go by weight, where the alphabet would put ok between info and slow. */
static enum type key_type(const struct order_key *key)
{
	return key->id == F_severity ? TYPE_NUMBER : fields[key->id]->type;
}

static struct value key_value(const struct order_key *key, const struct row *row)
{
	struct value value = field_get(key->id, row);
	uint64_t weight = 0;

	if (key->id != F_severity || !value.present)
		return value;
	while (weight < SEVERITY_STUCK && !str_equal(value.text, str_of(severity_names[weight])))
		weight++;
	return value_of_u64(weight);
}

int order_compare(const struct order *order, const struct row *a, const struct row *b)
{
	for (const struct order_key *key = order->keys; key < order->keys + order->count; key++) {
		struct value first = key_value(key, a);
		struct value second = key_value(key, b);
		int sign = second.present - first.present;

		if (first.present && second.present)
			sign = key->descending ? value_compare(key_type(key), second, first)
					       : value_compare(key_type(key), first, second);
		if (sign)
			return sign;
	}
	return 0;
}

/*
 * Sorting gives each row a 64-bit rank by one key, sorts the ranks by radix, and repeats within
 * each run of equal ranks: on the next bytes of a text, or else on the next key.
 */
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
