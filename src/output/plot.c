#include "plot.h"

#include "base/scale.h"
#include "html.h"

enum {
	/* The drawing, in tenths of a pixel so that coordinates are whole numbers */
	WIDTH = 3400,
	HEIGHT = 1560,
	LEFT = 600,
	RIGHT = 3200,
	TOP = 80,
	BOTTOM = 1300,
	TIME_TICKS = 4,
	VALUE_STEPS = 4,
};

/* A step that reads as a round number once it is scaled. */
static double value_step(enum type type, double highest)
{
	double per_unit = type == TYPE_BYTE_RATE ? 8 : 1;
	double least = highest * per_unit / VALUE_STEPS;
	double step = 1;

	for (int i = 0; step < least; i++)
		step *= type != TYPE_BYTES && i % 3 == 1 ? 2.5 : 2;
	return step / per_unit;
}

static void put_amount(struct buf *out, enum type type, double amount)
{
	if (amount <= 0)
		buf_putc(out, '0');
	else if (type == TYPE_BYTES && amount >= 1024 && amount < 1024 * 1024)
		buf_printf(out, "%gKiB", amount / 1024);
	else if (type == TYPE_BYTES)
		scale_put_bytes(out, amount);
	else if (type == TYPE_BYTE_RATE)
		scale_put_bit_rate(out, amount);
	else if (type == TYPE_USEC)
		scale_put_usec(out, amount);
	else
		scale_put_number(out, amount);
}

struct canvas {
	struct buf *out;
	struct time_axis axis;
	double top;
	int x, y; /* the pen */
};

static int x_of(double share)
{
	return LEFT + (int)(share * (RIGHT - LEFT) + 0.5);
}

static int y_of(const struct canvas *canvas, double value)
{
	return BOTTOM - (int)(MIN(MAX(value / canvas->top, 0), 1) * (BOTTOM - TOP) + 0.5);
}

static void draw_to(struct canvas *canvas, const struct curve *curve, size_t bucket, double value)
{
	int x = x_of(time_axis_share(canvas->axis, curve_time(curve, bucket)));
	int y = y_of(canvas, value);

	/* The first point is drawn to as well, so that a lone one shows as a dot. */
	if (!canvas->x)
		buf_printf(canvas->out, "M%d %dl0 0", x, y);
	else
		buf_printf(canvas->out, " %d%s%d", x - canvas->x, y < canvas->y ? "" : " ",
			   y - canvas->y);
	canvas->x = x;
	canvas->y = y;
}

static void begin_path(struct canvas *canvas, const char *kind, size_t line)
{
	buf_printf(canvas->out, "<path class=\"%s c%zu\" d=\"", kind, line);
	canvas->x = 0;
}

/* Where a bucket holds several values, their range lies behind the line of their means. */
static void put_line(struct canvas *canvas, const struct curve *curve, size_t line, bool dashed)
{
	const struct bucket *buckets = curve->buckets;
	bool spread = false;

	for (size_t i = 0; i < curve->used; i++)
		spread |= buckets[i].count && buckets[i].low < buckets[i].high;
	if (spread && !dashed) {
		begin_path(canvas, "range", line);
		for (size_t i = 0; i < curve->used; i++)
			if (buckets[i].count)
				draw_to(canvas, curve, i, buckets[i].high);
		for (size_t i = curve->used; i--;)
			if (buckets[i].count)
				draw_to(canvas, curve, i, buckets[i].low);
		buf_puts(canvas->out, "\"/>");
	}
	begin_path(canvas, dashed ? "line dashed" : "line", line);
	for (size_t i = 0; i < curve->used; i++)
		if (buckets[i].count)
			draw_to(canvas, curve, i, buckets[i].mean);
	buf_puts(canvas->out, "\"/>");
}

static void put_axes(struct canvas *canvas, enum type type, double highest)
{
	struct buf *out = canvas->out;
	double step = value_step(type, highest);
	int steps = 1;
	struct tick ticks[TIME_TICKS];

	while (steps * step < highest)
		steps++;
	canvas->top = steps * step;
	for (int i = 0; i <= steps; i++) {
		int y = y_of(canvas, i * step);

		buf_printf(out, "<path class=\"%s\" d=\"M%d %dH%d\"/>", i ? "grid" : "axis", LEFT,
			   y, RIGHT);
		buf_printf(out, "<text class=\"y\" x=\"%d\" y=\"%d\">", LEFT - 60, y + 35);
		put_amount(out, type, i * step);
		buf_puts(out, "</text>");
	}
	for (size_t i = 0, count = time_axis_ticks(canvas->axis, ticks, TIME_TICKS); i < count; i++)
		buf_printf(out,
			   "<path class=\"axis\" d=\"M%1$d %2$dv45\"/>"
			   "<text class=\"x\" x=\"%1$d\" y=\"%3$d\">%4$s</text>",
			   x_of(ticks[i].share), BOTTOM, BOTTOM + 175, ticks[i].label);
}

static double highest_of(const struct curve *curve)
{
	double highest = 0;

	for (size_t i = 0; i < curve->used; i++)
		if (curve->buckets[i].count)
			highest = MAX(highest, curve->buckets[i].high);
	return highest;
}

static void put_shades(const struct canvas *canvas, const struct shade *shades, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		int from = x_of(time_axis_share(canvas->axis, shades[i].when.from));
		int to = x_of(time_axis_share(canvas->axis, shades[i].when.to));

		buf_printf(canvas->out, "<path class=\"shade %s\" d=\"M%d %dH%dV%dH%dz\"/>",
			   severity_names[shades[i].severity], from, TOP, MAX(to, from + 10),
			   BOTTOM, from);
	}
}

enum plot_result {
	PLOT_DRAWN,
	PLOT_ALL_ZERO, /* nothing is put for these two */
	PLOT_UNKNOWN,
};

static enum plot_result put_plot(struct buf *out, const struct plot *plot,
				 const struct plotting *plotting)
{
	const struct curve *curves = plotting->curves;
	struct canvas canvas = { .out = out, .axis = plotting->axis };
	const struct curve *drawn[ARRAY_LEN(plot->lines)] = { NULL };
	double highest = 0;

	for (size_t i = 0; i < ARRAY_LEN(drawn); i++) {
		const struct plot_line *line = &plot->lines[i];

		if (!line->name || !curves[line->curve].width || (line->is_limit && !drawn[0]))
			continue;
		drawn[i] = &curves[line->curve];
		highest = MAX(highest, highest_of(drawn[i]));
	}
	if (highest <= 0)
		return drawn[0] || drawn[1] ? PLOT_ALL_ZERO : PLOT_UNKNOWN;
	buf_printf(out, "<figure><figcaption><b>%s</b> <small>%s</small><span class=\"legend\">",
		   plot->title, plot->unit);
	for (size_t i = 0; i < ARRAY_LEN(drawn); i++)
		if (drawn[i] && plot->lines[1].name)
			buf_printf(out, "<i class=\"c%zu%s\"></i>%s", i,
				   plot->lines[i].is_limit ? " dashed" : "", plot->lines[i].name);
	buf_printf(out,
		   "</span></figcaption><svg viewBox=\"0 0 %d %d\" role=\"img\" "
		   "aria-label=\"%s over time\">",
		   WIDTH, HEIGHT, plot->title);
	put_shades(&canvas, plotting->shades, plotting->shade_count);
	put_axes(&canvas, plot->type, highest);
	for (size_t i = ARRAY_LEN(drawn); i--;)
		if (drawn[i])
			put_line(&canvas, drawn[i], i, plot->lines[i].is_limit);
	buf_puts(out, "</svg></figure>\n");
	return PLOT_DRAWN;
}

void plots_put(struct buf *out, const struct plot *plots, size_t count,
	       const struct plotting *plotting)
{
	AUTO_BUF flat = { 0 };

	buf_puts(out, "<div class=\"plots\">");
	for (size_t i = 0; i < count; i++)
		if (put_plot(out, &plots[i], plotting) == PLOT_ALL_ZERO)
			buf_printf(&flat, "%s%s", flat.len ? ", " : "", plots[i].title);
	buf_puts(out, "</div>");
	html_put_between(out, "<p class=\"soft\">Zero throughout: ", buf_str(&flat), "</p>");
}
