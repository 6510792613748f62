/*
 * The words of a message that count milliseconds, and so change while its socket does nothing.
 * Recordings leave them out of idle records, so which words they are is part of that format.
 */
#pragma once

#include "model/sock.h"
#include "model/tcp_info.h"

enum idleness {
	NOT_IDLE,
	IDLE_STILL,   /* it has no clocks, so any tick will do */
	IDLE_TICKING, /* only its clocks have moved, all by *tick milliseconds */
};

/* `after` must be as long as the message of `before`. */
enum idleness clocks_compare(const struct sock *before, const struct nlmsghdr *after,
			     uint32_t *tick);
/*
 * How far an untouched socket's clocks have moved, now that last_data_recv, or in TIME-WAIT its
 * timer, reads `clock`. NOT_IDLE if it has neither, or if its timer has run out.
 */
enum idleness clocks_follow(const struct sock *sock, uint32_t clock, uint32_t *tick);
/* `info` is the message's INET_DIAG_INFO. The rest of the message may be malformed. */
void clocks_advance(struct nlmsghdr *msg, enum table table, struct str info, uint32_t tick);

static inline void clocks_prefetch(const struct sock *sock)
{
	const char *msg = (const char *)sock->msg;
	const char *info = msg + sock->parts[PART_TCP_INFO].offset;

	__builtin_prefetch(msg);
	__builtin_prefetch(msg + NLMSG_HDRLEN + offsetof(struct inet_diag_msg, idiag_expires));
	__builtin_prefetch(info + offsetof(struct tcp_stats, last_data_sent));
	__builtin_prefetch(info + offsetof(struct tcp_stats, last_ack_recv));
}
