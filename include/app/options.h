/* The command line. */
#pragma once

#include "output/ss_table.h"
#include "query/query.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_JSONL,
	FORMAT_CSV,
	FORMAT_TSV,
	FORMAT_PROMETHEUS,
};

/* Of CSV or TSV. */
static inline char format_separator(enum format format)
{
	return format == FORMAT_CSV ? ',' : '\t';
}

enum color_choice {
	COLOR_AUTO,
	COLOR_ALWAYS,
	COLOR_NEVER,
};

enum {
	BPF_MAP_IDS_MAX = 32
};

/* Strings point into argv, and are NULL if the option was not given. Times are microseconds. */
struct options {
	struct selection_flags selection;
	VEC(const char *) words;
	const char *filter_file;
	const char *netns;
	bool all_netns;

	struct ss_options show;
	uint32_t bpf_map_ids[BPF_MAP_IDS_MAX];
	size_t bpf_map_count;
	enum color_choice color;
	enum format format;
	bool format_given;
	const char *columns, *sort, *group_by;
	uint64_t top; /* 0 if not given */
	bool count, quiet;

	bool help, version, list_fields;
	const char *complete;
	bool summary, events, kill, force, dry_run;
	const char *dump_file;
	bool wait, wait_gone;
	int64_t wait_limit; /* -1 for ever */

	bool watch, changes, why;
	int64_t interval;
	bool interval_given;
	uint64_t samples; /* 0 if not given */
	int64_t duration; /* 0 if not given */

	const char *record, *replay, *at, *diff, *report;
	uint64_t max_size; /* 0 if not given */
	bool trace;
	uint32_t trace_kinds; /* bits of enum trace_kind */
};

/* Also refuses combinations that mean nothing. */
int options_parse(struct options *options, int argc, char *const *argv, struct error *err);
void options_free(struct options *options);

void options_put_help(struct buf *out);
void options_put_version(struct buf *out);
/* For shell completion: the options, or the words of one kind. False if there is no such kind. */
bool options_put_words(struct buf *out, const char *kind);

/* Whether samples repeat: -W, -c, --duration or --changes. */
static inline bool options_repeat(const struct options *options)
{
	return options->watch || options->samples || options->duration || options->changes;
}

/* Whether a table, a family or a filter is given. Only then does a listing follow -s, as in ss. */
static inline bool options_select(const struct options *options)
{
	return options->selection.any_table || options->selection.any_family ||
	       options->words.len || options->filter_file;
}

/* --why about one moment of a replay. The samples before it only give it a past. */
static inline bool options_ask_why_at(const struct options *options)
{
	return options->why && options->at && !options_repeat(options);
}
