/* --diff as JSON, CSV and TSV. */
#include "diff_values.h"
#include "output/csv.h"
#include "output/json.h"

struct datum {
	const char *name;
	enum type type;
	struct value value;
};

enum {
	DATUM_COUNT = 11
};

static void list_data(struct datum data[DATUM_COUNT], const struct difference *difference)
{
	const struct flow *flow = difference->flow;
	const struct measure_info *measure = &measures[difference->measure];
	const struct datum list[DATUM_COUNT] = {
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
		struct datum data[DATUM_COUNT];

		list_data(data, &comparison->differences[i]);
		buf_puts(out, i && !lines ? ",{" : "{");
		for (const struct datum *datum = data; datum < data + DATUM_COUNT; datum++)
			if (datum->value.present)
				json_put_member(out, datum->name, datum->type, datum->value);
		buf_puts(out, lines ? "}\n" : "}");
	}
	buf_puts(out, lines ? "" : "]}\n");
}

void diff_put_csv(struct buf *out, const struct comparison *comparison, char separator, bool header)
{
	const struct flow nobody = { .proto = "", .process = "", .netns = "", .service = "" };
	struct datum data[DATUM_COUNT];

	list_data(data, &(struct difference){ .flow = &nobody, .client = "" });
	for (size_t column = 0; column < DATUM_COUNT && header; column++)
		buf_printf(out, "%s%c", data[column].name,
			   column + 1 < DATUM_COUNT ? separator : '\n');
	for (size_t i = 0; i < comparison->count; i++) {
		list_data(data, &comparison->differences[i]);
		for (size_t column = 0; column < DATUM_COUNT; column++) {
			csv_put_value(out, data[column].type, data[column].value, separator);
			buf_putc(out, column + 1 < DATUM_COUNT ? separator : '\n');
		}
	}
}
