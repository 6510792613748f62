/* From the options that shape the output to a chain of sinks. */
#pragma once

#include "app/console.h"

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
};

/* Checks --columns, --sort and --group-by, before anything is printed. */
int presentation_parse(struct presentation *presentation, const struct options *options,
		       const struct selection *selection, enum pace pace, struct error *err);
void presentation_free(struct presentation *presentation);

struct sink *presentation_sink(const struct presentation *presentation, struct console *console);
