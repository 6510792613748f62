/* From the options that shape the output to a chain of sinks. */
#pragma once

#include "app/console.h"
#include "output/formats.h"

enum pace {
	PACE_ONCE,
	PACE_SAMPLES,
	PACE_EVENTS,
};

struct presentation {
	const struct options *options;
	struct selection selection;
	enum pace pace;
	uint32_t needs; /* enum need */
	/* What a row shows. For ss's table, the fields that come nearest to it. */
	struct field_list columns;
	struct field_list keys; /* of --group-by */
	struct order order;
	bool at_end;  /* events are sorted or added up, so flush only once they have ended */
	bool matched; /* with -q: the sink has been given a row */
};

/* Checks --columns, --sort and --group-by, before anything is printed. */
int presentation_parse(struct presentation *presentation, const struct options *options,
		       const struct selection *selection, enum pace pace, struct error *err);

struct sink *presentation_sink(struct presentation *presentation, struct console *console);

/* Whether -q was given and nothing has matched. */
static inline bool presentation_found_nothing(const struct presentation *presentation)
{
	return presentation->options->quiet && !presentation->matched;
}
