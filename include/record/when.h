/* A time within a recording, as people type it. */
#pragma once

#include "record/tape.h"

struct when {
	const char *text;
	enum {
		WHEN_FROM_START, /* +90s */
		WHEN_FROM_END,	 /* -5min */
		WHEN_OF_DAY,	 /* 14:02:11 */
		WHEN_DATED,	 /* 2027-01-02 14:02:11, RFC 3339, or Unix seconds */
	} kind;
	int64_t time;  /* microseconds from the start, the end, midnight or 1970 */
	int64_t width; /* of its last digit: 14:02 stands for a minute */
	bool zoned;    /* else a time of day is local */
	int zone;      /* seconds east of UTC */
};

/* The text is borrowed. */
int when_parse(struct when *when, const char *text, struct error *err);

/* `first` is the recording's first sample, which a tape in memory may have dropped. */
bool when_is_reached(const struct when *when, struct mark first, struct mark last);
/* A time outside the recording is an error, and so is a time of day that it holds twice. */
int when_find(const struct when *when, struct mark first, struct tape *tape, struct mark *mark,
	      struct error *err);
