/* Which sockets a command line means: its table, family and state flags, and its filter. */
#pragma once

#include "field/field.h"

/* The flags, gathered in the order of the command line. Zeroed is none. */
struct selection_flags {
	uint32_t protos;
	uint32_t named;
	uint32_t default_states;
	uint32_t states;   /* of the last -a, -l or -B */
	uint64_t families; /* bits of AF_* */
	int last_family;
	bool any_table, any_family, queried;
};

/* -t, -u, ...: name is as in table_info. */
void selection_add_table(struct selection_flags *flags, const char *name);
/* -4, -x, -f, ...: name is as -f takes it. */
int selection_add_family(struct selection_flags *flags, const char *name, struct error *err);
/* -A */
int selection_add_query(struct selection_flags *flags, const char *list, struct error *err);

/* What a mode selects where the command line is silent. */
enum query_defaults {
	DEFAULTS_LISTING, /* as ss */
	DEFAULTS_WATCH,	  /* all states of TCP and UDP, if no table, family or state is given */
	DEFAULTS_INQUIRY, /* all states unless one is given; TCP, UDP and unix unless a table is */
};

struct query_text {
	struct selection_flags flags;
	enum query_defaults defaults;
	const char *const *words;
	size_t word_count;
	const char *file;	/* -F; a name that starts with - is stdin */
	bool destructive;	/* -K: nothing empty is taken for a wildcard */
	bool no_host_names;	/* while a filter is being typed: a name is -EAGAIN, not a lookup */
	bool bare_words_search; /* a word that is nothing else searches names and addresses */
	bool elsewhere;		/* a replay or --all-netns: devices and cgroups go by name */
	struct host *host;
	struct notifier *notifier;
};

struct query {
	struct selection selection;
	struct filter *filter; /* NULL matches everything */
	bool has_state_words;
	bool is_specific; /* the filter asks for more than states, tables and wildcards */
};

int query_parse(struct query *query, const struct query_text *text, struct error *err);
void query_free(struct query *query);

/*
 * The words that complete a command line, one a line: kind is states, filter, tables or families.
 */
bool query_put_words(struct buf *out, const char *kind);

/* All of these take a NULL filter. */

/* enum need */
uint32_t filter_needs(const struct filter *filter);
/* Whether any test reads the field. Addresses and ports, which ss's words test, do not count. */
bool filter_tests(const struct filter *filter, enum field_id id);
/* The protos, as bits, that can hold a match. The others need not be dumped. */
uint32_t filter_protos(const struct filter *filter);
/*
 * Leaves out of the request the states that cannot match. Not for a run that follows sockets from
 * state to state.
 */
void filter_narrow_states(const struct filter *filter, struct request *request);
/* False only if the row cannot match whatever NEEDS_LATE data turns out to be. */
bool filter_may_match(const struct filter *filter, const struct row *row);
bool filter_matches(const struct filter *filter, const struct row *row);
/* Whether the row or its peer has no known holder, and one could decide whether it matches. */
bool filter_hinges_on_holder(const struct filter *filter, const struct row *row);
/* False if no process that the last owner search could not look into would decide a test. */
bool filter_cares_about_hidden(const struct filter *filter, struct host *host);
/* The name of a tested field that the row lacks, or NULL. */
const char *filter_absent_field(const struct filter *filter, const struct row *row);
/*
 * Appends kernel bytecode that passes every inet socket that may match, or nothing if that is all
 * of them. with_peers makes it pass the other ends of those sockets too.
 */
int filter_compile(const struct filter *filter, bool with_peers, struct buf *bytecode,
		   struct error *err);
