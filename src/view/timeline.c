/* The line under a paused or replayed page: where it is in time, and when there was trouble. */
#include "state.h"

/* The worst that held between two times. *next is the first shift not yet passed. */
static enum severity worst_until(const struct journal *journal, size_t *next, int64_t to)
{
	const struct shift *shifts = journal->shifts.items;
	enum severity worst = *next ? shifts[*next - 1].severity : SEVERITY_NONE;

	for (; *next < journal->shifts.len && shifts[*next].time <= to; ++*next)
		worst = MAX(worst, shifts[*next].severity);
	return worst;
}

static void draw_track(struct view *view, struct pen *pen, int width)
{
	static const uint32_t marks[] = { L'━', L'━', L'!', L'█' };
	const struct view_status *status = view->status;
	double step = (double)MAX(status->last - status->first, 1) / (width - 1);
	double at = (double)(scene_of(view)->time - status->first) / step + 0.5;
	int here = (int)MIN(MAX(at, 0), width - 1);
	size_t next = 0;

	worst_until(status->journal, &next, status->first);
	for (int x = 0; x < width; x++) {
		int64_t time = status->first + (int64_t)(step * x);
		enum severity worst =
			worst_until(status->journal, &next, time + (int64_t)(step / 2));

		if (x == here)
			pen_repeat(pen, INK_ACCENT | STYLE_BOLD, L'●', 1);
		else if (time > status->scanned)
			pen_repeat(pen, INK_DIM, L'·', 1);
		else
			pen_repeat(pen, worst < SEVERITY_SLOW ? INK_DIM : severity_style(worst),
				   marks[worst], 1);
	}
}

void timeline_draw(struct view *view, struct pen pen)
{
	const struct view_status *status = view->status;
	struct buf *text = &view->scratch;

	text->len = 0;
	clock_put_time_of_day(text, status->first, 0);
	pen_write(&pen, INK_DIM, buf_str(text));
	text->len = 0;
	clock_put_time_of_day(text, status->last, 0);

	struct pen end = pen;

	pen_fit(&end, INK_DIM, buf_str(text), pen_room(&end), FIT_RIGHT);
	pen.right -= (int)text->len + 1;
	pen.x++;
	if (pen_room(&pen) < 2)
		return;
	view->marks.timeline_y = pen.y;
	view->marks.timeline_x = pen.x;
	view->marks.timeline_width = pen_room(&pen);
	draw_track(view, &pen, pen_room(&pen));
}
