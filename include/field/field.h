/* The field table: every value that sockq can show, declared once in the .def files beside this. */
#pragma once

#include "model/request.h"
#include "model/row.h"

enum field_id {
#define FIELD(name, ...) F_##name,
#include "field/all.def"
#undef FIELD
	FIELD_COUNT,
};

/* Formatting, parsing and comparing belong to the type. */
enum type {
	/* In value.u */
	TYPE_NUMBER,
	TYPE_ID, /* names something, so it is neither scaled nor summed */
	TYPE_HEX,
	TYPE_PORT,
	TYPE_BOOL,
	TYPE_BYTES,
	TYPE_USEC,
	TYPE_BYTE_RATE, /* per second */
	TYPE_TIME,	/* microseconds since 1970 */
	/* In value.real */
	TYPE_REAL,
	TYPE_EVENT_RATE, /* per second */
	TYPE_PERCENT,
	/* In value.text */
	TYPE_WORD,    /* of our own, so trusted; letter case is free in filters */
	TYPE_TEXT,    /* untrusted */
	TYPE_PATH,    /* untrusted; an abstract name starts with NUL, and NULs read @ */
	TYPE_ADDRESS, /* 4 or 16 bytes */
};

static inline bool type_is_real(enum type type)
{
	return type >= TYPE_REAL && type <= TYPE_PERCENT;
}

static inline bool type_is_text(enum type type)
{
	return type >= TYPE_WORD;
}

enum field_group {
	GROUP_IDENTITY,
	GROUP_QUEUES,
	GROUP_TCP_INFO,
	GROUP_PROTOCOL, /* particular to one of the rarer tables */
	GROUP_OWNER,
	GROUP_TIME,
	GROUP_TRACE,
	GROUP_COUNT,
};

/* What a group of sockets shows for a field. */
enum summary {
	SUMMARY_BY_TYPE, /* sums amounts and rates, takes the largest duration or share, else SAME
			  */
	SUMMARY_SUM,
	SUMMARY_MAX,
	SUMMARY_SAME, /* the value if all agree, else absent */
};

/* An unsigned number inside the message, present if it lies within what the kernel sent. */
struct place {
	uint16_t tables; /* bits of enum table; 0 for any */
	uint16_t offset;
	uint8_t part; /* enum part; PART_ATTRS means the attribute below */
	uint8_t attr;
	uint8_t size;	     /* 1, 2, 4 or 8 bytes; 0 if the field has no place */
	uint8_t shift, bits; /* of a bit-field, in the order of its declaration; 0 bits is all */
	uint16_t scale;	     /* to the base unit; 0 is 1 */
};

struct field {
	const char *name;
	const char *title; /* a short heading; NULL means the name */
	const char *help;
	/* The label of its token in ss's -i line, which is printed unless the number is 0. */
	const char *ss;
	const char *const *words; /* all values of a TYPE_WORD, up to a NULL; NULL if open-ended */
	/* The origin is one of these three. */
	struct place from;
	struct value (*get)(const struct row *row);
	struct value (*of_holder)(const struct row *row, const struct holder *holder);
	/* Turns the number at `from` into the value, for sentinels and names. */
	struct value (*refine)(const struct sock *sock, uint64_t number);
	uint32_t needs; /* enum need */
	enum type type;
	enum field_group group;
	enum summary summary;
	bool clock; /* changes with the mere passing of time */
};

extern const struct field *const fields[FIELD_COUNT];
extern const char *const field_group_names[GROUP_COUNT];

/* Of a field of the holder, this gives the value for the lowest pid. */
struct value field_get(enum field_id id, const struct row *row);

/* The number as the kernel sent it, before scale and refine. */
static inline bool place_read(const struct place *place, const struct sock *sock, uint64_t *number)
{
	if (place->tables && !(place->tables & BIT(sock->table)))
		return false;

	struct str bytes = place->part == PART_ATTRS ? sock_attr(sock, place->attr)
						     : sock_part(sock, place->part);

	if (!bytes.ptr || bytes.len < (size_t)place->offset + place->size)
		return false;

	const char *at = bytes.ptr + place->offset;

	*number = place->size == 4   ? load_u32(at)
		  : place->size == 8 ? load_u64(at)
		  : place->size == 2 ? load_u16(at)
				     : (uint8_t)*at;
	if (place->bits) {
		int shift = BYTE_ORDER == LITTLE_ENDIAN
				    ? place->shift
				    : place->size * 8 - place->shift - place->bits;

		*number = *number >> shift & (BIT(place->bits) - 1);
	}
	return true;
}

/* Letter case is free. FIELD_COUNT if there is no such field. */
enum field_id field_find(struct str name);
/* The same, with an error that suggests the nearest name. Returns the id or -EINVAL. */
int field_lookup(struct str name, struct error *err);
/* The name that was probably meant, or NULL. */
const char *field_suggest(struct str name);

enum summary field_summary(enum field_id id);

/* "bytes", "microseconds", ...; "" for none. */
const char *type_unit(enum type type);

/* Orders two present values. ::ffff:1.2.3.4 equals 1.2.3.4. */
int value_compare(enum type type, struct value a, struct value b);
/* Equal values, absent ones too, hash alike. Chain calls through seed. */
uint64_t value_hash(uint64_t seed, enum type type, struct value value);

static inline double value_number(enum type type, struct value value)
{
	return type_is_real(type) ? value.real : (double)value.u;
}

/* 0 if absent. */
static inline double field_number(enum field_id id, const struct row *row)
{
	struct value value = field_get(id, row);

	return value.present ? value_number(fields[id]->type, value) : 0;
}

/*
 * For a terminal: scaled with its unit unless exact, "-" if absent, untrusted bytes escaped. An
 * exact number is plain and in its base unit.
 */
void value_put_text(struct buf *out, enum type type, struct value value, bool exact);
