/* One socket: in brief under a table, and in full on a page of its own. */
#include <ctype.h>

#include "state.h"

enum {
	PREVIEW_LEAST_WIDTH = 72, /* of a path that runs across */
	BRIEF_HEIGHT = 2,
	BRIEF_WIDTH = 60, /* from which one line will do */
};

static void draw_title(struct view *view, struct pen *pen, const struct line *line)
{
	struct buf *title = &view->scratch;

	title->len = 0;
	if (line->entry)
		put_socket(title, view, line->entry);
	else if (line->problem)
		buf_puts(title, line->problem->finding.subject);
	rule_draw(pen, STYLE_BOLD, buf_str(title));
}

/* " STUCK 9s " */
static void draw_badge(struct view *view, struct pen *pen, const struct problem *problem)
{
	const char *severity = severity_names[verdict_severity(problem->finding.verdict)];
	struct buf *text = &view->scratch;

	text->len = 0;
	buf_puts(text, problem->recovering ? " WAS " : " ");
	for (; *severity; severity++)
		buf_putc(text, (char)toupper(*severity));
	buf_putc(text, ' ');
	put_problem_age(text, view, problem);
	buf_putc(text, ' ');
	pen_write(pen, problem_style(problem) | STYLE_REVERSE, buf_str(text));
	pen->x++;
}

/* What a socket without a finding is doing. */
static void put_condition(struct buf *out, const struct view *view, const struct tracked *entry)
{
	struct str plain = buf_str(&view->focus.plain);

	if (entry->sighting == SIGHTING_CLOSED) {
		put_final_totals(out, entry, INT_MAX);
		return;
	}
	if (entry->row.sock.state != STATE_LISTEN || !plain.len) {
		value_put_text(out, TYPE_WORD, field_get(F_state, &entry->row), false);
		buf_puts(out, plain.len ? ": " : "");
	}
	buf_put_str(out, plain);
}

static bool describes_another(const struct problem *problem, const struct tracked *entry)
{
	const struct tracked *peer = entry ? tracked_of_row(entry->row.peer) : NULL;
	uint64_t example = problem->members[0];

	return problem->finding.by_example && entry && entry->key != example &&
	       !(peer && peer->key == example);
}

static void draw_summary(struct view *view, struct pen *pen, const struct line *line, int lines)
{
	const struct problem *problem = line->problem;
	struct buf *text = &view->scratch;

	if (problem) {
		draw_badge(view, pen, problem);
		if (pen_room(pen) < 40)
			pen_newline(pen);
	}
	text->len = 0;
	if (problem && problem->recovering)
		buf_printf(text, "Recovering. It was: %s.", problem->finding.phrase);
	else if (problem)
		buf_printf(text, "%s%s",
			   describes_another(problem, line->entry) ? "Another like it: " : "",
			   problem->finding.summary);
	else if (line->entry)
		put_condition(text, view, line->entry);
	pen_wrap(pen, INK_PLAIN, buf_str(text), lines);
}

static void draw_labelled(struct pen *pen, const char *label, unsigned style, const char *text,
			  int lines)
{
	if (!*text)
		return;
	pen_printf(pen, INK_ACCENT | STYLE_BOLD, "%-5s", label);
	pen_wrap(pen, style, str_of(text), lines);
}

/* The lines of each part of a preview, from the largest. */
static const struct preview_size {
	int height, summary, gap, plots, next;
} preview_sizes[] = {
	{ 16, 2, 1, 5, 2 },
	{ 12, 4, 0, 3, 1 },
	{ 11, 3, 0, 3, 1 },
	{ 7, 2, 0, 0, 1 },
};

/* At most half the room, unless the table leaves more. */
int preview_height(const struct pen *body, size_t table_lines, const struct line *line)
{
	int room = pen_height(body);

	for (size_t i = 0; i < ARRAY_LEN(preview_sizes) && pen_room(body) >= PREVIEW_LEAST_WIDTH;
	     i++) {
		int height = preview_sizes[i].height;

		if (2 * height + 2 <= room || table_lines + 2 + (size_t)height <= (size_t)room)
			return height;
	}
	if (!line->problem || room < 3 * BRIEF_HEIGHT)
		return 0;
	return pen_room(body) < BRIEF_WIDTH ? BRIEF_HEIGHT : 1;
}

/* On a small screen this may be all that says what is wrong, since the verdict has no column. */
static void draw_brief(struct view *view, struct pen pen, const struct problem *problem)
{
	draw_badge(view, &pen, problem);
	pen_wrap(&pen, INK_PLAIN, str_of(problem->finding.phrase), pen_height(&pen));
}

void preview_draw(struct view *view, struct pen pen, const struct line *line)
{
	const struct preview_size *size = preview_sizes;
	const struct finding *finding = line->problem ? &line->problem->finding : NULL;

	if (finding && pen_height(&pen) <= BRIEF_HEIGHT) {
		draw_brief(view, pen, line->problem);
		return;
	}
	while (size->height > pen_height(&pen) && size->plots)
		size++;

	/* Without a finding there is less to say, and the plots get the room. */
	int summary = finding ? size->summary : 2;
	int path_y = pen.y + 1 + summary + size->gap;

	if (line->entry)
		focus_on(view, line->entry);
	draw_title(view, &pen, line);
	draw_summary(view, &pen, line, summary + size->gap);
	pen.y = path_y;
	if (line->entry)
		path_draw(view, &pen, line);
	pen.y = path_y + 3 + size->gap;
	if (line->entry && size->plots)
		plots_draw(view, &pen, line->entry, 1, finding ? size->plots : pen_height(&pen));
	pen.y = pen.bottom - size->next;
	if (!finding)
		return;

	int prose = size->next - (*finding->command != '\0');

	if (prose)
		draw_labelled(&pen, "next", INK_PLAIN, finding->next, prose);
	draw_labelled(&pen, prose ? "$" : "next", STYLE_BOLD, finding->command, 1);
}

static void draw_page(struct view *view, struct pen *pen, const struct line *line, bool tall)
{
	draw_summary(view, pen, line, FAR_AWAY);
	if (line->problem) {
		draw_labelled(pen, "next", INK_PLAIN, line->problem->finding.next, FAR_AWAY);
		draw_labelled(pen, "$", STYLE_BOLD, line->problem->finding.command, FAR_AWAY);
		draw_labelled(pen, "from", INK_DIM, line->problem->evidence, FAR_AWAY);
	}
	pen->y++;
	path_draw(view, pen, line);
	pen->y++;
	plots_draw(view, pen, line->entry, MEASURE_COUNT, tall ? 6 : 4);
	field_sheet_draw(view, pen, line->entry);
}

void detail_draw(struct view *view, struct pen pen)
{
	struct line line = { 0 };

	if (!line_of_entry(view, entry_of(view, view->detail.key), &line)) {
		rule_draw(&pen, INK_DIM, str_of(""));
		pen_wrap(
			&pen, INK_DIM,
			str_of("This socket does not exist at this time. ← steps back in history."),
			3);
		return;
	}
	focus_on(view, line.entry);
	draw_title(view, &pen, &line);
	view->marks.lines = pen_height(&pen);

	/* Once with an empty box, to learn how far it can scroll. */
	struct pen page = pen_box(&pen, 0, 0, pen_room(&pen), 0);
	bool tall = pen_height(&pen) >= 30;

	draw_page(view, &page, &line, tall);
	view->detail.top = MIN(view->detail.top, MAX(page.y - pen.bottom, 0));
	page = pen_box(&pen, 0, 0, pen_room(&pen), pen_height(&pen));
	page.y -= view->detail.top;
	draw_page(view, &page, &line, tall);
}
