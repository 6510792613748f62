#include "output/diff.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/scale.h"
#include "output/csv.h"
#include "output/json.h"

static const char *change_of(const struct difference *difference)
{
	if (difference->measure == MEASURE_LISTENERS && difference->now * difference->normal == 0)
		return difference->now > 0 ? "came" : "went";
	return difference->now > difference->normal ? "rose" : "fell";
}

static struct value measured(const struct difference *difference, double number)
{
	if (type_is_real(measures[difference->measure].type))
		return value_of_real(number);
	return value_of_u64((uint64_t)MIN(number + 0.5, (double)INT64_MAX));
}

static struct value unless_empty(const char *text)
{
	return value_of_text(*text ? text : NULL);
}

struct datum {
	const char *name;
	enum type type;
	struct value value;
};

enum {
	DATA = 11
};

static void list_data(struct datum data[DATA], const struct difference *difference)
{
	const struct flow *flow = difference->flow;
	const struct measure_info *measure = &measures[difference->measure];
	const struct datum list[DATA] = {
		{ "process", TYPE_TEXT, unless_empty(flow->process) },
		{ "netns", TYPE_TEXT, unless_empty(flow->netns) },
		{ "proto", TYPE_WORD, unless_empty(flow->proto) },
		{ "role", TYPE_WORD, value_of_text(role_names[flow->role]) },
		{ "service", TYPE_TEXT, unless_empty(flow->service) },
		{ "client", TYPE_TEXT, unless_empty(difference->client) },
		{ "measure", TYPE_WORD, value_of_text(measure->name) },
		{ "change", TYPE_WORD, value_of_text(change_of(difference)) },
		{ "normal", measure->type, measured(difference, difference->normal) },
		{ "now", measure->type, measured(difference, difference->now) },
		{ "score", TYPE_REAL, value_of_real(difference->score) },
	};

	memcpy(data, list, sizeof(list));
}

static void put_json_occasion(struct buf *out, const char *key, const struct occasion *occasion)
{
	json_put_key(out, key);
	buf_putc(out, '{');
	json_put_member(out, "host", TYPE_TEXT, unless_empty(occasion->node));
	json_put_member(out, "kernel", TYPE_TEXT, unless_empty(occasion->kernel));
	json_put_member(out, "from", TYPE_TIME, value_of_u64((uint64_t)occasion->first.wall));
	json_put_member(out, "to", TYPE_TIME, value_of_u64((uint64_t)occasion->last.wall));
	json_put_member(out, "samples", TYPE_NUMBER, value_of_u64(occasion->samples));
	buf_putc(out, '}');
}

void diff_put_json(struct buf *out, const struct comparison *comparison, bool lines)
{
	if (!lines) {
		buf_putc(out, '{');
		put_json_occasion(out, "normal", comparison->normal);
		put_json_occasion(out, "now", comparison->now);
		json_put_key(out, "changes");
		buf_putc(out, '[');
	}
	for (size_t i = 0; i < comparison->count; i++) {
		struct datum data[DATA];

		list_data(data, &comparison->differences[i]);
		buf_puts(out, i && !lines ? ",{" : "{");
		for (const struct datum *datum = data; datum < data + DATA; datum++)
			if (datum->value.present)
				json_put_member(out, datum->name, datum->type, datum->value);
		buf_puts(out, lines ? "}\n" : "}");
	}
	buf_puts(out, lines ? "" : "]}\n");
}

void diff_put_csv(struct buf *out, const struct comparison *comparison, char separator, bool header)
{
	const struct flow nobody = { .proto = "", .process = "", .netns = "", .service = "" };
	struct datum data[DATA];

	list_data(data, &(struct difference){ .flow = &nobody, .client = "" });
	for (size_t column = 0; column < DATA && header; column++)
		buf_printf(out, "%s%c", data[column].name, column + 1 < DATA ? separator : '\n');
	for (size_t i = 0; i < comparison->count; i++) {
		list_data(data, &comparison->differences[i]);
		for (size_t column = 0; column < DATA; column++) {
			csv_put_value(out, data[column].type, data[column].value, separator);
			buf_putc(out, column + 1 < DATA ? separator : '\n');
		}
	}
}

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
