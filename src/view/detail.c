/* One socket: in brief under a table, and in full on a page of its own. */
#include <ctype.h>

#include "state.h"

enum {
	PREVIEW_LEAST_WIDTH = 72, /* of a path that runs across */
	PLOT_LEAST_WIDTH = 24,
	PLOT_GAP = 2,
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

static void draw_summary(struct view *view, struct pen *pen, const struct line *line, int lines)
{
	const struct problem *problem = line->problem;
	struct buf *text = &view->scratch;

	text->len = 0;
	if (problem) {
		buf_putc(text, ' ');
		for (const char *at = severity_names[verdict_severity(problem->finding.verdict)];
		     *at; at++)
			buf_putc(text, (char)toupper(*at));
		buf_putc(text, ' ');
		put_problem_age(text, view, problem);
		buf_putc(text, ' ');
		pen_write(pen, problem_style(problem) | STYLE_REVERSE, buf_str(text));
		pen->x++;
		if (pen_room(pen) < 40)
			pen_newline(pen);
		pen_wrap(pen, INK_PLAIN, str_of(problem->finding.summary), lines);
	}
	if (problem || !line->entry)
		return;
	if (line->entry->sighting == SIGHTING_CLOSED) {
		put_final_totals(text, line->entry, INT_MAX);
	} else if (line->entry->row.sock.state == STATE_LISTEN && view->focus.plain.len) {
		buf_put_str(text, buf_str(&view->focus.plain));
	} else {
		value_put_text(text, TYPE_WORD, field_get(F_state, &line->entry->row), false);
		if (view->focus.plain.len)
			buf_puts(text, ": ");
		buf_put_str(text, buf_str(&view->focus.plain));
	}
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

struct plot {
	const char *title;
	const struct tracked *entry;
	enum measure measure;
	enum ink ink;
};

static void draw_plot(struct view *view, struct pen pen, int height, const struct plot *plot)
{
	const struct series *series = series_show(&scene_of(view)->series, plot->entry);
	const struct trend *trend = &series->trends[plot->measure];
	enum field_id field = measure_fields[plot->measure];
	double peak = trend_peak(trend, pen_room(&pen));
	enum type type =
		plot->entry->row.sock.state == STATE_LISTEN ? TYPE_NUMBER : fields[field]->type;
	struct buf *text = &view->scratch;
	struct pen axis = pen_box(&pen, 0, height - 1, pen_room(&pen), 1);

	text->len = 0;
	value_put_text(text, type, field_get(field, &plot->entry->row), false);
	pen_printf(&pen, INK_PLAIN, "%s ", plot->title);
	pen_write(&pen, STYLE_BOLD, buf_str(text));
	text->len = 0;
	buf_puts(text, "max ");
	value_put_text(text, type, value_of_amount(type, peak), false);
	if (peak > 0 && (int)text->len < pen_room(&pen))
		pen_fit(&pen, INK_DIM, buf_str(text), pen_room(&pen), FIT_RIGHT);
	pen_newline(&pen);
	pen_repeat(&axis, INK_DIM, L'·', pen_room(&axis));
	plot_draw(pen, height - 1, plot->ink, trend);
}

/* Along the data's way, at whichever end knows. Returns how many there are. */
static int choose_plots(const struct view *view, const struct tracked *entry, struct plot *plots)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);
	bool sends = view->focus.sends;
	const struct tracked *sender = sends || !peer ? entry : peer;
	const struct tracked *receiver = sends && peer ? peer : entry;
	int count = 0;

	if (entry->row.sock.state == STATE_TIME_WAIT)
		return 0;
	if (entry->row.sock.state == STATE_LISTEN) {
		plots[0] = (struct plot){ "waiting", entry, MEASURE_RECV_Q, INK_RECV };
		return 1;
	}
	plots[count++] = (struct plot){ sender == entry ? "Send-Q" : "peer Send-Q", sender,
					MEASURE_SEND_Q, INK_SEND };
	plots[count++] = (struct plot){ receiver == entry ? "Recv-Q" : "peer Recv-Q", receiver,
					MEASURE_RECV_Q, INK_RECV };
	if (!sock_has_part(&entry->row.sock, PART_TCP_INFO))
		return count;
	plots[count++] = (struct plot){ sends ? "rate out" : "rate in", entry,
					sends ? MEASURE_TX : MEASURE_RX, INK_GOOD };
	plots[count++] = (struct plot){ "rtt", sender, MEASURE_RTT, INK_ACCENT };
	plots[count++] = (struct plot){ "cwnd", sender, MEASURE_CWND, INK_ACCENT };
	plots[count++] = (struct plot){ sends ? "rate in" : "rate out", entry,
					sends ? MEASURE_RX : MEASURE_TX, INK_GOOD };
	return count;
}

/* In at most so many rows, each of which takes `height` lines and a blank one. */
static void draw_plots(struct view *view, struct pen *pen, const struct tracked *entry, int rows,
		       int height)
{
	struct plot plots[MEASURE_COUNT];
	int count = choose_plots(view, entry, plots);
	int room = pen_room(pen) + PLOT_GAP;
	int across = MAX(
		MIN(room / (PLOT_LEAST_WIDTH + PLOT_GAP), MIN(MAX(count, 2), rows > 1 ? 3 : 5)), 1);
	int width = MIN(room / across - PLOT_GAP, TREND_POINTS);

	for (int i = 0; i < MIN(count, rows * across); i++) {
		struct pen box = pen_box(pen, i % across * (width + PLOT_GAP), 0, width, height);

		draw_plot(view, box, height, &plots[i]);
		if (i % across == across - 1 || i == count - 1)
			pen->y += height + 1;
	}
}

/* The lines of each part of a preview, from the largest. */
static const struct preview_size {
	int height, summary, gap, plots, next;
} preview_sizes[] = {
	{ 16, 2, 1, 5, 2 },
	{ 11, 3, 0, 3, 1 },
	{ 7, 2, 0, 0, 1 },
};

/* At most half the room, unless the table leaves more. */
int preview_height(const struct pen *body, size_t table_lines)
{
	int room = pen_height(body);

	for (size_t i = 0; i < ARRAY_LEN(preview_sizes) && pen_room(body) >= PREVIEW_LEAST_WIDTH;
	     i++) {
		int height = preview_sizes[i].height;

		if (2 * height + 2 <= room || table_lines + 2 + (size_t)height <= (size_t)room)
			return height;
	}
	return 0;
}

void preview_draw(struct view *view, struct pen pen, const struct line *line)
{
	const struct preview_size *size = preview_sizes;
	const struct finding *finding = line->problem ? &line->problem->finding : NULL;

	while (size->height > pen_height(&pen) && size->plots)
		size++;

	int path_y = pen.y + 1 + size->summary + size->gap;

	if (line->entry)
		focus_on(view, line->entry);
	draw_title(view, &pen, line);
	draw_summary(view, &pen, line, size->summary + size->gap);
	pen.y = path_y;
	if (line->entry)
		path_draw(view, &pen, line);
	pen.y = path_y + 3 + size->gap;
	if (line->entry && size->plots)
		draw_plots(view, &pen, line->entry, 1, size->plots);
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
	draw_plots(view, pen, line->entry, MEASURE_COUNT, tall ? 6 : 4);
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
