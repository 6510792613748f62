/* Which processes hold which sockets. */
#pragma once

#include "base/buf.h"
#include "model/host.h"

struct owners *owners_new(struct notifier *notifier);
void owners_free(struct owners *owners);

/* As find_owners() and holders() of struct host. */
int owners_find(struct owners *owners, const struct owner_search *search, struct error *err);
struct holders owners_get(const struct owners *owners, uint32_t inode);

/* How many processes the last search could not look into. */
size_t owners_hidden(const struct owners *owners);
/* Their pids, each with a blank after it. False if there are more than /proc lists. */
bool owners_put_hidden(const struct owners *owners, struct buf *out);
