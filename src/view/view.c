#include "base/escape.h"
#include "field/endpoint.h"
#include "query/field_list.h"
#include "query/order.h"
#include "state.h"

enum {
	SMALLEST_WIDTH = 20,
	SMALLEST_HEIGHT = 5,
	MESSAGE_TIME = 6 * USEC_PER_SEC,
};

static void add_slot(struct sheet *sheet, struct column column)
{
	if (sheet_find_slot(sheet, &column) < 0)
		*VEC_PUSH(&sheet->slots) = (struct slot){ .column = column };
}

/* A column that was asked for is among the last to give way. */
void sheet_add_column(struct sheet *sheet, struct column column)
{
	int found = sheet_find_slot(sheet, &column);

	column.keep = MIN(column.keep, 2);
	if (found >= 0) {
		sheet->slots.items[found].column = column;
		return;
	}
	add_slot(sheet, column);

	struct slot *last = &sheet->slots.items[sheet->slots.len - 1];

	/* The verdict is prose, and reads best at the end. */
	if (sheet->slots.len > 1 && last[-1].column.field == F_verdict) {
		*last = last[-1];
		last[-1] = (struct slot){ .column = column };
	}
}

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
			add_slot(sheet, column);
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
		add_slot(sockets, column_of_field(F_netns));
		add_slot(&view->sheets[PAGE_LISTENERS], column_of_field(F_netns));
	}
	for (enum page_id page = 0; page < PAGE_COUNT; page++)
		for (size_t i = 0; i < pages[page]->column_count; i++)
			add_slot(&view->sheets[page], pages[page]->columns[i]);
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
			       &view->sort_bytes };

	for (size_t i = 0; i < ARRAY_LEN(bufs); i++)
		buf_free(bufs[i]);
	for (enum page_id page = 0; page < PAGE_COUNT; page++) {
		free(view->sheets[page].slots.items);
		free(view->sheets[page].sort.items);
	}
	ranking_free(&view->ranking);
	free(view->groups.items);
	map_free(&view->group_positions);
	free(view);
}

void view_set_filter(struct view *view, const struct query *query)
{
	view->filter = query;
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

/* Cuts lines off the bottom of a box. */
static struct pen take_bottom(struct pen *pen, int lines)
{
	struct pen taken = pen_box(pen, 0, pen_height(pen) - lines, pen_room(pen), lines);

	pen->bottom -= lines;
	return taken;
}

static void draw_page(struct view *view, struct pen body)
{
	bool has_panes = !view->panes_hidden && view->page != PAGE_EVENTS;
	int height = pen_height(&body);
	int events = (int)MIN(events_so_far(view), height >= 30 ? 4U : height >= 18 ? 2U : 0U);
	int preview = 0;
	struct line line;

	if (has_panes && events)
		events_strip_draw(view, take_bottom(&body, 1 + events));
	if (has_panes && view->page <= PAGE_LISTENERS)
		preview = preview_height(&body, view->ranking.ranks.len);
	if (preview && sheet_selected_line(view, &line)) {
		/* A listener's trouble may be that of one of its connections. */
		if (line.group && line.problem)
			line_of_entry(view, entry_of(view, line.group->worst), &line);
		preview_draw(view, take_bottom(&body, preview), &line);
	}
	table_draw(view, body);
}

/* On two lines if need be, since an error ends with its cause. */
static void draw_message(struct view *view, struct pen *body, bool over_footer)
{
	struct str text = buf_str(&view->message);
	int lines = (int)text_width(text) > pen_room(body) && pen_height(body) > 4 ? 2 : 1;

	body->bottom += over_footer;

	struct pen pen = take_bottom(body, lines);

	pen_wrap(&pen, view->message_ink | STYLE_BOLD, text, lines);
}

static void draw_footer(struct view *view, struct pen *body)
{
	struct pen footer = take_bottom(body, 1);
	bool prompting = dialog_draw_footer(view, &footer);

	if (!view->message_shown_at)
		view->message_shown_at = view->status->now;
	if (!prompting && view->message_ink != INK_STUCK &&
	    view->status->now - view->message_shown_at > MESSAGE_TIME)
		view->message.len = 0;
	if (view->message.len)
		draw_message(view, body, !prompting);
	else if (!prompting)
		hints_draw(view, footer);
}

void view_draw(struct view *view, struct grid *grid)
{
	struct pen pen = pen_of_grid(grid);

	if (grid->width != view->marks.width)
		table_remeasure(view);
	view->marks = (struct landmarks){
		.width = grid->width, .tabs_y = -1, .heading_y = -1, .timeline_y = -1
	};
	if (grid->width < SMALLEST_WIDTH || grid->height < SMALLEST_HEIGHT) {
		pen_wrap(&pen, INK_PLAIN, str_of("Too small; q quits"), 2);
		return;
	}
	sheet_gather(view);
	header_draw(view, &pen);
	draw_footer(view, &pen);
	if (view->status->feed == FEED_FILE || view->status->paused)
		timeline_draw(view, take_bottom(&pen, 1));
	if (view->dialog == DIALOG_HELP)
		help_draw(view, pen);
	else if (view->dialog == DIALOG_COLUMNS || view->dialog == DIALOG_SORT)
		chooser_draw(view, pen);
	else if (view->detail.open)
		detail_draw(view, pen);
	else
		draw_page(view, pen);
}
