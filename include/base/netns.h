/* The machine's network namespaces: finding them, and going there. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/map.h"

#define NETNS_DIRECTORY "/run/netns/"

struct netns {
	uint32_t inode;
	const char *name; /* as `ip netns` knows it, or NULL */
	/* Where it could be opened when it was found. No descriptor is kept: it would keep it
	 * alive. */
	VEC(const char *) paths;
};

/* Zeroed is empty. */
struct netns_list {
	VEC(struct netns) all; /* ours first */
	size_t hidden;	       /* processes whose namespace we may not see */
	struct map positions;
	struct arena strings;
};

/* Replaces the list by the namespaces of all mounts, processes and threads. */
int netns_discover(struct netns_list *list, struct error *err);
/* The same for ours and those of mounts, which are all that have a name. */
int netns_discover_mounted(struct netns_list *list, struct error *err);
void netns_list_free(struct netns_list *list);

/* Inode 0 is ours. NULL if the list does not have it. */
const struct netns *netns_find(const struct netns_list *list, uint32_t inode);

/* Moves the calling thread, not the process. -ESRCH if the namespace is no longer to be found. */
int netns_enter(const struct netns *netns);

typedef int netns_fn(void *context, struct error *err);

/*
 * Calls `run` with this thread in a namespace of the list, or in ours for inode 0, and returns its
 * result. Fails with -ESRCH if the namespace has gone.
 */
int netns_visit(const struct netns_list *list, uint32_t inode, netns_fn *run, void *context,
		struct error *err);
