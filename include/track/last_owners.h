/* Who held each socket at an earlier dump: an event itself names neither an inode nor a process. */
#pragma once

#include "base/map.h"
#include "model/row.h"

struct owner_round {
	struct map index; /* from sock_key() */
	VEC(struct holder) holders;
};

/* Zeroed is empty. The round before the newest stays, since a close is heard of a little late. */
struct last_owners {
	struct owner_round newest, previous;
	/* The round that is being gathered */
	VEC(uint64_t) keys;
	VEC(uint32_t) inodes;
};

/* A round is an add for each socket of a dump, then a settle. Look-ups work all the while. */
void last_owners_add(struct last_owners *owners, const struct sock *sock);
int last_owners_settle(struct last_owners *owners, struct host *host,
		       const struct breather *breather, struct error *err);

/* Its pid is 0 if the owner was never seen. */
struct holder last_owners_get(const struct last_owners *owners, uint64_t key);
void last_owners_free(struct last_owners *owners);
