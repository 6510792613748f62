/*
 * A read of /proc/PID sleeps for as long as that process holds its own locks, and no signal ends
 * it; the cgroup tree and the user database can be as slow. The deputy asks them on a thread, so
 * that the asker can give up, and come back for the answer. A thread that hangs is replaced.
 */
#pragma once

#include "base/buf.h"
#include "model/host.h"

struct deputy *deputy_new(void);
/* Does not wait for reads that are under way. */
void deputy_free(struct deputy *deputy);

enum deputy_result {
	DEPUTY_ANSWERED,
	DEPUTY_NO_ANSWER,
	DEPUTY_NOT_YET,
	DEPUTY_UNAVAILABLE, /* no thread would start: ask directly */
};

/*
 * Waits until a monotonic deadline, but only the first time that a question is asked. Questions
 * about one subject would hang together, so they are taken one at a time.
 */
enum deputy_result deputy_ask(struct deputy *deputy, const struct question *question,
			      uint64_t subject, int64_t deadline, struct buf *answer);
/* Whether a question was given up, so that asking again may bring its answer. */
bool deputy_is_behind(struct deputy *deputy);
/* As host->refresh. */
void deputy_refresh(struct deputy *deputy);
