/* Samples on a steady beat: dump, track, confirm closes, find owners, diagnose, select. */
#pragma once

#include "app/session.h"
#include "diagnose/diagnose.h"

struct sampler {
	/* Borrowed. They may be swapped between samples. */
	struct source *source;
	struct host *host;
	const struct query *query;
	const struct request *request;

	struct tracker tracker;
	struct diagnosis *diagnosis; /* NULL unless the request needs verdicts */
	/* Called often during a sample, while tracker.list is safe to read. */
	struct breather breather;
	bool elsewhere; /* -N: suggested commands must enter the namespace */
	int64_t interval;
	int64_t due; /* monotonic: the next tick */

	/* Close events, with NEED_CLOSES */
	int events_fd;	  /* -1 while not subscribed */
	bool closes_shed; /* there are too many to listen to: use the namespace's counters */
	int64_t retry_closes_at;
	struct batch_store closes; /* since the last sample */
	uint32_t close_count;	   /* within the second that began at counting_since */
	int64_t counting_since;

	bool brief; /* the run has few samples */
	bool some_unselected;
	size_t since_breath; /* bytes tracked */
};

void sampler_init(struct sampler *sampler, struct session *session);
void sampler_free(struct sampler *sampler);

enum wake {
	WAKE_DUE,
	WAKE_EARLY, /* the descriptor is readable, or a signal came: see stop_requested() */
};

/*
 * Sleeps until the next tick, collecting close events. fd may be -1. A source with a clock of its
 * own is always due. Returns enum wake or -errno.
 */
int sampler_wait(struct sampler *sampler, int fd, struct error *err);

/* Takes a sample now. Returns 1, 0 if the source has no more, or -errno. */
int sampler_take(struct sampler *sampler, struct error *err);

/* A positive result ends the run. */
typedef int sample_fn(void *context, struct sampler *sampler, struct error *err);

struct sampler_limits {
	uint64_t samples; /* 0 for no limit */
	int64_t duration; /* 0 for no limit */
};

/*
 * Waits, takes and calls `each`, which may be NULL, until a limit, the end of the source or a stop
 * signal. Returns 0 or -errno.
 */
int sampler_run(struct sampler *sampler, struct sampler_limits limits, sample_fn *each,
		void *context, struct error *err);

/* Gives the sink the selected sockets that the latest sample saw, without flushing it. */
int sampler_emit(const struct sampler *sampler, struct sink *sink, struct error *err);
