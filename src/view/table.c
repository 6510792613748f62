/* A page's lines as a table. */
#include "base/escape.h"
#include "state.h"

enum {
	MARK_WIDTH = 4, /* the selection, the severity and a blank */
	NEW_FOR = 3 * USEC_PER_SEC,
};

void table_remeasure(struct view *view)
{
	for (enum page_id page = 0; page < PAGE_COUNT; page++) {
		struct slot *slots = view->sheets[page].slots.items;

		for (size_t i = 0; i < view->sheets[page].slots.len; i++)
			slots[i].longest = slots[i].shortest = 0;
	}
}

size_t scroll_to(size_t top, size_t selected, size_t count, int lines)
{
	size_t shown = (size_t)MAX(lines, 1);

	top = MIN(MIN(top, selected), count - MIN(count, shown));
	return selected >= top + shown ? selected - shown + 1 : top;
}

static void measure_line(struct view *view, const struct line *line)
{
	struct sheet *sheet = sheet_of(view);

	for (size_t i = 0; i < sheet->slots.len; i++) {
		struct slot *slot = &sheet->slots.items[i];

		view->scratch.len = 0;
		column_put(&view->scratch, view, &slot->column, line, INT_MAX);
		slot->longest = MAX(slot->longest, (int)text_width(buf_str(&view->scratch)));
		if (slot->column.expand && !slot->column.ornament) {
			view->scratch.len = 0;
			column_put(&view->scratch, view, &slot->column, line, 0);
		}
		slot->shortest = MAX(slot->shortest, (int)text_width(buf_str(&view->scratch)));
	}
}

static int text_width_of(const struct slot *slot)
{
	if (slot->column.textless || !slot->ornament_width)
		return slot->width;
	return slot->width - slot->ornament_width - 1;
}

static void draw_heading(struct view *view, struct pen pen)
{
	const struct sheet *sheet = sheet_of(view);
	int sorted = sheet_sorted_slot(sheet);

	pen_repeat(&pen, STYLE_REVERSE | INK_DIM, ' ', pen_room(&pen));
	for (size_t i = 0; i < sheet->slots.len; i++) {
		const struct slot *slot = &sheet->slots.items[i];
		bool leads = (int)i == sorted;

		view->scratch.len = 0;
		buf_puts(&view->scratch, slot->column.title);
		/* Titles are ASCII. The arrow says more than a last letter. */
		if (leads && text_width_of(slot) > 1)
			view->scratch.len = MIN(view->scratch.len, (size_t)text_width_of(slot) - 1);
		if (leads)
			buf_puts(&view->scratch, sheet->sort.items[0].descending ? "▼" : "▲");
		pen.x = slot->x;
		pen_fit(&pen, STYLE_REVERSE | (leads ? INK_ACCENT | STYLE_BOLD : INK_DIM),
			buf_str(&view->scratch), text_width_of(slot),
			slot->column.fit == FIT_RIGHT ? FIT_RIGHT : FIT_LEFT);
	}
}

static bool is_new(const struct tracked *entry)
{
	return entry->row.event == EVENT_OPENED ||
	       (entry->past.age >= 0 && entry->past.age < NEW_FOR);
}

/* A group or a finding outlives the socket that stands for it. */
static bool is_closed(const struct view *view, const struct line *line)
{
	return view->page == PAGE_SOCKETS && line->entry->sighting == SIGHTING_CLOSED;
}

static void draw_mark(const struct view *view, struct pen *pen, const struct line *line)
{
	if (line->note ? line->note->closed : is_closed(view, line))
		pen_puts(pen, INK_DIM, "x");
	else if (line->note)
		pen_puts(pen, severity_style(line->note->severity), line->note->mark);
	else if (line->problem)
		pen_puts(pen, problem_style(line->problem), finding_mark(&line->problem->finding));
	else if (line->entry && !line->group && is_new(line->entry))
		pen_puts(pen, INK_GOOD | STYLE_BOLD, "+");
}

static void draw_line(struct view *view, struct pen pen, const struct line *line, bool selected)
{
	const struct sheet *sheet = sheet_of(view);
	int start = pen.x;

	if (selected) {
		pen.style = STYLE_SELECTED;
		pen_repeat(&pen, INK_PLAIN, ' ', pen_room(&pen));
		pen.x = start;
	}
	pen_puts(&pen, STYLE_BOLD, selected ? ">" : " ");
	draw_mark(view, &pen, line);
	for (size_t i = 0; i < sheet->slots.len; i++) {
		const struct slot *slot = &sheet->slots.items[i];
		int width = text_width_of(slot);

		if (!slot->width)
			continue;
		view->scratch.len = 0;

		unsigned style = column_put(&view->scratch, view, &slot->column, line, width);

		pen.x = slot->x;
		/* An empty cell leaves alone what has run over from the one before. */
		if (view->scratch.len)
			pen_fit(&pen, is_closed(view, line) ? INK_DIM : style,
				buf_str(&view->scratch), width, slot->column.fit);
		pen.x = slot->x + slot->width - slot->ornament_width;
		if (slot->ornament_width && !is_closed(view, line)) {
			struct pen box = pen_box(&pen, 0, 0, slot->ornament_width, 1);

			slot->column.ornament(&box, view, &slot->column, line);
		}
	}
}

static void draw_emptiness(struct view *view, struct pen pen)
{
	const char *text = pages[view->page]->empty;

	if (!scene_of(view)->time)
		text = "Waiting for the first sample…";
	else if (view->hidden && !view->shown)
		text = view->dialog == DIALOG_FILTER
			       ? "Nothing matches so far."
			       : "Nothing matches the filter. Press / to change it.";
	pen = pen_box(&pen, MARK_WIDTH, MIN(1, pen_height(&pen) - 1), pen_room(&pen), 3);
	pen_wrap(&pen, INK_DIM, str_of(text), 3);
}

void table_draw(struct view *view, struct pen pen)
{
	struct sheet *sheet = sheet_of(view);
	int lines = MAX(pen_height(&pen) - 1, 0);
	struct line line;

	view->marks.heading_y = pen.y;
	view->marks.lines = lines;
	sheet->top = scroll_to(sheet->top, sheet->position, view->ranking.ranks.len, lines);
	for (int i = 0; i < lines; i++)
		if (sheet_line_at(view, sheet->top + (size_t)i, &line))
			measure_line(view, &line);
	layout_columns(sheet, MARK_WIDTH, pen.right);
	draw_heading(view, pen);
	pen_newline(&pen);
	if (!view->ranking.ranks.len)
		draw_emptiness(view, pen);
	for (size_t at = sheet->top; at < sheet->top + (size_t)lines; at++) {
		if (sheet_line_at(view, at, &line))
			draw_line(view, pen, &line, at == sheet->position);
		pen_newline(&pen);
	}
}
