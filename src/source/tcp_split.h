/* Shares a walk of the TCP table out among threads, by port. */
#pragma once

#include "inet.h"
#include "pump.h"

struct split {
	size_t lanes;
	/* A socket belongs to the first lane whose range holds its port. */
	struct port_range {
		enum end end;
		uint16_t low, high;
	} ranges[PUMP_LANES_MAX];
	bool bound_apart; /* merely bound sockets get a thread; always so if there are several lanes
			   */
	size_t ipv6_count; /* roughly, if the dump is big; else 0 */
};

/* One lane, unless more pay. A failure will show in the dump itself. */
struct split split_plan(const struct dump *dump, const struct walk *walk);

/* Appends the bytecode that passes a lane's share of what `filter`, which may be empty, passes. */
void split_compile(struct buf *bytecode, const struct split *split, size_t lane, struct str filter);
