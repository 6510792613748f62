/* Making a view, and what its caller can set and ask. */
#include "base/escape.h"
#include "field/endpoint.h"
#include "query/field_list.h"
#include "query/order.h"
#include "state.h"

static int choose_columns(struct sheet *sheet, const char *text, struct error *err)
{
	struct field_list list = { 0 };
	int result = field_list_parse(&list, text, err);
	bool adds = text[strspn(text, " \t")] == '+';

	if (!adds)
		sheet->slots.len = 0;
	FIELD_LIST_FOR_EACH(item, &list) {
		struct column column = column_of_field(item->id);

		column.keep = 2;
		if (adds)
			sheet_add_column(sheet, column);
		else
			sheet_add_slot(sheet, column);
	}
	return result;
}

static int choose_sort(struct sheet *sheet, const char *text, struct error *err)
{
	struct order order = { 0 };
	int result = order_parse(&order, text, err);

	for (size_t i = 0; i < order.count; i++)
		*VEC_PUSH(&sheet->sort) = (struct sort_key){ column_of_field(order.keys[i].id),
							     order.keys[i].descending };
	return result;
}

int view_new(struct view **made, const struct view_setup *setup, struct error *err)
{
	struct view *view = MEM_NEW(struct view);
	struct sheet *sockets = &view->sheets[PAGE_SOCKETS];
	int result = 0;

	*made = view;
	view->setup = *setup;
	view->status = setup->status;
	view->names = setup->names;
	view->page = setup->problems_first ? PAGE_PROBLEMS : PAGE_SOCKETS;
	buf_puts(&view->filter_text, setup->filter);
	if (setup->with_netns) {
		sheet_add_slot(sockets, column_of_field(F_netns));
		sheet_add_slot(&view->sheets[PAGE_LISTENERS], column_of_field(F_netns));
	}
	for (enum page_id page = 0; page < PAGE_COUNT; page++)
		for (size_t i = 0; i < pages[page]->column_count; i++)
			sheet_add_slot(&view->sheets[page], pages[page]->columns[i]);
	if (setup->columns)
		result = choose_columns(sockets, setup->columns, err);
	if (!result && setup->sort)
		result = choose_sort(sockets, setup->sort, err);
	return result;
}

void view_free(struct view *view)
{
	if (!view)
		return;

	struct buf *bufs[] = { &view->drill.label, &view->editor.text, &view->filter_text,
			       &view->message,	   &view->focus.plain, &view->scratch,
			       &view->sort_bytes,  &view->waits.lines };

	for (size_t i = 0; i < ARRAY_LEN(bufs); i++)
		buf_free(bufs[i]);
	for (enum page_id page = 0; page < PAGE_COUNT; page++) {
		free(view->sheets[page].slots.items);
		free(view->sheets[page].sort.items);
	}
	ranking_free(&view->ranking);
	free(view->groups.items);
	map_free(&view->group_positions);
	map_free(&view->reach.keys);
	free(view);
}

void view_prepare(struct view *view)
{
	sheet_gather(view);
	if (view->moves_due && !view_is_seeking(view)) {
		sheet_move(view, view->moves_due);
		view->moves_due = 0;
	}
}

void view_set_filter(struct view *view, const struct query *query)
{
	view->filter = query;
	view->reach.exceeded = true;
	view->waits.time = 0;
	view_invalidate(view);
}

void view_say(struct view *view, enum ink ink, const char *text)
{
	view->message.len = 0;
	view->message_ink = ink;
	view->message_shown_at = 0;
	escape_text(&view->message, (struct str){ text, strcspn(text, "\n") }, 0);
}

uint32_t view_needs(const struct view *view)
{
	const struct sheet *sheet = &view->sheets[PAGE_SOCKETS];
	uint32_t needs = 0;

	for (size_t i = 0; i < sheet->slots.len; i++)
		needs |= fields[sheet->slots.items[i].column.field]->needs;
	for (size_t i = 0; i < sheet->sort.len; i++)
		needs |= fields[sheet->sort.items[i].column.field]->needs;
	return needs;
}

bool view_shows_hosts(const struct view *view)
{
	return view->names & NAME_HOSTS;
}
