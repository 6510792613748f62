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

/* Lists the TCP table in as few and as parallel walks as pay. */
int tcp_walk(const struct dump *dump, const struct walk *walk, struct error *err);
/* For a namespace with many connections: the bound sockets of the walk get a thread of their own.
 */
int tcp_walk_bound_apart(const struct dump *dump, struct walk walk, struct error *err);
