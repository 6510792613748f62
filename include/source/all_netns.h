/* The sockets of every network namespace. */
#pragma once

#include "base/netns.h"
#include "source/source.h"

/* Borrows the list, and keeps it current. Our own namespace is labelled 0. */
struct source *source_all_netns_new(struct netns_list *list, struct notifier *notifier);
