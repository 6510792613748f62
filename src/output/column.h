/* A field of a layout, prepared for reading from many rows. */
#pragma once

#include "output/formats.h"

struct column {
	enum field_id id;
	enum type type;
	bool named;
	bool resolved;
	bool is_integer; /* JSON and CSV print value.u as it is */
	/* The part that the value comes from, and where in it that ends; else PART_HEAD and 0. */
	uint8_t part;
	uint16_t end;
	uint8_t size; /* 4 or 8 if those bytes are the value, just as the kernel sent it; else 0 */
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

/* The address as a host name, if it has one. */
struct shown column_resolve(const struct row *row, struct value address);

static inline struct shown column_get(const struct column *column, const struct row *row)
{
	struct value value = field_get(column->id, row);

	if (column->resolved && value.present)
		return column_resolve(row, value);
	return (struct shown){ value, column->type };
}

/* Whether the short cuts below hold. Most of a listener's tcp_info is sent, but not filled in. */
static inline bool row_is_as_sent(const struct row *row)
{
	return !row->cells && row->sock.origin != ORIGIN_TRACE && row->sock.state != STATE_LISTEN;
}

/* A quick way to learn that a value is absent; as_sent is row_is_as_sent(). */
static inline bool column_is_missing(const struct column *column, const struct row *row,
				     bool as_sent)
{
	return as_sent && row->sock.parts[column->part].len < column->end;
}

/* The fast way to read an integer column. False if it is absent. */
static inline bool column_read(const struct column *column, const struct row *row, bool as_sent,
			       uint64_t *number)
{
	if (column_is_missing(column, row, as_sent))
		return false;
	if (!as_sent || !column->size) {
		struct value value = field_get(column->id, row);

		*number = value.u;
		return value.present;
	}

	const char *end =
		(const char *)row->sock.msg + row->sock.parts[column->part].offset + column->end;

	*number = column->size == 4 ? load_u32(end - 4) : load_u64(end - 8);
	return true;
}
