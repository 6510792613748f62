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
