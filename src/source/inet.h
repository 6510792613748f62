/* Requests for the inet tables. */
#pragma once

#include "tables.h"

/* One pass of the kernel over a table. */
struct walk {
	int family; /* AF_UNSPEC, on TCP only, is both in one pass */
	uint32_t states;
	struct str bytecode;
};

/* Makes the walks at the same time, and passes their replies on. */
int inet_walk_shared(const struct dump *dump, const struct walk *shares, size_t count,
		     struct error *err);

static inline int inet_walk(const struct dump *dump, const struct walk *walk, struct error *err)
{
	return inet_walk_shared(dump, walk, 1, err);
}

/* Makes, in `out`, the request for whichever socket would receive a packet of this connection. */
const struct nlmsghdr *inet_lookup_request(struct buf *out, const struct dump *dump, int family,
					   struct inet_diag_sockid id);

/* Roughly how many TCP sockets of this namespace are in these states. */
size_t tcp_estimate_count(uint32_t states);

/* Lists the TCP table in as few and as parallel walks as pay. */
int tcp_walk(const struct dump *dump, const struct walk *walk, struct error *err);

/* In a namespace with many connections: finds the TCP sockets that are merely bound, meanwhile. */
struct bound_walk *bound_walk_start(const struct dump *dump, int family);
/* Emits them, unless the result so far is not 0. Returns the result from now on. */
int bound_walk_finish(struct bound_walk *walk, int result, struct error *err);
