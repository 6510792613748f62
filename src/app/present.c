#include "app/present.h"

#include "app/trace.h"
#include "default_fields.h"

static bool is_grouped(const struct options *options)
{
	return options->group_by || options->count;
}

static bool counts_all(const struct options *options)
{
	return options->count && !options->group_by;
}

static bool is_ss_table(const struct options *options)
{
	return options->format == FORMAT_TEXT && !options->columns && !is_grouped(options) &&
	       !options->trace;
}

static bool is_bare_count(const struct presentation *presentation)
{
	const struct options *options = presentation->options;

	return counts_all(options) && presentation->pace != PACE_SAMPLES &&
	       options->format != FORMAT_PROMETHEUS;
}

static void add_sort_keys(struct field_list *list, const struct order *order)
{
	for (size_t i = 0; i < order->count; i++)
		field_list_add(list, order->keys[i].id, false);
}

static int default_columns(const struct presentation *presentation, struct field_list *list,
			   struct error *err)
{
	const struct options *options = presentation->options;

	if (options->count)
		return 0;
	if (options->group_by || options->format == FORMAT_PROMETHEUS) {
		default_fields_of_group(list, options);
		return 0;
	}
	if (options->trace) {
		int result = field_list_parse(list, trace_default_columns(options), err);

		for (size_t i = 0; i < list->count; i++)
			list->items[i].named = false;
		return result;
	}
	if (presentation->pace == PACE_EVENTS)
		FIELD_LIST_ADD(list, F_time, F_event);
	default_fields_of_socket(list, options, &presentation->selection);
	return 0;
}

/* The chosen fields, between those that say when, where and what each row is. */
static void frame_columns(struct presentation *presentation, const struct field_list *chosen)
{
	const struct options *options = presentation->options;
	struct field_list *columns = &presentation->columns;
	bool grouped = is_grouped(options) || options->format == FORMAT_PROMETHEUS;

	if (presentation->pace == PACE_SAMPLES && options->format != FORMAT_PROMETHEUS &&
	    !field_list_has(chosen, F_time))
		FIELD_LIST_ADD(columns, F_time);
	if (options->all_netns && !grouped && !field_list_has(chosen, F_netns))
		FIELD_LIST_ADD(columns, F_netns);
	field_list_add_list(columns, &presentation->keys);
	if (grouped && !field_list_has(chosen, F_count))
		FIELD_LIST_ADD(columns, F_count);
	field_list_add_list(columns, chosen);
	if (options->changes && !grouped)
		FIELD_LIST_ADD(columns, F_event);
}

static int parse_columns(struct presentation *presentation, struct error *err)
{
	const struct options *options = presentation->options;
	struct field_list chosen = { 0 };
	int result = default_columns(presentation, &chosen, err);

	if (result)
		return result;
	if (!is_ss_table(options))
		add_sort_keys(&chosen, &presentation->order);
	if (options->columns && (result = field_list_parse(&chosen, options->columns, err)))
		return error_prefix(err, result, "--columns");
	if (counts_all(options))
		chosen.count = 0;
	frame_columns(presentation, &chosen);
	return 0;
}

static struct grouping grouping_of(const struct presentation *presentation)
{
	struct grouping grouping = {
		.keys = presentation->keys,
		.totals = presentation->columns,
		.order = presentation->order,
		.top = presentation->options->top,
	};

	/* Text needs it to know a group of listeners, whose queues are not in bytes. */
	FIELD_LIST_ADD(&grouping.totals, F_state);
	add_sort_keys(&grouping.totals, &grouping.order);
	order_add(&grouping.order, F_count, true);
	FIELD_LIST_FOR_EACH(key, &grouping.keys)
		order_add(&grouping.order, key->id, false);
	return grouping;
}

static struct exposition exposition_of(const struct presentation *presentation)
{
	const struct options *options = presentation->options;
	struct exposition exposition = {
		.count_only = counts_all(options),
		.by_netns = options->all_netns,
		.by_process = ss_options_needs(&options->show) & NEED_OWNERS,
	};
	struct grouping *groups = &exposition.groups;

	if (!options->group_by && !options->columns && !options->show.info && !options->show.memory)
		return exposition;
	*groups = grouping_of(presentation);
	if (options->all_netns && !options->group_by)
		FIELD_LIST_ADD(&groups->keys, F_netns);
	if (!options->group_by)
		FIELD_LIST_ADD(&groups->keys, F_proto, F_state);
	FIELD_LIST_FOR_EACH(column, &presentation->columns)
		if (prometheus_is_label(column->id))
			FIELD_LIST_ADD(&groups->keys, column->id);
	return exposition;
}

/* JSON lists every holder with -p, and with a group of fields that holds `process`. */
static bool lists_processes(const struct presentation *presentation)
{
	const struct options *options = presentation->options;

	if (is_grouped(options) ||
	    (options->format != FORMAT_JSON && options->format != FORMAT_JSONL))
		return false;
	FIELD_LIST_FOR_EACH(column, &presentation->columns)
		if (column->id == F_process && !column->named)
			return true;
	return ss_options_needs(&options->show) & NEED_OWNERS;
}

static uint32_t needs_of(const struct presentation *presentation)
{
	const struct options *options = presentation->options;
	const struct field_list *columns = &presentation->columns;
	uint32_t flagged = ss_options_needs(&options->show);
	uint32_t needs = field_list_needs(columns) | order_needs(&presentation->order);

	if (options->quiet)
		return options->changes ? needs : 0;
	if (is_ss_table(options))
		return flagged | order_needs(&presentation->order);
	if (options->format == FORMAT_PROMETHEUS) {
		struct exposition exposition = exposition_of(presentation);

		return prometheus_needs(&exposition);
	}
	if (lists_processes(presentation))
		needs |= NEED_OWNERS | (flagged & NEED_THREADS);
	if (options->show.resolve &&
	    (field_list_has(columns, F_src) || field_list_has(columns, F_dst)))
		needs |= NEED_HOSTNAMES;
	return needs;
}

int presentation_parse(struct presentation *presentation, const struct options *options,
		       const struct selection *selection, enum pace pace, struct error *err)
{
	bool metrics = options->format == FORMAT_PROMETHEUS;
	int result = 0;

	*presentation = (struct presentation){
		.options = options,
		.selection = *selection,
		.pace = pace,
		.at_end = pace == PACE_EVENTS && (options->sort || is_grouped(options) || metrics),
	};
	if (options->sort && (result = order_parse(&presentation->order, options->sort, err)))
		return error_prefix(err, result, "--sort");
	if (options->group_by &&
	    (result = field_list_parse(&presentation->keys, options->group_by, err)))
		return error_prefix(err, result, "--group-by");
	if (field_list_has(&presentation->keys, F_count))
		return error_invalid(err, "--group-by: count is the size of a group, not a key");
	if (metrics && (options->sort || options->top) && !options->group_by && !options->columns &&
	    !options->why)
		return error_usage(err, "with --format prometheus, --sort and --top choose among "
					"groups, so they need --group-by");
	result = parse_columns(presentation, err);
	presentation->needs = needs_of(presentation);
	return result;
}

static struct sink *ss_table_of(const struct presentation *presentation, struct console *console)
{
	const struct options *options = presentation->options;
	struct ss_table_setup setup = {
		.show = options->show,
		.screen = console->screen,
		.selection = presentation->selection,
		.with_time = presentation->pace == PACE_SAMPLES,
		.with_netns = options->all_netns,
		.with_event = options->changes,
		.header_needs_a_row = presentation->pace == PACE_EVENTS || options->changes,
	};

	return ss_table_new(&setup, &console->out);
}

static struct sink *format_of(const struct presentation *presentation, struct console *console)
{
	const struct options *options = presentation->options;
	struct layout layout = {
		.columns = presentation->columns,
		.screen = console->screen,
		.header = !options->show.no_header && !is_bare_count(presentation),
		.exact = options->show.numeric,
		.resolve = options->show.resolve,
		.oneline = options->show.oneline || !options->columns,
		.processes = lists_processes(presentation),
		.threads = options->show.threads,
		.sparse = options->changes ||
			  (presentation->pace == PACE_EVENTS && !presentation->at_end),
	};

	if (is_ss_table(options))
		return ss_table_of(presentation, console);
	if (options->format == FORMAT_TEXT || is_bare_count(presentation))
		return text_rows_new(&layout, &console->out);
	if (options->format == FORMAT_CSV || options->format == FORMAT_TSV)
		return csv_rows_new(&layout, format_separator(options->format), &console->out);
	return json_rows_new(&layout, options->format == FORMAT_JSON, &console->out);
}

struct sink *presentation_sink(struct presentation *presentation, struct console *console)
{
	const struct options *options = presentation->options;

	if (options->quiet)
		return quiet_new(&presentation->matched);
	if (options->format == FORMAT_PROMETHEUS) {
		struct exposition exposition = exposition_of(presentation);

		return prometheus_new(&exposition, &console->out);
	}

	struct sink *sink = format_of(presentation, console);

	if (is_grouped(options)) {
		struct grouping grouping = grouping_of(presentation);

		return group_new(&grouping, sink);
	}
	if (options->sort)
		return sort_new(&presentation->order, options->top, sink);
	if (options->top)
		return limit_new(options->top, presentation->pace == PACE_SAMPLES, sink);
	return sink;
}
