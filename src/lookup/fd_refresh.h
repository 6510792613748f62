/*
 * Keeps our copy of a descriptor table current without reading all of it. A process that has not
 * run has not changed. In one that has, new descriptors take the lowest free numbers, and old ones
 * go with their sockets; a slow sweep catches what is left, such as dup2().
 */
#pragma once

#include "base/map.h"
#include "fd_scan.h"

struct fd_refresh {
	const struct fd_scanner *scanner;
	const struct map *alive; /* the inodes of sockets that are known to exist */
	const struct breather *breather;
	int64_t now;
	size_t reads;	/* descriptors read so far */
	size_t changes; /* of which were not as we thought */
};

/* Sets `ran`. It comes before any reading, so that a change meanwhile is noticed the next time. */
void fd_refresh_note_cpu_time(const struct fd_scanner *scanner, struct fd_table *table);

/* Rereads what is likely to have changed. It may give up and set needs_scan. */
void fd_refresh_likely(struct fd_refresh *refresh, struct fd_table *table);
/* Rereads every descriptor that a new socket could have. */
void fd_refresh_possible(struct fd_refresh *refresh, struct fd_table *table);
