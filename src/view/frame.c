/* Divides the screen among header, table, panes and footer. */
#include "base/escape.h"
#include "state.h"

enum {
	SMALLEST_WIDTH = 20,
	SMALLEST_HEIGHT = 5,
	MESSAGE_TIME = 6 * USEC_PER_SEC,
};

static void draw_panes(struct view *view, struct pen *body)
{
	int events = events_strip_height(view, pen_height(body));
	struct line line;

	if (events)
		events_strip_draw(view, pen_take_bottom(body, events));

	int waits = view->page == PAGE_PROBLEMS ? waits_strip_height(view, pen_height(body)) : 0;

	if (waits)
		waits_strip_draw(view, pen_take_bottom(body, waits));
	if (view->page > PAGE_LISTENERS || !sheet_selected_line(view, &line))
		return;
	/* A listener's trouble may be that of one of its connections. */
	if (line.group && line.problem)
		line_of_entry(view, entry_of(view, line.group->worst), &line);

	int preview = preview_height(body, view->ranking.ranks.len, &line);

	if (preview)
		preview_draw(view, pen_take_bottom(body, preview), &line);
}

static void draw_page(struct view *view, struct pen body)
{
	if (!view->panes_hidden && view->page != PAGE_EVENTS)
		draw_panes(view, &body);
	table_draw(view, body);
}

/* On two lines if need be, since an error ends with its cause. */
static void draw_message(struct view *view, struct pen *body, bool over_footer)
{
	struct str text = buf_str(&view->message);
	int lines = (int)text_width(text) > pen_room(body) && pen_height(body) > 4 ? 2 : 1;

	body->bottom += over_footer;

	struct pen pen = pen_take_bottom(body, lines);

	pen_wrap(&pen, view->message_ink | STYLE_BOLD, text, lines);
}

static void draw_footer(struct view *view, struct pen *body)
{
	struct pen footer = pen_take_bottom(body, 1);
	bool prompting = dialog_draw_footer(view, &footer);

	if (view->dialog == DIALOG_KILL)
		question_draw(view, body);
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

static void draw_wait(const struct view *view, struct pen *pen)
{
	long long lines = llabs(view->moves_due);

	pen_puts(pen, INK_DIM, "Reading the history…");
	if (lines >= FAR_AWAY / 2)
		pen_printf(pen, INK_DIM, " then to the %s", view->moves_due > 0 ? "end" : "top");
	else if (lines)
		pen_printf(pen, INK_DIM, " then %lld %s", lines,
			   view->moves_due > 0 ? "down" : "up");
}

void view_draw(struct view *view, struct grid *grid)
{
	struct pen pen = pen_of_grid(grid);

	if (grid->width != view->marks.width)
		table_remeasure(view);
	sheet_gather(view);

	bool lacks_sockets = scene_of(view)->left_out && !reach_covers_screen(view);

	view->marks = (struct landmarks){
		.width = grid->width, .tabs_y = -1, .heading_y = -1, .timeline_y = -1
	};
	if (grid->width < SMALLEST_WIDTH || grid->height < SMALLEST_HEIGHT) {
		pen_wrap(&pen, INK_PLAIN, str_of("Too small; q quits"), 2);
		return;
	}
	header_draw(view, &pen);
	draw_footer(view, &pen);
	if (view->status->feed == FEED_FILE || view->status->paused)
		timeline_draw(view, pen_take_bottom(&pen, 1));
	if (view->dialog == DIALOG_HELP)
		help_draw(view, pen);
	else if (view->dialog == DIALOG_COLUMNS || view->dialog == DIALOG_SORT)
		chooser_draw(view, pen);
	else if (lacks_sockets || view_is_seeking(view))
		draw_wait(view, &pen);
	else if (view->detail.open)
		detail_draw(view, pen);
	else
		draw_page(view, pen);
}
