/*
 * TCP's and UDP's tables are shared, so a dump of an empty namespace walks everyone's sockets. Its
 * counters tell for far less whether there is anything to find.
 */
#pragma once

#include "model/request.h"

/* Drops from the selection what the calling thread's namespace surely does not have. */
void netns_prune(struct selection *selection);
