/* Reverse DNS on many threads, with one allowance of waiting for all addresses together. */
#pragma once

#include "base/buf.h"

struct resolver *resolver_new(void);
/* Does not wait for lookups that are under way. */
void resolver_free(struct resolver *resolver);

/* Starts to look up a numeric address, unless that has been done lately. */
void resolver_request(struct resolver *resolver, const char *address);
/* Waits until every request has been answered, or the allowance is spent. */
void resolver_wait(struct resolver *resolver);
/* Both of the above for one address. Appends its name, or returns false. */
bool resolver_get(struct resolver *resolver, const char *address, struct buf *name);

/* A new sample begins: forgets addresses that are out of use, and grants a small allowance. */
void resolver_refresh(struct resolver *resolver);
void resolver_never_wait(struct resolver *resolver);
