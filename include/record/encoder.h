/* Turns the samples of a tracker, or the events of a trace, into the frames of a recording. */
#pragma once

#include "record/about.h"
#include "record/format.h"
#include "track/tracker.h"

/* The host is borrowed. With secrets, command lines are recorded. NULL on failure. */
struct encoder *encoder_new(const struct preamble *preamble, struct host *host, bool secrets,
			    struct error *err);
void encoder_free(struct encoder *encoder);

/* Stands in for the host: its answers are recorded. Refresh it once before each sample. */
struct host *encoder_host(struct encoder *encoder);
/* Watches the tracker from its next sample on. */
void encoder_follow(struct encoder *encoder, struct tracker *tracker);
/* For a trace, which has no tracker. */
void encoder_add_event(struct encoder *encoder, const struct sock *event, struct moment time);

struct encoding {
	struct moment time;
	struct about about;
	uint64_t chain_bytes; /* a key frame is due once its followers take this much */
	const struct breather *breather;
};

/* Once for each sample: gives its frame, which is valid until the next call. */
int encoder_finish(struct encoder *encoder, const struct encoding *encoding, struct str *frame,
		   struct error *err);
