#include "column.h"

static void find_place(struct column *column, const struct field *field)
{
	const struct place *from = &field->from;

	if (field->get || field->of_holder || from->part == PART_ATTRS)
		return;
	column->part = from->part;
	column->end = from->offset + from->size;
	if (from->size >= 4 && !field->refine && !from->scale && !from->bits && !from->tables)
		column->size = from->size;
}

void columns_prepare(struct columns *columns, const struct layout *layout)
{
	columns->count = 0;
	FIELD_LIST_FOR_EACH(item, &layout->columns) {
		const struct field *field = fields[item->id];
		struct column *column = &columns->items[columns->count++];

		*column = (struct column){
			.id = item->id,
			.type = field->type,
			.named = item->named,
			.resolved = layout->resolve && field->type == TYPE_ADDRESS,
			.is_integer = field->type < TYPE_TIME && field->type != TYPE_BOOL,
		};
		find_place(column, field);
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

struct shown column_resolve(const struct row *row, struct value address)
{
	const char *name = host_name(row, address.text);

	if (name)
		return (struct shown){ value_of_text(name), TYPE_TEXT };
	return (struct shown){ address, TYPE_ADDRESS };
}
