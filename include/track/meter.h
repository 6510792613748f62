/*
 * What each socket did since the sample before. Unlike the rates of a row, that includes the first
 * and the last stretch of its life, and so connections that no two samples saw.
 */
#pragma once

#include "track/tracker.h"

struct traffic {
	double sent, received; /* bytes */
	double retransmits;
};

struct reading {
	uint64_t acked, received;
	uint32_t retransmits;
};

/* Zeroed is ready. */
struct meter {
	VEC(struct reading) readings; /* by the id of an entry */
};

/* Once in each sample for every entry, selected or not. */
struct traffic meter_read(struct meter *meter, const struct tracker *tracker,
			  const struct tracked *entry);
void meter_free(struct meter *meter);

/* Counts the sockets that open, a sample at a time. Zeroed is none. */
struct openings {
	uint32_t alive, heard, lingering;
	uint32_t heard_alone, lingering_alone; /* in the sample before */
};

void openings_add(struct openings *openings, const struct tracked *entry);
/* Ends a sample, and returns how many opened in it. */
uint32_t openings_take(struct openings *openings);
