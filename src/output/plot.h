/* Pieces of a page: text that stays text, and plots in SVG. */
#pragma once

#include "field/field.h"
#include "track/curve.h"

/* For content and for quoted attributes. Very long text is cut. */
void html_put(struct buf *out, struct str text);

static inline void html_puts(struct buf *out, const char *text)
{
	html_put(out, str_of(text));
}

/* Wall-clock times; `to` is after `from`. */
struct time_axis {
	int64_t from, to;
};

/* Where a time lies, from 0 to 1. */
double time_axis_share(struct time_axis axis, int64_t time);

struct tick {
	double share;
	char label[FMT_MAX];
};

/* Round times of the local day. Returns how many, which is at most `most`. */
size_t time_axis_ticks(struct time_axis axis, struct tick *ticks, size_t most);

struct plot {
	const char *title;
	const char *unit;
	enum type type;
	struct plot_line {
		const char *name; /* NULL if there is no such line */
		int curve;
		bool is_limit; /* dashed, and no reason to draw a plot that has nothing else */
	} lines[2];
};

/* Shaded behind the lines. */
struct shade {
	struct time_axis when;
	enum severity severity;
};

/* What several plots share. */
struct plotting {
	const struct curve *curves;
	struct time_axis axis;
	const struct shade *shades;
	size_t shade_count;
};

enum plot_result {
	PLOT_DRAWN,
	PLOT_ALL_ZERO, /* nothing is put for these two */
	PLOT_UNKNOWN,
};

enum plot_result plot_put(struct buf *out, const struct plot *plot,
			  const struct plotting *plotting);
