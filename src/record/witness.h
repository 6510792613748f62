/* A host that passes questions on to the real one, and notes the answers for a replay. */
#pragma once

#include "facts.h"

struct witness {
	struct host host;
	struct host *real;
	struct facts facts;
	VEC(uint32_t) unwritten, counters; /* positions in facts */
	uint64_t sample;		   /* that is being noted */
	struct buf scratch;
	bool secrets; /* command lines are noted too */
};

void witness_init(struct witness *witness, struct host *real, bool secrets);
void witness_free(struct witness *witness);

/* For a key frame: forgets the past, and notes again what holds for the whole machine. */
void witness_start_afresh(struct witness *witness);
/* These note what a replay may ask, whether or not this run does. */
void witness_study_socket(struct witness *witness, const struct sock *sock);
void witness_study_process(struct witness *witness, uint32_t pid);

/* Ends the sample: writes the answers that are news. Returns what a reader spends on them. */
size_t witness_put(struct witness *witness, struct buf *out);
