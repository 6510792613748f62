#pragma once

#include "query/order.h"

/* Sorts the rows, gives `next` the first `top` of them (all if that is 0), and flushes it. */
int sorted_flush(const struct order *order, uint64_t top, const struct row **rows, size_t count,
		 struct sink *next, int64_t time, struct error *err);
