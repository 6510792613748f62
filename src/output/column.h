/* A field of a layout, prepared for reading from many rows. */
#pragma once

#include "output/formats.h"

struct column {
	enum field_id id;
	enum type type;
	bool named;
	bool resolved;
	/* A copy of the field's place if the number there is all there is to it; else its size is 0. */
	struct place place;
};

struct columns {
	struct column items[FIELD_COUNT];
	size_t count;
};

void columns_prepare(struct columns *columns, const struct layout *layout);

struct shown {
	struct value value;
	enum type type; /* the column's, but for an address that reads as a name */
};

struct shown column_get(const struct column *column, const struct row *row);

/* Whether place_read() with a column's place gives what column_get() would, which is slower. */
static inline bool row_is_as_sent(const struct row *row)
{
	return !row->cells && row->sock.origin != ORIGIN_TRACE;
}
