/* Fields in an order, as --columns and --group-by name them. */
#pragma once

#include "field/field.h"

/* Zeroed is empty. A field is in it at most once. */
struct field_list {
	struct listed_field {
		uint16_t id; /* enum field_id */
		bool named;  /* asked for by its own name, so it is shown even where it is absent */
	} items[FIELD_COUNT];
	size_t count;
};

#define FIELD_LIST_FOR_EACH(item, list)                                                         \
	for (const struct listed_field *item = (list)->items; /* NOLINT(*-macro-parentheses) */ \
	     (item) < (list)->items + (list)->count; (item)++)

bool field_list_has(const struct field_list *list, enum field_id id);
/* A field that is there already keeps its place. */
void field_list_add(struct field_list *list, enum field_id id, bool named);
/* Adds unnamed fields: FIELD_LIST_ADD(list, F_src, F_sport). */
#define FIELD_LIST_ADD(list, ...) \
	field_list_add_each((list), (const enum field_id[]){ __VA_ARGS__, FIELD_COUNT })
void field_list_add_each(struct field_list *list, const enum field_id *ids);
void field_list_add_list(struct field_list *list, const struct field_list *more);
void field_list_remove(struct field_list *list, enum field_id id);
/* enum need */
uint32_t field_list_needs(const struct field_list *list);

/*
 * Reads "a,b,GROUP" in place of what the list holds, or "+a,b" in addition to it. Letter case and
 * blanks around a name are free. After an error the list is as it was.
 */
int field_list_parse(struct field_list *list, const char *text, struct error *err);

/*
 * Takes the next name off a list that commas or blanks divide; *rest is NULL after the last.
 * An empty name is an error.
 */
int field_list_next_name(const char **rest, struct str *name, struct error *err);
/* Letter case is free. GROUP_COUNT if there is no such group. */
enum field_group field_group_find(struct str name);
