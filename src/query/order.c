#include "query/order.h"

#include "order_key.h"
#include "query/field_list.h"

void order_add(struct order *order, enum field_id id, bool descending)
{
	for (size_t i = 0; i < order->count; i++)
		if (order->keys[i].id == id)
			return;
	order->keys[order->count++] = (struct order_key){ id, descending };
}

int order_parse(struct order *order, const char *text, struct error *err)
{
	struct order parsed = { 0 };

	while (text) {
		struct str name;
		int result = field_list_next_name(&text, &name, err);

		if (result)
			return result;

		bool descending = name.ptr[0] == '-';

		if (name.len > 1 && (descending || name.ptr[0] == '+'))
			name = (struct str){ name.ptr + 1, name.len - 1 };
		if (field_group_find(name) < GROUP_COUNT)
			return error_invalid(err, "\"%.*s\" is a group; name one of its fields",
					     (int)name.len, name.ptr);

		int id = field_lookup(name, err);

		if (id < 0)
			return id;
		order_add(&parsed, (enum field_id)id, descending);
	}
	*order = parsed;
	return 0;
}

uint32_t order_needs(const struct order *order)
{
	uint32_t needs = 0;

	for (size_t i = 0; i < order->count; i++)
		needs |= fields[order->keys[i].id]->needs;
	return needs;
}

int order_compare(const struct order *order, const struct row *a, const struct row *b)
{
	for (const struct order_key *key = order->keys; key < order->keys + order->count; key++) {
		struct value first = key_value(key, a);
		struct value second = key_value(key, b);
		int sign = second.present - first.present;

		if (first.present && second.present)
			sign = key->descending ? value_compare(key_type(key), second, first)
					       : value_compare(key_type(key), first, second);
		if (sign)
			return sign;
	}
	return 0;
}
