/* For the files that define a group of fields: set GROUP, then include the group's .def last. */
#pragma once

#include "field/field.h"

#define FIELD(id, ...)                        \
	extern const struct field field_##id; \
	const struct field field_##id = { .name = #id, .group = GROUP, __VA_ARGS__ };

#define MEMBER_AT(type, member) \
	.offset = offsetof(type, member), .size = sizeof(((type *)0)->member)

/* Places; further members of struct place may follow the last argument. */
#define IN_PART(which, type, member, ...)                             \
	{                                                             \
		.part = (which), MEMBER_AT(type, member), __VA_ARGS__ \
	}
#define IN_HEAD(table_bits, type, member, ...) \
	IN_PART(PART_HEAD, type, member, .tables = (table_bits), __VA_ARGS__)
#define IN_ATTR(table_bits, attr_type, type, member, ...) \
	IN_PART(PART_ATTRS, type, member, .tables = (table_bits), .attr = (attr_type), __VA_ARGS__)
#define WHOLE_PART(which, bytes)                 \
	{                                        \
		.part = (which), .size = (bytes) \
	}
#define WHOLE_ATTR(table_bits, attr_type, bytes)                                                 \
	{                                                                                        \
		.tables = (table_bits), .part = PART_ATTRS, .attr = (attr_type), .size = (bytes) \
	}

/* Absent past the NULL that ends the list. */
static inline struct value value_of_word(const char *const *words, uint64_t index)
{
	for (; *words && index; index--)
		words++;
	return value_of_text(*words);
}

static inline struct value unless_zero(const struct sock *sock, uint64_t number)
{
	return number ? value_of_u64(number) : VALUE_ABSENT;
}

/* A slow-start threshold starts at INT32_MAX. */
static inline struct value unless_unset(const struct sock *sock, uint64_t number)
{
	return number && number < INT32_MAX ? value_of_u64(number) : VALUE_ABSENT;
}
