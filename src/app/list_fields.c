/* --list-fields */
#include "app/modes.h"
#include "output/csv.h"
#include "output/json.h"
#include "output/metric.h"

enum aspect {
	ASPECT_NAME,
	ASPECT_UNIT,
	ASPECT_HELP,
	ASPECT_GROUP,
	ASPECT_TYPE,
	ASPECT_SUMMARY,
	ASPECT_COUNT,
};

static const char *const headings[ASPECT_COUNT] = {
	"name", "unit", "help", "group", "type", "summary",
};

static const char *type_name(enum type type)
{
	if (type == TYPE_BOOL)
		return "boolean";
	if (type == TYPE_TIME)
		return "time";
	if (type == TYPE_WORD)
		return "word";
	if (type == TYPE_ADDRESS)
		return "address";
	return type_is_text(type) ? "text" : type_is_real(type) ? "number" : "integer";
}

static void describe(enum field_id id, const char *aspects[ASPECT_COUNT])
{
	static const char *const summaries[] = {
		[SUMMARY_SUM] = "sum",
		[SUMMARY_MAX] = "max",
		[SUMMARY_SAME] = "same",
	};
	const struct field *field = fields[id];

	aspects[ASPECT_NAME] = field->name;
	aspects[ASPECT_UNIT] = type_unit(field->type);
	aspects[ASPECT_HELP] = field->help;
	aspects[ASPECT_GROUP] = field_group_names[field->group];
	aspects[ASPECT_TYPE] = type_name(field->type);
	aspects[ASPECT_SUMMARY] = summaries[field_summary(id)];
}

static void put_text(struct buf *out, const char *const *aspects)
{
	buf_printf(out, "%-27s %-12s %s\n", aspects[ASPECT_NAME],
		   *aspects[ASPECT_UNIT] ? aspects[ASPECT_UNIT] : "-", aspects[ASPECT_HELP]);
}

static void put_cells(struct buf *out, const char *const *aspects, char separator)
{
	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
		csv_put_text(out, str_of(aspects[aspect]), separator);
		buf_putc(out, aspect + 1 < ASPECT_COUNT ? separator : '\n');
	}
}

static void put_object(struct buf *out, const char *const *aspects)
{
	buf_putc(out, '{');
	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
		json_put_member(out, headings[aspect], TYPE_WORD, value_of_text(aspects[aspect]));
	buf_putc(out, '}');
}

static const char metric[] = "sockq_field_info";

static void put_sample(struct buf *out, const char *const *aspects)
{
	buf_puts(out, metric);
	for (enum aspect aspect = 0; aspect < ASPECT_COUNT; aspect++)
		metric_put_label(out, headings[aspect], TYPE_WORD, value_of_text(aspects[aspect]));
	metric_put_value(out, TYPE_NUMBER, value_of_u64(1));
}

static void put_record(struct buf *out, enum format format, const char *const *aspects)
{
	switch (format) {
	case FORMAT_CSV:
	case FORMAT_TSV:
		put_cells(out, aspects, format_separator(format));
		break;
	case FORMAT_JSON:
		json_separate(out);
		put_object(out, aspects);
		break;
	case FORMAT_JSONL:
		put_object(out, aspects);
		buf_putc(out, '\n');
		break;
	case FORMAT_PROMETHEUS:
		put_sample(out, aspects);
		break;
	default:
		put_text(out, aspects);
	}
}

int list_fields(const struct options *options, struct console *console, struct error *err)
{
	struct buf *out = &console->out.buf;
	enum format format = options->format;

	if (format == FORMAT_JSON)
		buf_putc(out, '[');
	else if (format == FORMAT_PROMETHEUS)
		metric_put_family(out, metric, "gauge", "A field that sockq knows");
	else if (format != FORMAT_JSONL && !options->show.no_header)
		put_record(out, format, headings);
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		const char *aspects[ASPECT_COUNT];

		describe(id, aspects);
		put_record(out, format, aspects);
	}
	if (format == FORMAT_JSON)
		buf_puts(out, "]\n");
	return 0;
}
