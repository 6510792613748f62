/* Pieces of JSON. The caller writes the brackets, and these write the commas. */
#pragma once

#include "query/field_list.h"

/* A comma, unless a bracket has just been opened. */
static inline void json_separate(struct buf *out)
{
	if (out->len && out->data[out->len - 1] != '{' && out->data[out->len - 1] != '[')
		buf_putc(out, ',');
}

/* json_separate(), then "key": */
void json_put_key(struct buf *out, const char *key);
/*
 * A key and its value: a plain number in its base unit, true or false, a string (RFC 3339 for a
 * time), or null. A string is valid whatever the bytes, and if it cannot give them exactly, KEY_hex
 * follows with them.
 */
void json_put_member(struct buf *out, const char *key, enum type type, struct value value);
/* The same, once the key has been written. */
void json_put_value(struct buf *out, const char *key, enum type type, struct value value);
/* A member for each field that is present or named. */
void json_put_fields(struct buf *out, const struct row *row, const struct field_list *list);
