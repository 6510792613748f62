/* The order of rows, as --sort names it. An absent value comes last, in either direction. */
#pragma once

#include "field/field.h"

/* Zeroed leaves rows as they are. A field is in it at most once. */
struct order {
	struct order_key {
		uint16_t id; /* enum field_id */
		bool descending;
	} keys[FIELD_COUNT];
	size_t count;
};

/* A later key settles the ties of those before it. */
void order_add(struct order *order, enum field_id id, bool descending);
/* Reads "-a,b" in place of what the order holds. After an error it is as it was. */
int order_parse(struct order *order, const char *text, struct error *err);
/* enum need */
uint32_t order_needs(const struct order *order);

/* Negative if a comes before b, 0 on a tie. */
int order_compare(const struct order *order, const struct row *a, const struct row *b);
/* Stable, in linear time, and much faster than qsort() with order_compare(). */
void order_sort(const struct order *order, const struct row **rows, size_t count);
