#include "ranking.h"

#include <endian.h>

enum {
	SORTED_AROUND = 256, /* lines on either side of one that is asked for */
	TEXT_SORTED = 200,   /* bytes */
};

void ranking_clear(struct ranking *ranking)
{
	ranking->ranks.len = 0;
	ranking->rests.len = 0;
	ranking->pending = 0;
	ranking->sorted_to = 0;
}

void ranking_free(struct ranking *ranking)
{
	free(ranking->ranks.items);
	buf_free(&ranking->rests);
}

static void put_text(struct buf *out, enum type type, struct str text)
{
	if (type == TYPE_ADDRESS) {
		text = address_unmapped(text);
		buf_putc(out, (char)text.len);
		buf_put_str(out, text);
	} else {
		buf_putc(out, 1);
		buf_put(out, text.ptr, MIN(text.len, TEXT_SORTED));
		buf_putc(out, 0);
	}
}

/* The bytes compare as the values do. No field is negative, so a double compares by its bits. */
void ranking_put_value(struct ranking *ranking, enum type type, struct value value, bool descending)
{
	struct buf *out = &ranking->rests;
	size_t start = out->len;

	if (!value.present) {
		buf_fill(out, (char)0xff, sizeof(uint64_t));
	} else if (type_is_text(type)) {
		put_text(out, type, value.text);
		for (size_t i = start; descending && i < out->len; i++)
			out->data[i] = (char)~out->data[i];
	} else {
		uint64_t number = MIN(value.u, UINT64_MAX - 1);

		number = htobe64(descending ? UINT64_MAX - 1 - number : number);
		buf_put(out, &number, sizeof(number));
	}
}

void ranking_add(struct ranking *ranking, uint64_t tie, uint64_t key)
{
	struct rank *rank = VEC_PUSH(&ranking->ranks);
	struct buf *rests = &ranking->rests;
	size_t len = rests->len - ranking->pending;

	*rank = (struct rank){ .tie = tie, .key = key };
	if (!len)
		return;
	memset(buf_reserve(rests, sizeof(rank->lead)), 0, sizeof(rank->lead));
	rank->lead = be64toh(load_u64(rests->data + ranking->pending));
	if (len > sizeof(rank->lead)) {
		rank->rest = (uint32_t)(ranking->pending + sizeof(rank->lead));
		rank->rest_len = (uint32_t)(len - sizeof(rank->lead));
		ranking->pending = rests->len;
	}
	rests->len = ranking->pending;
}

static struct str rest_of(const struct ranking *ranking, const struct rank *rank)
{
	return (struct str){ ranking->rests.data + rank->rest, rank->rest_len };
}

static inline bool precedes(const struct ranking *ranking, const struct rank *a,
			    const struct rank *b)
{
	if (a->lead != b->lead)
		return a->lead < b->lead;
	if (a->rest_len || b->rest_len) {
		int rests = str_compare(rest_of(ranking, a), rest_of(ranking, b));

		if (rests)
			return rests < 0;
	}
	return a->tie != b->tie ? a->tie < b->tie : a->key < b->key;
}

/* Returns a split within (from, to) such that nothing after it precedes anything before it. */
static size_t partition(struct ranking *ranking, size_t from, size_t to)
{
	struct rank *ranks = ranking->ranks.items;
	struct rank pivot = ranks[from + hash_u64(ranks[from].key + to) % (to - from)];
	size_t low = from;
	size_t high = to - 1;

	for (;; low++, high--) {
		while (precedes(ranking, &ranks[low], &pivot))
			low++;
		while (precedes(ranking, &pivot, &ranks[high]))
			high--;
		if (low >= high)
			return MIN(high + 1, to - 1);

		struct rank swapped = ranks[low];

		ranks[low] = ranks[high];
		ranks[high] = swapped;
	}
}

/* Quicksort that leaves alone whatever lies outside the wanted part. */
static void sort_wanted(struct ranking *ranking, size_t from, size_t to)
{
	while (to - from > 1 && from < ranking->sorted_to && to > ranking->sorted_from) {
		size_t split = partition(ranking, from, to);

		sort_wanted(ranking, from, split);
		from = split;
	}
}

uint64_t ranking_key_at(struct ranking *ranking, size_t position)
{
	if (position < ranking->sorted_from || position >= ranking->sorted_to) {
		ranking->sorted_from = position - MIN(position, SORTED_AROUND);
		ranking->sorted_to = position + SORTED_AROUND;
		sort_wanted(ranking, 0, ranking->ranks.len);
	}
	return ranking->ranks.items[position].key;
}

size_t ranking_position(const struct ranking *ranking, uint64_t key)
{
	const struct rank *ranks = ranking->ranks.items;
	size_t found = 0;
	size_t position = 0;

	while (found < ranking->ranks.len && ranks[found].key != key)
		found++;
	if (found == ranking->ranks.len)
		return SIZE_MAX;
	for (size_t i = 0; i < ranking->ranks.len; i++)
		position += precedes(ranking, &ranks[i], &ranks[found]);
	return position;
}
