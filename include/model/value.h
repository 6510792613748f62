/* The value of one field. Its type says which member holds it. */
#pragma once

#include "base/str.h"

struct value {
	union {
		uint64_t u;
		double real;
		struct str text; /* borrowed from the row, the host or a constant */
	};
	bool present;
};

#define VALUE_ABSENT ((struct value){ .present = false })

static inline struct value value_of_u64(uint64_t number)
{
	return (struct value){ .u = number, .present = true };
}

static inline struct value value_of_real(double number)
{
	return (struct value){ .real = number, .present = true };
}

/* Absent if text.ptr is NULL. */
static inline struct value value_of_str(struct str text)
{
	return (struct value){ .text = text, .present = text.ptr != NULL };
}

/* Absent if text is NULL. */
static inline struct value value_of_text(const char *text)
{
	return text ? value_of_str(str_of(text)) : VALUE_ABSENT;
}
