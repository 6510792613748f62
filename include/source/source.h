/* Where batches come from: the kernel, every namespace, a trace or a recording. */
#pragma once

#include "model/request.h"

enum presence {
	PRESENCE_GONE,
	PRESENCE_FOUND,
	PRESENCE_UNKNOWN,
};

/* Every function but dump and free may be NULL. */
struct source {
	/* Yields the current sample, table by table. */
	int (*dump)(struct source *source, const struct request *request, batch_fn *emit,
		    void *context, struct error *err);
	/*
	 * Settles whether a socket that the last dump missed still exists, and if so emits it.
	 * Returns enum presence or -errno.
	 */
	int (*find)(struct source *source, const struct request *request, const struct sock *sock,
		    batch_fn *emit, void *context, struct error *err);
	/*
	 * Starts events (closes, or a trace). Returns a descriptor to poll, which the source owns.
	 */
	int (*subscribe)(struct source *source, const struct request *request, struct error *err);
	void (*unsubscribe)(struct source *source);
	/* Emits the events that are waiting, without blocking, and updates `lost`. */
	int (*drain)(struct source *source, batch_fn *emit, void *context, struct error *err);
	/*
	 * Only on a source with a clock of its own: moves to its next sample and gives that
	 * sample's time. Returns 1, 0 at the end, or -errno.
	 */
	int (*advance)(struct source *source, struct moment *time, struct error *err);
	void (*free)(struct source *source);
	uint64_t lost; /* events that were dropped before they could be drained */
	/* At most so many were never traced by the kernel. unsubscribe() sets it. */
	uint64_t skipped;
};

/*
 * The calling thread's network namespace, through sock_diag; or through /proc/net and TCPDIAG_FILE
 * where the environment or a missing handler says so. Batches are labelled with netns. All its
 * functions must be called in that namespace.
 */
struct source *source_live_new(uint32_t netns, struct notifier *notifier);
/* Whether a variable makes it read any table from a file. */
bool source_live_is_redirected(void);
