#include "query/field_list.h"

#define BLANKS " \t\r\n"

static size_t position_of(const struct field_list *list, enum field_id id)
{
	size_t at = 0;

	while (at < list->count && list->items[at].id != id)
		at++;
	return at;
}

bool field_list_has(const struct field_list *list, enum field_id id)
{
	return position_of(list, id) < list->count;
}

void field_list_add(struct field_list *list, enum field_id id, bool named)
{
	size_t at = position_of(list, id);

	if (at == list->count)
		list->items[list->count++] = (struct listed_field){ .id = id };
	list->items[at].named |= named;
}

void field_list_add_each(struct field_list *list, const enum field_id *ids)
{
	for (; *ids != FIELD_COUNT; ids++)
		field_list_add(list, *ids, false);
}

void field_list_add_list(struct field_list *list, const struct field_list *more)
{
	FIELD_LIST_FOR_EACH(item, more)
		field_list_add(list, item->id, item->named);
}

static void add_group(struct field_list *list, enum field_group group)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		if (fields[id]->group == group)
			field_list_add(list, id, false);
}

void field_list_remove(struct field_list *list, enum field_id id)
{
	size_t at = position_of(list, id);

	if (at == list->count)
		return;
	list->count--;
	memmove(list->items + at, list->items + at + 1, (list->count - at) * sizeof(*list->items));
}

uint32_t field_list_needs(const struct field_list *list)
{
	uint32_t needs = 0;

	FIELD_LIST_FOR_EACH(item, list)
		needs |= fields[item->id]->needs;
	return needs;
}

int field_list_next_name(const char **rest, struct str *name, struct error *err)
{
	const char *start = *rest + strspn(*rest, BLANKS);

	*name = (struct str){ start, strcspn(start, "," BLANKS) };

	const char *end = start + name->len + strspn(start + name->len, BLANKS);

	*rest = *end ? end + (*end == ',') : NULL;
	return name->len ? 0 : error_invalid(err, "a field name is missing from the list");
}

/* A command line can hold a password, and nobody expects a dump of everything to wait. */
static void add_all(struct field_list *list)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		if (id != F_cmdline && id != F_count && !(fields[id]->needs & NEED_PAST))
			field_list_add(list, id, false);
}

enum field_group field_group_find(struct str name)
{
	enum field_group group = 0;

	while (group < GROUP_COUNT && !str_spells(name, field_group_names[group]))
		group++;
	return group;
}

static int add_name(struct field_list *list, struct str name, struct error *err)
{
	enum field_group group = field_group_find(name);

	if (str_spells(name, "all")) {
		add_all(list);
		return 0;
	}
	if (group < GROUP_COUNT) {
		add_group(list, group);
		return 0;
	}

	int id = field_lookup(name, err);

	if (id >= 0)
		field_list_add(list, (enum field_id)id, true);
	return MIN(id, 0);
}

int field_list_parse(struct field_list *list, const char *text, struct error *err)
{
	struct field_list parsed = { 0 };

	text += strspn(text, BLANKS);
	if (*text == '+') {
		parsed = *list;
		text++;
	}
	while (text) {
		struct str name;
		int result = field_list_next_name(&text, &name, err);

		if (!result)
			result = add_name(&parsed, name, err);
		if (result)
			return result;
	}
	*list = parsed;
	return 0;
}
