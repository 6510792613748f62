/* One message as its difference from another of the same length. */
#pragma once

#include "wire.h"

/* Appends, for each group of words, a mask and the changes. before may be NULL, for zeros. */
void delta_put(struct buf *out, const struct nlmsghdr *before, const struct nlmsghdr *after);
/* Deals what delta_put() made for a message of that length out to COLUMNS columns. */
void delta_scatter(struct buf *columns, const char *delta, size_t message_len);
/* The message's memory must be padded to whole words. False if the columns do not fit it. */
bool delta_apply(struct nlmsghdr *msg, struct reader *columns);

enum idleness {
	NOT_IDLE,
	IDLE_STILL,   /* it has no clocks, so any tick will do */
	IDLE_TICKING, /* only its clocks have moved, all by *tick milliseconds */
};

enum idleness delta_idleness(const struct sock *before, const struct nlmsghdr *after,
			     uint32_t *tick);
/* Moves the clocks of a message that may be malformed. */
void delta_tick(struct nlmsghdr *msg, enum table table, uint32_t tick);
