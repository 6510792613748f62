#include "field/field.h"

#include "base/suggest.h"
#include "trace.h"

#define FIELD(name, ...) extern const struct field field_##name;
#include "field/all.def"
#undef FIELD

const struct field *const fields[FIELD_COUNT] = {
#define FIELD(name, ...) &field_##name,
#include "field/all.def"
#undef FIELD
};

const char *const field_group_names[GROUP_COUNT] = {
	[GROUP_IDENTITY] = "identity", [GROUP_QUEUES] = "queues", [GROUP_TCP_INFO] = "tcp_info",
	[GROUP_PROTOCOL] = "protocol", [GROUP_OWNER] = "owner",	  [GROUP_TIME] = "over_time",
	[GROUP_TRACE] = "trace",
};

static struct value cell_value(enum field_id id, const struct row *row)
{
	for (size_t i = 0; i < row->cell_count; i++)
		if (row->cells[i].field == id)
			return row->cells[i].value;
	return VALUE_ABSENT;
}

/* A listener gets a whole tcp_info, of which the kernel fills only a few members. */
static bool is_unfilled(enum field_id id, const struct sock *sock)
{
	return sock->state == STATE_LISTEN && fields[id]->from.part == PART_TCP_INFO &&
	       id != F_unacked && id != F_sacked;
}

struct value field_get(enum field_id id, const struct row *row)
{
	const struct field *field = fields[id];
	struct value traced;
	uint64_t number;

	if (row->cells)
		return cell_value(id, row);
	if (row->sock.origin == ORIGIN_TRACE && trace_field_get(id, row, &traced))
		return traced;
	if (field->get)
		return field->get(row);
	if (field->of_holder) {
		struct holders holders = row_holders(row);

		return holders.count ? field->of_holder(row, holders.items) : VALUE_ABSENT;
	}
	if (!place_read(&field->from, &row->sock, &number) ||
	    (!number && is_unfilled(id, &row->sock)))
		return VALUE_ABSENT;
	if (field->from.scale)
		number *= field->from.scale;
	return field->refine ? field->refine(&row->sock, number) : value_of_u64(number);
}

enum field_id field_find(struct str name)
{
	enum field_id id = 0;

	while (id < FIELD_COUNT && !str_spells(name, fields[id]->name))
		id++;
	return id;
}

/* The label of ss's token, less its blank and colon: what a user of ss is likely to type. */
static struct str ss_spelling(const struct field *field)
{
	return (struct str){ field->ss + 1, strcspn(field->ss + 1, ": ") };
}

const char *field_suggest(struct str name)
{
	struct suggestion nearest = { .typed = name };

	/* The first wins a tie, and the fields with a heading are those most used. */
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		if (fields[id]->title)
			suggest_consider(&nearest, str_of(fields[id]->name), fields[id]->name);
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		suggest_consider(&nearest, str_of(fields[id]->name), fields[id]->name);
		if (fields[id]->ss)
			suggest_consider(&nearest, ss_spelling(fields[id]), fields[id]->name);
	}
	return nearest.best;
}

int field_lookup(struct str name, struct error *err)
{
	enum field_id id = field_find(name);
	int shown = (int)MIN(name.len, 100);

	if (id < FIELD_COUNT)
		return (int)id;

	const char *meant = field_suggest(name);

	if (meant)
		return error_invalid(err, "unknown field \"%.*s\"; did you mean \"%s\"?", shown,
				     name.ptr, meant);
	return error_invalid(err, "unknown field \"%.*s\"; --list-fields shows them all", shown,
			     name.ptr);
}

enum summary field_summary(enum field_id id)
{
	if (fields[id]->summary != SUMMARY_BY_TYPE)
		return fields[id]->summary;
	switch (fields[id]->type) {
	case TYPE_NUMBER:
	case TYPE_BYTES:
	case TYPE_BYTE_RATE:
	case TYPE_EVENT_RATE:
		return SUMMARY_SUM;
	case TYPE_USEC:
	case TYPE_PERCENT:
		return SUMMARY_MAX;
	default:
		return SUMMARY_SAME;
	}
}
