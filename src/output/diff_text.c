/* --diff as a table for reading. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/scale.h"
#include "diff_values.h"

enum column {
	COLUMN_PROCESS,
	COLUMN_FLOW,
	COLUMN_MEASURE,
	COLUMN_NORMAL,
	COLUMN_NOW,
	COLUMN_CHANGE,
	COLUMN_COUNT,
};

static void put_flow(struct buf *out, const struct difference *difference)
{
	static const char *const verbs[] = { " listens on ", " serves ", " to " };
	const struct flow *flow = difference->flow;

	buf_puts(out, flow->proto);
	buf_puts(out, *flow->service ? verbs[flow->role] : " unnamed");
	escape_text(out, str_of(flow->service), 0);
	if (*difference->client)
		buf_printf(out, " for %s", difference->client);
	if (*flow->netns) {
		buf_puts(out, " in ");
		escape_text(out, str_of(flow->netns), 0);
	}
}

static void put_change(struct buf *out, const struct difference *difference)
{
	double low = MIN(difference->normal, difference->now);
	double high = MAX(difference->normal, difference->now);

	buf_puts(out, change_of(difference));
	if (low > 0 && high / low < 1000) {
		buf_putc(out, ' ');
		BUF_FMT(out, fmt_fixed, high / low, high / low < 10);
		buf_putc(out, 'x');
	}
}

/* difference is NULL for the headings. A flow is named on its first line only. */
static void put_cell(struct buf *out, const struct difference *difference, bool continued,
		     enum column column, bool exact)
{
	static const char *const headings[] = { "Process", "Sockets", "Measure",
						"Normal",  "Now",     "Change" };

	if (!difference) {
		buf_puts(out, headings[column]);
		return;
	}

	const struct measure_info *measure = &measures[difference->measure];
	double number = column == COLUMN_NOW ? difference->now : difference->normal;

	/* More digits of a mean are noise. */
	if (measure->type == TYPE_REAL && !exact) {
		double parts = number < 1 ? 100 : number < 10 ? 10 : 1;

		number = (double)(uint64_t)(number * parts + 0.5) / parts;
	}
	if (column == COLUMN_PROCESS && !continued)
		value_put_text(out, TYPE_TEXT, unless_empty(difference->flow->process), exact);
	else if (column == COLUMN_FLOW && !continued)
		put_flow(out, difference);
	else if (column == COLUMN_MEASURE)
		buf_puts(out, measure->name);
	else if (column == COLUMN_NORMAL || column == COLUMN_NOW)
		value_put_text(out, measure->type, measured(difference, number), exact);
	else if (column == COLUMN_CHANGE)
		put_change(out, difference);
}

/* Row 0 is the headings. With a NULL `out` it only widens the columns. */
static void lay_row(struct buf *out, const struct comparison *comparison, size_t row,
		    size_t widths[COLUMN_COUNT], bool exact)
{
	const struct difference *difference = row ? &comparison->differences[row - 1] : NULL;
	bool continued = row > 1 && difference[-1].flow == difference->flow;
	AUTO_BUF cell = { 0 };

	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		bool right = column == COLUMN_NORMAL || column == COLUMN_NOW;

		cell.len = 0;
		put_cell(&cell, difference, continued, column, exact);

		size_t width = text_width(buf_str(&cell));

		widths[column] = MAX(widths[column], width);
		if (!out)
			continue;
		buf_fill(out, ' ', right ? widths[column] - width : 0);
		buf_put_str(out, buf_str(&cell));
		if (column != COLUMN_CHANGE)
			buf_fill(out, ' ', 2 + (right ? 0 : widths[column] - width));
	}
}

static void put_occasion(struct buf *out, const char *label, const struct occasion *occasion)
{
	buf_puts(out, label);
	value_put_text(out, TYPE_TEXT, unless_empty(occasion->node), false);
	buf_puts(out, ", ");
	clock_put_date_and_time(out, occasion->first.wall);
	buf_printf(out, ", %" PRIu64 " sample%s", occasion->samples,
		   occasion->samples == 1 ? "" : "s over ");
	if (occasion->samples != 1)
		scale_put_usec(out, (double)occasion_length(occasion));
	buf_putc(out, '\n');
}

void diff_put_text(struct buf *out, const struct comparison *comparison,
		   const struct ss_options *show, struct screen screen)
{
	size_t widths[COLUMN_COUNT] = { 0 };

	if (!show->no_header) {
		put_occasion(out, "Normal: ", comparison->normal);
		put_occasion(out, "Now:    ", comparison->now);
		buf_puts(out, comparison->count ? "\n" : "\nNothing has changed by much.\n");
	}
	for (size_t row = show->no_header; row <= comparison->count; row++)
		lay_row(NULL, comparison, row, widths, show->numeric);
	for (size_t row = show->no_header; row <= comparison->count && comparison->count; row++) {
		buf_puts(out, !row && screen.color ? "\033[1m" : "");
		lay_row(out, comparison, row, widths, show->numeric);
		buf_puts(out, !row && screen.color ? "\033[0m\n" : "\n");
	}
	if (comparison->left_out && !show->no_header)
		buf_printf(out, "and %zu smaller; --top shows more\n", comparison->left_out);
}
