/*
 * A host for drawing. /proc, the cgroup tree and the user database can block for any length of
 * time, so a thread asks them, and until it has an answer the previous one stands, or none.
 */
#pragma once

#include "model/host.h"

/* `direct` answers what is quick. refresh() has each question asked anew when it next comes. */
struct host *background_host_new(struct host *direct);

/* Takes in the answers that have come, which ends the life of the old. True if any differs. */
bool background_host_collect(struct host *host);
/* Whether there is, or will be, something to collect. */
bool background_host_is_busy(struct host *host);
