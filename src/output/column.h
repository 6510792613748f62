/* A field of a layout, prepared for reading from many rows. */
#pragma once

#include "output/formats.h"

struct column {
	enum field_id id;
	enum type type;
	bool named;
	bool resolved;
	bool is_integer; /* JSON and CSV print value.u as it is */
	/* Where the value is 32 or 64 bits of a part, just as the kernel sent it; else end is 0. */
	uint8_t part;
	uint16_t offset, end;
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

static inline bool row_is_as_sent(const struct row *row)
{
	return !row->cells && row->sock.origin != ORIGIN_TRACE;
}

/* The fast way to read an integer column; as_sent is row_is_as_sent(). False if it is absent. */
static inline bool column_read(const struct column *column, const struct row *row, bool as_sent,
			       uint64_t *number)
{
	if (!as_sent || !column->end) {
		struct value value = field_get(column->id, row);

		*number = value.u;
		return value.present;
	}

	struct span part = row->sock.parts[column->part];

	if (!part.offset || part.len < column->end)
		return false;

	const char *at = (const char *)row->sock.msg + part.offset + column->offset;

	*number = column->end - column->offset == 4 ? load_u32(at) : load_u64(at);
	return true;
}
