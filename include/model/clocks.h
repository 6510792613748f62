/*
 * The words of a message that count milliseconds, and so change while its socket does nothing.
 * Recordings leave them out of idle records, so which words they are is part of that format.
 */
#pragma once

#include "model/sock.h"

enum idleness {
	NOT_IDLE,
	IDLE_STILL,   /* it has no clocks, so any tick will do */
	IDLE_TICKING, /* only its clocks have moved, all by *tick milliseconds */
};

/* `after` must be as long as the message of `before`. */
enum idleness clocks_compare(const struct sock *before, const struct nlmsghdr *after,
			     uint32_t *tick);
/* `info` is the message's INET_DIAG_INFO. The rest of the message may be malformed. */
void clocks_advance(struct nlmsghdr *msg, enum table table, struct str info, uint32_t tick);
