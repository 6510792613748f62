/* Codes a session's samples, and with --record writes them out. */
#pragma once

#include "app/sampler.h"
#include "record/encoder.h"
#include "record/spool.h"

struct recorder {
	struct session *session;
	struct preamble preamble;
	struct encoder *encoder;
	struct spool spool;
	bool spooling;
	uint64_t chain_bytes;
	struct str frame; /* the latest */
};

/* Without a sampler it records a trace. recorder_close() must follow, also after a failure. */
int recorder_open(struct recorder *recorder, struct session *session, struct sampler *sampler,
		  struct error *err);
int recorder_close(struct recorder *recorder, struct error *err);

/*
 * Ends a sample, or without a sampler a run of events at that time. If the write fails, the file is
 * closed, and `frame` is good all the same.
 */
int recorder_take(struct recorder *recorder, const struct sampler *sampler, struct moment time,
		  struct error *err);
