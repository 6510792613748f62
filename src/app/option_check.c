/* Which options go together. One that would be silently ignored is refused. */
#include "option_table.h"

enum choice {
	KILL,
	DUMP,
	SUMMARY,
	EVENTS,
	TRACE,
	WAIT,
	WAIT_GONE,
	WHY,
	RECORD,
	REPLAY,
	DIFF,
	REPORT,
	WATCH,
	CHANGES,
	SAMPLES,
	DURATION,
	COUNT,
	QUIET,
	TOP,
	SORT,
	GROUP_BY,
	COLUMNS,
	FORMAT,
	NETNS,
	ALL_NETNS,
	AT,
	MAX_SIZE,
	DRY_RUN,
	FORCE,
	BPF_MAPS,
	BPF_MAP_ID,
	CHOICE_COUNT,
};

_Static_assert(CHOICE_COUNT <= 32, "a set of choices is a uint32_t");

#define REPEATING (BIT(WATCH) | BIT(CHANGES) | BIT(SAMPLES) | BIT(DURATION))
#define INQUIRIES (BIT(WHY) | BIT(RECORD) | BIT(DIFF) | BIT(REPORT))
#define STREAMS (BIT(EVENTS) | BIT(TRACE))
#define WAITS (BIT(WAIT) | BIT(WAIT_GONE))
#define REDUCING (BIT(COUNT) | BIT(QUIET) | BIT(TOP) | BIT(GROUP_BY))
#define SHAPING (REDUCING | BIT(SORT) | BIT(COLUMNS))
#define ONE_TABLE_FORMATS (BIT(FORMAT_JSON) | BIT(FORMAT_CSV) | BIT(FORMAT_TSV))
#define DIFF_FORMATS (ONE_TABLE_FORMATS | BIT(FORMAT_TEXT) | BIT(FORMAT_JSONL))
#define COMMON_FORMATS (DIFF_FORMATS | BIT(FORMAT_PROMETHEUS))

static const struct rule {
	const char *name;
	uint32_t excludes;
	uint32_t needs_one_of;
} rules[CHOICE_COUNT] = {
	[KILL] = { "-K", REPEATING | INQUIRIES | STREAMS | WAITS | REDUCING | BIT(DUMP) |
				 BIT(SUMMARY) | BIT(REPLAY) },
	[DUMP] = { "-D", REPEATING | INQUIRIES | STREAMS | WAITS | SHAPING | BIT(FORMAT) |
				 BIT(ALL_NETNS) },
	[SUMMARY] = { "-s",
		      REPEATING | INQUIRIES | WAITS | BIT(TRACE) | BIT(REPLAY) | BIT(ALL_NETNS) },
	[EVENTS] = { "-E", INQUIRIES | WAITS | BIT(TRACE) | BIT(CHANGES) },
	[TRACE] = { "--trace", WAITS | BIT(WHY) | BIT(DIFF) | BIT(CHANGES) },
	[WAIT] = { "--wait", REPEATING | INQUIRIES | BIT(WAIT_GONE) | BIT(REPLAY) },
	[WAIT_GONE] = { "--wait-gone", REPEATING | INQUIRIES | BIT(REPLAY) },
	[WHY] = { "--why", BIT(DIFF) | BIT(CHANGES) | BIT(COUNT) | BIT(GROUP_BY) },
	[RECORD] = { "--record", BIT(DIFF) | BIT(REPORT) | BIT(CHANGES) | BIT(COUNT) | BIT(TOP) |
					 BIT(GROUP_BY) | BIT(FORMAT) },
	[REPLAY] = { "--replay", BIT(NETNS) },
	[DIFF] = { "--diff", BIT(REPORT) | BIT(WATCH) | BIT(CHANGES) | BIT(COUNT) | BIT(SORT) |
				     BIT(GROUP_BY) | BIT(COLUMNS) },
	[REPORT] = { "--report", BIT(WATCH) | BIT(CHANGES) | BIT(COUNT) | BIT(SORT) |
					 BIT(GROUP_BY) | BIT(COLUMNS) | BIT(FORMAT) },
	[WATCH] = { "-W" },
	[CHANGES] = { "--changes" },
	[SAMPLES] = { "-c" },
	[DURATION] = { "--duration" },
	[COUNT] = { "--count" },
	[QUIET] = { "-q" },
	[TOP] = { "--top" },
	[SORT] = { "--sort" },
	[GROUP_BY] = { "--group-by" },
	[COLUMNS] = { "--columns" },
	[FORMAT] = { "--format" },
	[NETNS] = { "-N", BIT(ALL_NETNS) },
	[ALL_NETNS] = { "--all-netns" },
	[AT] = { "--at", 0, BIT(REPLAY) },
	[MAX_SIZE] = { "--max-size", 0, BIT(RECORD) },
	[DRY_RUN] = { "--dry-run", 0, BIT(KILL) },
	[FORCE] = { "--force", 0, BIT(KILL) | BIT(RECORD) | BIT(REPORT) },
	[BPF_MAPS] = { "--bpf-maps", BIT(BPF_MAP_ID) },
	[BPF_MAP_ID] = { "--bpf-map-id" },
};

static uint32_t choices_made(const struct options *options)
{
	const bool made[CHOICE_COUNT] = {
		[KILL] = options->kill,
		[DUMP] = options->dump_file,
		[SUMMARY] = options->summary,
		[EVENTS] = options->events,
		[TRACE] = options->trace,
		[WAIT] = options->wait,
		[WAIT_GONE] = options->wait_gone,
		[WHY] = options->why,
		[RECORD] = options->record,
		[REPLAY] = options->replay,
		[DIFF] = options->diff,
		[REPORT] = options->report,
		[WATCH] = options->watch,
		[CHANGES] = options->changes,
		[SAMPLES] = options->samples,
		[DURATION] = options->duration,
		[COUNT] = options->count,
		[QUIET] = options->quiet,
		[TOP] = options->top,
		[SORT] = options->sort,
		[GROUP_BY] = options->group_by,
		[COLUMNS] = options->columns,
		[FORMAT] = options->format_given,
		[NETNS] = options->netns,
		[ALL_NETNS] = options->all_netns,
		[AT] = options->at,
		[MAX_SIZE] = options->max_size,
		[DRY_RUN] = options->dry_run,
		[FORCE] = options->force,
		[BPF_MAPS] = options->show.bpf_maps,
		[BPF_MAP_ID] = options->bpf_map_count,
	};
	uint32_t choices = 0;

	for (enum choice choice = 0; choice < CHOICE_COUNT; choice++)
		choices |= made[choice] ? BIT(choice) : 0;
	return choices;
}

static int refuse_alone(const struct rule *rule, struct error *err)
{
	AUTO_BUF needed = { 0 };

	for (enum choice choice = 0; choice < CHOICE_COUNT; choice++)
		if (rule->needs_one_of & BIT(choice))
			buf_printf(&needed, "%s%s", needed.len ? " or " : "", rules[choice].name);
	return error_usage(err, "%s needs %s", rule->name, buf_cstr(&needed));
}

/* These print other things than rows of sockets, so each knows its own formats. */
static int check_format(const struct options *options, struct error *err)
{
	const char *mode = options->diff	  ? "--diff"
			   : options->why	  ? "--why"
			   : options->summary	  ? "-s"
			   : options->list_fields ? "--list-fields"
						  : NULL;

	if (!mode || BIT(options->format) & (options->diff ? DIFF_FORMATS : COMMON_FORMATS))
		return 0;
	return error_usage(err, "%s cannot be combined with --format %s", mode,
			   format_names[options->format]);
}

int options_check(const struct options *options, struct error *err)
{
	uint32_t made = choices_made(options);

	for (enum choice choice = 0; choice < CHOICE_COUNT; choice++) {
		const struct rule *rule = &rules[choice];

		if (!(made & BIT(choice)))
			continue;
		if (made & rule->excludes)
			return error_usage(err, "%s cannot be combined with %s", rule->name,
					   rules[__builtin_ctz(made & rule->excludes)].name);
		if (rule->needs_one_of && !(made & rule->needs_one_of))
			return refuse_alone(rule, err);
	}
	if (options->summary && made & SHAPING && !options_select(options))
		return error_usage(err, "%s shapes a listing, and -s alone has none",
				   rules[__builtin_ctz(made & SHAPING)].name);
	if (options->summary && options_select(options) && BIT(options->format) & ONE_TABLE_FORMATS)
		return error_usage(err, "this format holds one table: ask for -s or for a listing");
	if (options->list_fields && made & ~BIT(FORMAT))
		return error_usage(err, "--list-fields cannot be combined with %s",
				   rules[__builtin_ctz(made & ~BIT(FORMAT))].name);
	if (options->list_fields && options_select(options))
		return error_usage(err, "--list-fields takes no table or filter");
	if (options->why && options->record && !options->watch)
		return error_usage(err, "record first, then use --why --replay");
	return check_format(options, err);
}
