/* What the text of a comparison and its data formats say alike. */
#pragma once

#include "output/diff.h"

static inline const char *change_of(const struct difference *difference)
{
	if (difference->measure == MEASURE_LISTENERS && difference->now * difference->normal == 0)
		return difference->now > 0 ? "came" : "went";
	return difference->now > difference->normal ? "rose" : "fell";
}

static inline struct value measured(const struct difference *difference, double number)
{
	if (type_is_real(measures[difference->measure].type))
		return value_of_real(number);
	return value_of_u64((uint64_t)MIN(number + 0.5, (double)INT64_MAX));
}

static inline struct value unless_empty(const char *text)
{
	return value_of_text(*text ? text : NULL);
}
