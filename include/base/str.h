/* Borrowed bytes, which may hold NULs and need not end in one. */
#pragma once

#include <strings.h>

#include "base/mem.h"

struct str {
	const char *ptr;
	size_t len;
};

/* For static tables: the length is known when compiling. */
#define STR_INIT(literal)                       \
	{                                       \
		"" literal, sizeof(literal) - 1 \
	}

static inline struct str str_of(const char *text)
{
	return (struct str){ text, strlen(text) };
}

static inline int str_compare(struct str a, struct str b)
{
	size_t common = MIN(a.len, b.len);
	int order = common ? memcmp(a.ptr, b.ptr, common) : 0;

	return order ? order : (a.len > b.len) - (a.len < b.len);
}

static inline bool str_equal(struct str a, struct str b)
{
	return a.len == b.len && str_compare(a, b) == 0;
}

/* Letter case is free. */
static inline bool str_spells(struct str text, const char *word)
{
	return strlen(word) == text.len && !strncasecmp(word, text.ptr, text.len);
}
