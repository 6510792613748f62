/* The one record format: a run of the kernel's diag messages, whoever made them. */
#pragma once

#include <linux/netlink.h>

#include "base/clock.h"
#include "base/error.h"
#include "model/table.h"

/* Recordings store these numbers. */
enum origin {
	ORIGIN_DUMP,
	ORIGIN_PROC,   /* built from /proc/net text: no cookie, mark, device or cgroup */
	ORIGIN_CLOSED, /* a close event */
	ORIGIN_TRACE,  /* built from a tracepoint */
};

struct batch {
	const void *data; /* whole socket messages only, each aligned to four bytes */
	size_t len;
	struct moment time;
	uint32_t netns; /* its inode number; 0 is the namespace that sockq runs in */
	enum table table;
	enum origin origin;
	/* From a recording: when its sockets opened (monotonic), or -1 if that was not seen. Else
	 * 0. */
	int64_t born;
};

/* The data is borrowed for the call. A result other than 0 stops the source, which returns it. */
typedef int batch_fn(void *context, const struct batch *batch, struct error *err);

/* Sources check the framing, so this need not. */
#define BATCH_FOR_EACH(msg, batch)                                                                \
	for (const struct nlmsghdr *msg = (batch)->data; /* NOLINT(bugprone-macro-parentheses) */ \
	     (const char *)(msg) < (const char *)(batch)->data + (batch)->len;                    \
	     (msg) = (const void *)((const char *)(msg) + NLMSG_ALIGN((msg)->nlmsg_len)))

/* The same batch, narrowed to one of its messages. */
static inline struct batch batch_of_message(const struct batch *batch, const struct nlmsghdr *msg)
{
	struct batch one = *batch;

	one.data = msg;
	one.len = msg->nlmsg_len;
	return one;
}

typedef bool message_test(void *context, const struct batch *batch, const struct nlmsghdr *msg);

/* Emits the messages that pass the test, in as few runs as can be. */
static inline int batch_emit_passing(const struct batch *batch, message_test *passes, void *tester,
				     batch_fn *emit, void *context, struct error *err)
{
	const char *end = (const char *)batch->data + batch->len;
	struct batch run = *batch;

	BATCH_FOR_EACH(msg, batch) {
		if (passes(tester, batch, msg))
			continue;
		run.len = (size_t)((const char *)msg - (const char *)run.data);

		int result = run.len ? emit(context, &run, err) : 0;

		if (result)
			return result;
		run.data = (const char *)msg + NLMSG_ALIGN(msg->nlmsg_len);
	}
	if ((const char *)run.data >= end)
		return 0;
	run.len = (size_t)(end - (const char *)run.data);
	return emit(context, &run, err);
}

/* Batches copied aside, to be emitted later. Zeroed is empty. */
struct batch_store {
	struct buf bytes;
	size_t last; /* where the newest batch starts */
};

void batch_store_add(struct batch_store *store, const struct batch *batch);
batch_fn batch_store_keep; /* the same, with the store as its context */
/* Emits what it holds, in order, and keeps it. */
int batch_store_emit(const struct batch_store *store, batch_fn *emit, void *context,
		     struct error *err);

static inline void batch_store_clear(struct batch_store *store)
{
	store->bytes.len = 0;
}

static inline void batch_store_free(struct batch_store *store)
{
	buf_free(&store->bytes);
}
