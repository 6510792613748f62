/*
 * A read of /proc/PID sleeps for as long as that process holds its own locks, and no signal ends
 * it. A deputy makes such reads on a thread, so that the asker can give up.
 */
#pragma once

#include "base/buf.h"
#include "model/host.h"

/* Zeroed is ready. */
struct deputies {
	struct deputy *current;
	VEC(struct deputy *) stuck;
};

enum deputy_result {
	DEPUTY_ANSWERED,
	DEPUTY_NO_ANSWER,
	DEPUTY_UNAVAILABLE, /* no thread would start: ask directly */
};

/* For a fact about a process. Waits no longer than a key may. */
enum deputy_result deputies_ask(struct deputies *deputies, const struct question *question,
				struct buf *answer);
/* As host->refresh. */
void deputies_refresh(struct deputies *deputies);
void deputies_free(struct deputies *deputies);
