/* Curves over time, in SVG. */
#pragma once

#include "field/field.h"
#include "time_axis.h"
#include "track/curve.h"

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

/* Plots that would show nothing but zero are only named. */
void plots_put(struct buf *out, const struct plot *plots, size_t count,
	       const struct plotting *plotting);
