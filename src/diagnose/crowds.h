/* Counts the sockets that are judged together: leaked ones by process, others by destination. */
#pragma once

#include "rule.h"

/* A half-closed connection that still streams is healthy, so only the silent count as leaked. */
#define LEAK_AGE MSEC(10000)
#define LEAK_MIN 10
#define CHURN_MIN 100

struct crowd_memory {
	uint64_t key;
	struct standing standing;
	/* Two earlier counts, for the growth. */
	struct census {
		int64_t time;
		uint32_t size;
	} older, newer;
	bool from_start;
};

/* Zeroed is empty. */
struct crowds {
	VEC(struct crowd) list; /* of this sample */
	struct map by_key;
	VEC(struct crowd_memory *) memories;
};

void crowds_begin(struct crowds *crowds);
/* Returns the position of the entry's crowd, or MAP_NONE if it can be in none. */
uint32_t crowds_add(struct crowds *crowds, const struct tracked *entry);
/* Gives a memory to each crowd that is large enough, and judges those. */
void crowds_judge(struct crowds *crowds, const struct tracker *tracker);
void crowds_free(struct crowds *crowds);

void crowd_facts(struct facts *facts, const struct crowd *crowd, int64_t now);
/* Whether the crowd's verdict is about this member. */
bool crowd_concerns(const struct crowd *crowd, const struct tracked *entry);
