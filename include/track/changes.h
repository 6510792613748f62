/* Which rows of a sample are news, for --changes. */
#pragma once

#include "track/tracker.h"

/* Zeroed, with the fields to watch pushed on, is ready. */
struct changes {
	VEC(unsigned) watched; /* enum field_id */
	VEC(uint64_t) digests; /* of those fields, by the id of an entry; 0 unless it is followed */
};

/*
 * Call it once a sample for every entry. The first sample is only the base for the others. A socket
 * that comes to be followed has changed, and so has one that lives on and ceases to be.
 */
enum event changes_judge(struct changes *changes, const struct tracker *tracker,
			 const struct tracked *entry, bool followed);
void changes_free(struct changes *changes);
