#pragma once

#include "query/order.h"

/* Sorts the rows, gives `next` the first `top` of them (all if that is 0), and flushes it. */
int sorted_flush(const struct order *order, uint64_t top, const struct row **rows, size_t count,
		 struct sink *next, int64_t time, struct error *err);

enum {
	ROWS_AHEAD = 8
};

/*
 * Kept rows are too many for the cache. This fetches one, and the message or cells that follow it.
 */
static inline void row_prefetch(const struct row *row)
{
	enum {
		CACHE_LINE = 64,
		LINES = 6
	};

	for (size_t line = 0; line < LINES; line++)
		__builtin_prefetch((const char *)row + line * CACHE_LINE);
}
