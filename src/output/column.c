#include "column.h"

static bool is_sent_as_is(const struct field *field)
{
	const struct place *from = &field->from;

	return !field->get && !field->of_holder && !field->refine && from->size >= 4 &&
	       !from->scale && !from->bits && !from->tables && from->part != PART_ATTRS;
}

void columns_prepare(struct columns *columns, const struct layout *layout)
{
	columns->count = 0;
	FIELD_LIST_FOR_EACH(item, &layout->columns) {
		const struct field *field = fields[item->id];

		columns->items[columns->count++] = (struct column){
			.id = item->id,
			.type = field->type,
			.named = item->named,
			.resolved = layout->resolve && field->type == TYPE_ADDRESS,
			.is_integer = field->type < TYPE_TIME && field->type != TYPE_BOOL,
			.part = field->from.part,
			.offset = field->from.offset,
			.end = is_sent_as_is(field) ? field->from.offset + field->from.size : 0,
		};
	}
}

static const char *host_name(const struct row *row, struct str address)
{
	char numeric[FMT_MAX];

	address = address_unmapped(address);
	if (address_is_any(address))
		return NULL;
	*fmt_ip(numeric, address.ptr, address.len) = '\0';
	return host_ask_named(row->host, FACT_HOSTNAME, 0, numeric);
}

struct shown column_get(const struct column *column, const struct row *row)
{
	struct value value = field_get(column->id, row);
	const char *name = column->resolved && value.present ? host_name(row, value.text) : NULL;

	if (name)
		return (struct shown){ value_of_text(name), TYPE_TEXT };
	return (struct shown){ value, column->type };
}
