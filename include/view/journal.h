/* When trouble began and ended: the events view, and the marks on the timeline. Zeroed is empty. */
#pragma once

#include "diagnose/diagnose.h"

enum {
	NOTES_MAX = 4096
};

struct note {
	int64_t time; /* wall clock */
	uint64_t key; /* of a socket that it is about, or 0 */
	char *subject, *text;
	const char *mark; /* this and the severity are those of what it leads to */
	enum severity severity;
	enum turn turn;
	bool closed;
};

/* From `time` until the next shift, this was the worst finding. */
struct shift {
	int64_t time;
	enum severity severity;
};

struct journal {
	struct note *notes; /* a ring of the latest NOTES_MAX */
	uint64_t count;	    /* ever added */
	VEC(struct shift) shifts;
};

/* Once for each sample, in the order of time. */
void journal_add(struct journal *journal, const struct conclusions *conclusions, int64_t time);
void journal_free(struct journal *journal);

/* Notes are numbered from 0. NULL if there is no such note, or it has given way. */
const struct note *journal_note(const struct journal *journal, uint64_t number);
/* The nearest beginning of a finding after the time, or before it. NULL if there is none. */
const struct note *journal_next_finding(const struct journal *journal, int64_t time, bool forward);
