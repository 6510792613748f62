/* The lines above every page. */
#include <ctype.h>

#include "base/escape.h"
#include "base/scale.h"
#include "state.h"

enum {
	METER_SPARK = 8
};

static void put_grouped(struct buf *out, uint32_t number)
{
	if (number < 1000) {
		buf_put_u64(out, number);
		return;
	}
	put_grouped(out, number / 1000);
	buf_putc(out, ',');
	BUF_FMT(out, fmt_padded, number % 1000, 3);
}

/* Writes the scratch text whole or not at all, and empties it. */
static bool flush(struct view *view, struct pen *pen, unsigned style, int gap)
{
	struct str text = buf_str(&view->scratch);
	bool fits = (int)text_width(text) + gap <= pen_room(pen);

	if (fits) {
		pen->x += gap;
		pen_write(pen, style, text);
	}
	view->scratch.len = 0;
	return fits;
}

/* From the right edge, which moves left. */
static void flush_right(struct view *view, struct pen *pen, unsigned style)
{
	int width = (int)text_width(buf_str(&view->scratch));
	struct pen right = *pen;

	right.x = MAX(pen->right - width, pen->x + 1);
	if (flush(view, &right, style, 0))
		pen->right -= width + 1;
}

static void draw_alarms(struct view *view, struct pen *pen)
{
	const struct scene *scene = scene_of(view);
	uint32_t counts[SEVERITY_STUCK + 1] = { 0 };
	bool hidden = false;

	for (size_t i = 0; i < scene->problems.len; i++) {
		const struct problem *problem = &scene->problems.items[i];

		if (!view->filter || problem_first_shown(view, problem))
			counts[verdict_severity(problem->finding.verdict)]++;
		else
			hidden |= verdict_severity(problem->finding.verdict) >= SEVERITY_SLOW;
	}
	view->problem_count =
		counts[SEVERITY_INFO] + counts[SEVERITY_SLOW] + counts[SEVERITY_STUCK];
	for (enum severity severity = SEVERITY_SLOW; severity <= SEVERITY_STUCK; severity++) {
		if (!counts[severity])
			continue;
		buf_printf(&view->scratch, " %u %s ", counts[severity], severity_names[severity]);
		flush_right(view, pen, severity_style(severity) | STYLE_REVERSE);
	}
	if (!counts[SEVERITY_SLOW] && !counts[SEVERITY_STUCK] && scene->tracker->sample > 1 &&
	    pen_room(pen) > 50) {
		buf_puts(&view->scratch, hidden ? "trouble hidden" : "no trouble");
		flush_right(view, pen, hidden ? INK_SLOW : INK_GOOD);
	}
}

static void draw_pace(struct view *view, struct pen *pen)
{
	const struct view_status *status = view->status;
	struct buf *text = &view->scratch;

	if (status->feed == FEED_FILE) {
		buf_printf(text, "replay x%g", status->speed);
		flush(view, pen, INK_ACCENT | STYLE_BOLD, 2);
	} else if (status->feed == FEED_STREAM) {
		buf_puts(text, status->ended ? "stream ended" : "stream");
		flush(view, pen, (status->ended ? INK_SLOW : INK_ACCENT) | STYLE_BOLD, 2);
	} else if (status->stretched) {
		buf_puts(text, "slowed to every ");
		scale_put_usec(text, (double)status->stretched);
		flush(view, pen, INK_SLOW, 2);
	} else {
		buf_puts(text, "every ");
		scale_put_usec(text, (double)status->interval);
		flush(view, pen, INK_DIM, 2);
	}
}

static void put_state_count(struct buf *out, const struct view *view, enum state state)
{
	put_grouped(out, view->states[state]);
	buf_putc(out, ' ');
	for (const char *name = state_names[state]; *name; name++)
		buf_putc(out, (char)tolower(*name));
}

/* ": 6 estab, 4 listen". Returns the rarest state that it put, or 0 if there is none. */
static enum state put_states(struct buf *out, const struct view *view, uint32_t left_out)
{
	static const enum state order[] = {
		STATE_ESTABLISHED, STATE_LISTEN,   STATE_TIME_WAIT,  STATE_CLOSE_WAIT,
		STATE_SYN_SENT,	   STATE_SYN_RECV, STATE_FIN_WAIT_1, STATE_FIN_WAIT_2,
		STATE_CLOSE,	   STATE_LAST_ACK, STATE_CLOSING,
	};
	enum state rarest = 0;

	for (size_t i = 0; i < ARRAY_LEN(order); i++) {
		if (!view->states[order[i]] || left_out & BIT(order[i]))
			continue;
		buf_puts(out, rarest ? ", " : ": ");
		put_state_count(out, view, order[i]);
		if (!rarest || view->states[order[i]] <= view->states[rarest])
			rarest = order[i];
	}
	if (rarest && left_out)
		buf_puts(out, ", …");
	return rarest;
}

/* Where not all states fit, the rarest give way. */
static void draw_census(struct view *view, struct pen *pen)
{
	struct buf *text = &view->scratch;
	uint32_t left_out = 0;

	put_grouped(text, view->shown);
	if (view->hidden) {
		buf_puts(text, " of ");
		put_grouped(text, view->shown + view->hidden);
	}
	buf_puts(text, view->shown + view->hidden == 1 ? " socket" : " sockets");
	if (!flush(view, pen, STYLE_BOLD, pen->x > pen->left ? 2 : 0))
		return;
	for (enum state rarest; (rarest = put_states(text, view, left_out));
	     left_out |= BIT(rarest))
		if (flush(view, pen, INK_PLAIN, 0))
			return;
}

static void draw_surroundings(struct view *view, struct pen *pen)
{
	const struct view_status *status = view->status;
	struct host *host = scene_of(view)->tracker->host;
	const char *node = host ? host_ask(host, FACT_NODENAME, 0, 0) : NULL;

	if (status->feed == FEED_FILE) {
		put_local_time(&view->scratch, scene_of(view)->time, "%a %Y-%m-%d");
		flush_right(view, pen, INK_PLAIN);
		pen->right--;
	} else if (status->last > status->first) {
		buf_puts(&view->scratch, "history ");
		put_duration(&view->scratch, status->last - status->first);
		flush_right(view, pen, INK_DIM);
		pen->right--;
	}
	if (node) {
		escape_text(&view->scratch, str_of(node), 0);
		flush_right(view, pen, status->feed == FEED_LIVE ? INK_DIM : STYLE_BOLD);
	}
}

static void draw_status(struct view *view, struct pen pen)
{
	const struct view_status *status = view->status;
	struct buf *text = &view->scratch;
	int64_t time = status->sought ? status->sought : scene_of(view)->time;

	if (time)
		clock_put_time_of_day(text, time, status->interval < USEC_PER_SEC);
	flush(view, &pen, STYLE_BOLD, 0);
	if (status->paused) {
		buf_puts(text, status->sought ? "SEEKING…" : " PAUSED ");
		flush(view, &pen, INK_SLOW | STYLE_REVERSE | STYLE_BOLD, 1);
	}
	if (status->recording) {
		buf_puts(text, "● REC");
		flush(view, &pen, INK_STUCK | STYLE_BOLD, 1);
	}
	if (view_is_seeking(view))
		return;
	draw_alarms(view, &pen);
	if (pen_room(&pen) > 30 || status->stretched || status->feed != FEED_LIVE)
		draw_pace(view, &pen);
	draw_census(view, &pen);
}

static void draw_meter(struct view *view, struct pen *pen, const struct meter *meter, bool spark)
{
	double rate = MAX(trend_at(&meter->trend, 0), 0);
	/* A tenth is all the precision that counting events over a few seconds gives. */
	double tenths = (double)value_of_amount(TYPE_NUMBER, rate * 10 + 0.5).u / 10;
	struct value value = value_of_amount(meter->type, tenths);
	enum ink ink = meter->trouble ? INK_SLOW : INK_ACCENT;
	struct buf *text = &view->scratch;
	/* Under --all-netns the rest of the screen covers more than a counter does. */
	const char *scope = meter->of_netns && view->setup.with_netns ? " (own netns)" : "";

	value_put_text(text, meter->type, value, false);

	/* Padded, so that what follows holds still. */
	int width = MAX((int)text->len, meter->type == TYPE_BYTE_RATE ? RATE_WIDTH : 6);

	if ((int)(strlen(meter->label) + strlen(scope)) + 1 + width +
		    (spark ? METER_SPARK + 1 : 0) <=
	    pen_room(pen)) {
		pen_printf(pen, meter->trouble ? INK_SLOW : INK_DIM, "%s%s ", meter->label, scope);
		pen_fit(pen, INK_PLAIN, buf_str(text), width, FIT_LEFT);
		if (spark)
			plot_draw(pen_box(pen, 1, 0, METER_SPARK, 1), 1, ink, &meter->trend);
		pen->x += spark ? METER_SPARK + 4 : 2;
	}
	text->len = 0;
}

/* Those that have moved lately, and trouble first. */
static void draw_meters(struct view *view, struct pen pen)
{
	const struct scene *scene = scene_of(view);
	bool spark = pen_room(&pen) >= 120;

	if (view->status->closes_shed)
		pen_puts(&pen, INK_SLOW, "closes uncounted  ");
	for (int trouble = 1; trouble >= 0; trouble--)
		for (size_t i = 0; i < scene->meter_count; i++)
			if (scene->meters[i].trouble == trouble &&
			    trend_peak(&scene->meters[i].trend, METER_SPARK) > 0)
				draw_meter(view, &pen, &scene->meters[i], spark);
	if (pen.x == pen.left && scene->tracker->sample > 1)
		pen_puts(&pen, INK_DIM, "no traffic");
	draw_surroundings(view, &pen);
}

static void put_narrowing(struct buf *out, struct view *view)
{
	const struct sheet *sheet = sheet_of(view);

	if (view->drill.from != PAGE_SOCKETS) {
		buf_puts(out, "of ");
		buf_put_str(out, buf_str(&view->drill.label));
	}
	if (view->filter_text.len) {
		buf_puts(out, out->len ? "  / " : "/ ");
		escape_text(out, buf_str(&view->filter_text), 0);
	}
	if (sheet->sort.len && sheet_sorted_slot(sheet) < 0)
		buf_printf(out, "%sby %s", out->len ? "  " : "", sheet->sort.items[0].column.title);
}

static void draw_tabs(struct view *view, struct pen pen)
{
	enum {
		TABS_WIDTH = 70,
		NARROWING_LEAST = 24
	};
	struct buf *text = &view->scratch;

	put_narrowing(text, view);

	int narrowing = (int)text_width(buf_str(text));
	bool named = pen_room(&pen) >= TABS_WIDTH + MIN(narrowing, NARROWING_LEAST);

	view->marks.tabs_y = pen.y;
	for (enum page_id page = 0; page < PAGE_COUNT; page++) {
		const char *name = pages[page]->name;
		bool alarmed = page == PAGE_PROBLEMS && view->problem_count;

		if (page == view->page) {
			pen_printf(&pen, INK_ACCENT | STYLE_REVERSE | STYLE_BOLD, " %d %s ",
				   page + 1, name);
		} else {
			pen_printf(&pen, INK_ACCENT, " %d ", page + 1);
			if (named)
				pen_printf(&pen, alarmed ? STYLE_BOLD : INK_PLAIN, "%s ", name);
		}
		view->marks.tab_ends[page] = pen.x;
	}
	pen.x++;
	pen_fit(&pen, INK_ACCENT | STYLE_BOLD, buf_str(text), pen_room(&pen), FIT_RIGHT);
	text->len = 0;
}

void header_draw(struct view *view, struct pen *pen)
{
	bool tall = pen_height(pen) >= 14;

	view->scratch.len = 0;
	draw_status(view, *pen);
	pen_newline(pen);
	if (tall) {
		draw_meters(view, *pen);
		pen_newline(pen);
	}
	draw_tabs(view, *pen);
	pen_newline(pen);
}
