/* One dump of every namespace in a list, on several threads. */
#pragma once

#include "base/netns.h"
#include "source/source.h"

/* The namespaces that could not be entered, for one report. Zeroed is none. */
struct refusals {
	size_t count;
	int code;
	struct buf names;
};

/* `result` is that of netns_enter(). A namespace that has merely gone is not counted. */
void refusals_add(struct refusals *refusals, const struct netns *netns, int result);
/* Also empties it. */
void refusals_report(struct refusals *refusals, struct notifier *notifier);

struct tour_plan {
	const struct netns_list *list;
	struct source *own; /* for the first in the list */
	const struct request *request;
	struct notifier *notifier;
	batch_fn *emit; /* called on the caller's thread, in the order of the list */
	void *context;
};

int netns_tour(const struct tour_plan *plan, struct error *err);
