/* Shares a walk of the TCP table out among threads, by port. */
#pragma once

#include "inet.h"
#include "pump.h"

struct split {
	size_t lanes;
	/* Each lane takes that end's ports above those of the lane before, up to its highest. */
	enum end end;
	uint16_t highest[PUMP_LANES_MAX];
	/* Merely bound sockets get a thread; always so if there are several lanes. */
	bool bound_apart;
	size_t ipv6_count; /* roughly, if the dump is big; else 0 */
};

/* One lane, unless more pay. A failure will show in the dump itself. */
struct split split_plan(const struct dump *dump, const struct walk *walk);

/* Appends the bytecode that passes a lane's share. */
void split_compile(struct buf *bytecode, const struct split *split, size_t lane);
