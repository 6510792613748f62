/* One HTML page that needs nothing else, of bounded size. */
#pragma once

#include "diagnose/chronicle.h"
#include "track/highlights.h"

enum {
	REPORT_STORIES = 6, /* of the worst, and of the busiest */
	REPORT_STORIES_MAX = 10,
};

struct report {
	const struct highlights *highlights;
	const struct chronicle *chronicle;
	const char *source; /* the recording's name, or NULL for a live run */
	const char *filter; /* as it was typed; may be empty */
	size_t stories;
	uint64_t lost, skipped; /* events, as in struct source */
};

void report_put(struct buf *out, const struct report *report);
