/* The sink behind --sort and --top. */
#include "base/arena.h"
#include "query/row_copy.h"
#include "query/sinks.h"
#include "sorted.h"

/* A copy of a row. What the row points to follows it in the same allocation. */
struct kept {
	uint64_t arrival;
	struct row row;
};

struct sort {
	struct sink sink;
	struct sink *next;
	struct order order;
	uint64_t top, arrivals;
	/*
	 * With `top`: a heap of separate allocations, whose root is the row that would come last.
	 */
	VEC(const struct row *) rows;
	struct arena arena; /* without it */
};

static size_t kept_size(const struct row *row)
{
	return offsetof(struct kept, row) + row_copy_size(row);
}

static const struct row *keep(struct sort *sort, const struct row *row, struct kept *kept)
{
	kept->arrival = sort->arrivals++;
	return row_copy(row, &kept->row);
}

static struct kept *kept_of(const struct row *row)
{
	return CONTAINER_OF(row, struct kept, row);
}

static int compare_arrivals(const void *a, const void *b)
{
	uint64_t first = kept_of(*(const struct row *const *)a)->arrival;
	uint64_t second = kept_of(*(const struct row *const *)b)->arrival;

	return (first > second) - (first < second);
}

static bool comes_after(const struct sort *sort, const struct row *a, const struct row *b)
{
	int sign = order_compare(&sort->order, a, b);

	return (sign ? sign : compare_arrivals(&a, &b)) > 0;
}

static void sift_down(struct sort *sort, size_t at)
{
	const struct row **rows = sort->rows.items;
	const struct row *row = rows[at];

	for (size_t child; (child = 2 * at + 1) < sort->rows.len; at = child) {
		if (child + 1 < sort->rows.len && comes_after(sort, rows[child + 1], rows[child]))
			child++;
		if (!comes_after(sort, rows[child], row))
			break;
		rows[at] = rows[child];
	}
	rows[at] = row;
}

static void add_to_top(struct sort *sort, const struct row *row)
{
	if (sort->rows.len < sort->top) {
		*VEC_PUSH(&sort->rows) = keep(sort, row, mem_resize(NULL, 1, kept_size(row)));
		if (sort->rows.len == sort->top)
			for (size_t at = sort->rows.len / 2; at--;)
				sift_down(sort, at);
	} else if (order_compare(&sort->order, row, sort->rows.items[0]) < 0) {
		void *room = mem_resize(kept_of(sort->rows.items[0]), 1, kept_size(row));

		sort->rows.items[0] = keep(sort, row, room);
		sift_down(sort, 0);
	}
}

static int sort_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct sort *sort = CONTAINER_OF(sink, struct sort, sink);

	if (sort->top)
		add_to_top(sort, row);
	else
		*VEC_PUSH(&sort->rows) = keep(sort, row, arena_alloc(&sort->arena, kept_size(row)));
	return 0;
}

static void drop_rows(struct sort *sort)
{
	for (size_t i = 0; sort->top && i < sort->rows.len; i++)
		free(kept_of(sort->rows.items[i]));
	arena_free(&sort->arena);
	sort->rows.len = 0;
}

int sorted_flush(const struct order *order, uint64_t top, const struct row **rows, size_t count,
		 struct sink *next, int64_t time, struct error *err)
{
	int result = 0;

	order_sort(order, rows, count);
	if (top && top < count)
		count = (size_t)top;
	for (size_t i = 0; i < count && !result; i++) {
		if (i + ROWS_AHEAD < count)
			row_prefetch(rows[i + ROWS_AHEAD]);
		result = next->add(next, rows[i], err);
	}
	return result < 0 ? result : next->flush(next, time, err);
}

static int sort_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct sort *sort = CONTAINER_OF(sink, struct sort, sink);

	if (sort->top && sort->rows.len)
		qsort(sort->rows.items, sort->rows.len, sizeof(*sort->rows.items),
		      compare_arrivals);

	int result = sorted_flush(&sort->order, 0, sort->rows.items, sort->rows.len, sort->next,
				  time, err);

	drop_rows(sort);
	return result;
}

static void sort_free(struct sink *sink)
{
	struct sort *sort = CONTAINER_OF(sink, struct sort, sink);

	drop_rows(sort);
	free(sort->rows.items);
	sort->next->free(sort->next);
	free(sort);
}

struct sink *sort_new(const struct order *order, uint64_t top, struct sink *next)
{
	struct sort *sort = MEM_NEW(struct sort);

	sort->sink = (struct sink){ sort_add, sort_flush, sort_free };
	sort->next = next;
	sort->order = *order;
	sort->top = top;
	return &sort->sink;
}
