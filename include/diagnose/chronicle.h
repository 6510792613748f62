/* The findings of a whole run or recording, each with its start and end. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "diagnose/diagnose.h"

enum {
	MEMBERS_SHOWN = 100 /* of a crowd, at most this many are kept or printed */
};

/* The fields that say which socket a member is: all that a chronicle keeps of it. */
extern const enum field_id member_fields[];
extern const size_t member_field_count;

struct episode {
	struct finding finding; /* a copy, from the last sample in which its count was highest */
	bool ended;
	struct arena memory;
};

struct chronicle {
	VEC(struct episode) episodes; /* in the order in which they were found */
	struct map open;	      /* finding id to position */
};

/* Once for each sample. A stall that proves to be a pause between bursts is taken back. */
void chronicle_add(struct chronicle *chronicle, const struct conclusions *conclusions);
void chronicle_free(struct chronicle *chronicle);
