/* Findings for programs: JSON, CSV, TSV and Prometheus. */
#include "output/csv.h"
#include "output/findings.h"
#include "output/json.h"
#include "output/metric.h"

/* What JSON and CSV share. The first three belong to an event. */
enum key {
	KEY_TIME,
	KEY_EVENT,
	KEY_MESSAGE,
	KEY_VERDICT,
	KEY_SEVERITY,
	KEY_CERTAIN,
	KEY_ID,
	KEY_SINCE,
	KEY_UNTIL,
	KEY_ENDED,
	KEY_COUNT,
	KEY_PROCESS,
	KEY_SUBJECT,
	KEY_SUMMARY,
	KEY_NEXT,
	KEY_COMMAND,
	KEYS,
};

static const struct {
	const char *name;
	enum type type;
} keys[KEYS] = {
	[KEY_TIME] = { "time", TYPE_TIME },
	[KEY_EVENT] = { "event", TYPE_WORD },
	[KEY_MESSAGE] = { "message", TYPE_TEXT },
	[KEY_VERDICT] = { "verdict", TYPE_WORD },
	[KEY_SEVERITY] = { "severity", TYPE_WORD },
	[KEY_CERTAIN] = { "certain", TYPE_BOOL },
	[KEY_ID] = { "id", TYPE_ID },
	[KEY_SINCE] = { "since", TYPE_TIME },
	[KEY_UNTIL] = { "until", TYPE_TIME },
	[KEY_ENDED] = { "ended", TYPE_BOOL },
	[KEY_COUNT] = { "count", TYPE_NUMBER },
	[KEY_PROCESS] = { "process", TYPE_TEXT },
	[KEY_SUBJECT] = { "subject", TYPE_TEXT },
	[KEY_SUMMARY] = { "summary", TYPE_TEXT },
	[KEY_NEXT] = { "next", TYPE_TEXT },
	[KEY_COMMAND] = { "command", TYPE_TEXT },
};

static struct value unless_empty(const char *text)
{
	return *text ? value_of_text(text) : VALUE_ABSENT;
}

/* `next` receives the text of that key, which is whole without the command beside it. */
static void read_values(struct value values[KEYS], struct buf *next,
			const struct told_finding *told)
{
	const struct finding *finding = told->finding;
	const struct finding_event *event = told->event;

	buf_printf(next, "%s%s%s", finding->next, *finding->command ? " Run: " : "",
		   finding->command);
	if (event) {
		values[KEY_TIME] = value_of_u64((uint64_t)event->time);
		values[KEY_EVENT] = value_of_text(event->turn == TURN_BEGAN ? "began" : "ended");
		values[KEY_MESSAGE] = value_of_text(event->text);
	}
	values[KEY_VERDICT] = value_of_text(verdict_names[finding->verdict]);
	values[KEY_SEVERITY] = value_of_text(severity_names[verdict_severity(finding->verdict)]);
	values[KEY_CERTAIN] = value_of_u64(finding->certain);
	values[KEY_ID] = value_of_u64(finding->id);
	values[KEY_SINCE] = value_of_u64((uint64_t)MAX(finding->since, 0));
	values[KEY_UNTIL] = value_of_u64((uint64_t)finding->until);
	values[KEY_ENDED] = value_of_u64(!told->present);
	values[KEY_COUNT] = value_of_u64(finding->count);
	values[KEY_PROCESS] = unless_empty(finding->process);
	values[KEY_SUBJECT] = value_of_text(finding->subject);
	values[KEY_SUMMARY] = value_of_text(finding->summary);
	values[KEY_NEXT] = value_of_text(buf_cstr(next));
	values[KEY_COMMAND] = unless_empty(finding->command);
}

static void put_json_counters(struct buf *out, const struct told_finding *told)
{
	json_put_key(out, "counters");
	buf_putc(out, '{');
	for (size_t i = 0; told->present && i < told->present->counter_count; i++) {
		const struct counter_rate *counter = &told->present->counters[i];

		if (counter->netns == told->finding->netns)
			json_put_member(out, counter->name, TYPE_EVENT_RATE,
					value_of_real(counter->rate));
	}
	buf_putc(out, '}');
}

static void put_json_members(struct buf *out, const struct finding *finding)
{
	struct field_list shown = { 0 };

	for (size_t i = 0; i < member_field_count; i++)
		field_list_add(&shown, member_fields[i], false);
	json_put_key(out, "sockets");
	buf_putc(out, '[');
	for (size_t i = 0; i < MIN(finding->member_count, MEMBERS_SHOWN); i++) {
		json_separate(out);
		buf_putc(out, '{');
		json_put_fields(out, finding->members[i].row, &shown);
		json_put_member(out, "at_fault", TYPE_BOOL,
				value_of_u64(finding->members[i].at_fault));
		buf_putc(out, '}');
	}
	buf_putc(out, ']');
}

void findings_put_json(struct buf *out, const struct told_finding *told)
{
	const struct finding *finding = told->finding;
	struct value values[KEYS] = { 0 };
	AUTO_BUF next = { 0 };

	read_values(values, &next, told);
	buf_putc(out, '{');
	for (size_t i = 0; i < KEYS; i++)
		if (values[i].present)
			json_put_member(out, keys[i].name, keys[i].type, values[i]);
	json_put_key(out, "evidence");
	buf_putc(out, '{');
	for (size_t i = 0; i < finding->evidence_count; i++)
		json_put_member(out, finding->evidence[i].name, finding->evidence[i].type,
				finding->evidence[i].value);
	buf_putc(out, '}');
	put_json_counters(out, told);
	put_json_members(out, finding);
	buf_putc(out, '}');
}

void findings_put_csv_header(struct buf *out, bool events, char separator)
{
	for (size_t i = events ? 0 : KEY_VERDICT; i < KEYS; i++)
		buf_printf(out, "%s%c", keys[i].name, separator);
	buf_puts(out, "evidence\n");
}

void findings_put_csv(struct buf *out, const struct told_finding *told, char separator)
{
	struct value values[KEYS] = { 0 };
	AUTO_BUF next = { 0 };
	AUTO_BUF evidence = { 0 };

	read_values(values, &next, told);
	for (size_t i = told->event ? 0 : KEY_VERDICT; i < KEYS; i++) {
		csv_put_value(out, keys[i].type, values[i], separator);
		buf_putc(out, separator);
	}
	finding_put_evidence(&evidence, told->finding, true);
	csv_put_text(out, str_of(buf_cstr(&evidence)), separator);
	buf_putc(out, '\n');
}

static void put_series(struct buf *out, const char *name, const char *help, enum type type,
		       const uint64_t *by_verdict)
{
	metric_put_family(out, name, "gauge", help);
	for (enum verdict verdict = VERDICT_UNJUDGED + 1; verdict < VERDICT_OK; verdict++) {
		buf_puts(out, name);
		metric_put_label(out, "verdict", TYPE_WORD, value_of_text(verdict_names[verdict]));
		metric_put_label(out, "severity", TYPE_WORD,
				 value_of_text(severity_names[verdict_severity(verdict)]));
		metric_put_value(out, type, value_of_u64(by_verdict[verdict]));
	}
}

void findings_put_metrics(struct buf *out, const struct told_finding *told, size_t count)
{
	uint64_t findings[VERDICT_COUNT] = { 0 }, sockets[VERDICT_COUNT] = { 0 };
	uint64_t longest[VERDICT_COUNT] = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct finding *finding = told[i].finding;
		enum verdict verdict = finding->verdict;

		findings[verdict]++;
		sockets[verdict] += finding->count;
		longest[verdict] =
			MAX(longest[verdict], (uint64_t)(finding->until - finding->since));
	}
	put_series(out, "sockq_findings", "Causes of trouble with this verdict.", TYPE_NUMBER,
		   findings);
	put_series(out, "sockq_finding_connections", "Connections that they affect.", TYPE_NUMBER,
		   sockets);
	put_series(out, "sockq_finding_duration_seconds", "How long the oldest has lasted.",
		   TYPE_USEC, longest);
}
