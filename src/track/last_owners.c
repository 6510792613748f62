#include "track/last_owners.h"

static void round_free(struct owner_round *round)
{
	map_free(&round->index);
	free(round->holders.items);
}

struct holder last_owners_get(const struct last_owners *owners, uint64_t key)
{
	const struct owner_round *rounds[] = { &owners->newest, &owners->previous };

	for (size_t i = 0; i < ARRAY_LEN(rounds); i++) {
		uint32_t at = map_get(&rounds[i]->index, key);

		if (at != MAP_NONE)
			return rounds[i]->holders.items[at];
	}
	return (struct holder){ 0 };
}

void last_owners_add(struct last_owners *owners, const struct sock *sock)
{
	*VEC_PUSH(&owners->keys) = sock_key(sock);
	*VEC_PUSH(&owners->inodes) = sock->inode;
}

static int find_owners(const struct last_owners *owners, struct host *host,
		       const struct breather *breather, struct error *err)
{
	AUTO_FREE uint32_t *inodes = mem_alloc(owners->inodes.len + 1, sizeof(*inodes));
	struct owner_search search = { .inodes = inodes, .breather = breather };

	for (size_t i = 0; i < owners->inodes.len; i++)
		if (owners->inodes.items[i])
			inodes[search.count++] = owners->inodes.items[i];
	return host->find_owners && search.count ? host->find_owners(host, &search, err) : 0;
}

int last_owners_settle(struct last_owners *owners, struct host *host,
		       const struct breather *breather, struct error *err)
{
	struct owner_round round = { 0 };
	int result = find_owners(owners, host, breather, err);

	if (result)
		return result;
	for (size_t i = 0; i < owners->keys.len; i++) {
		uint64_t key = owners->keys.items[i];
		uint32_t inode = owners->inodes.items[i];
		struct holders now = inode ? host->holders(host, inode) : (struct holders){ 0 };
		/* A socket that lingers after close() keeps the owner it had. */
		struct holder owner = now.count ? now.items[0] : last_owners_get(owners, key);

		if (owner.pid &&
		    map_add(&round.index, key, (uint32_t)round.holders.len) == MAP_NONE)
			*VEC_PUSH(&round.holders) = owner;
	}
	round_free(&owners->previous);
	owners->previous = owners->newest;
	owners->newest = round;
	owners->keys.len = 0;
	owners->inodes.len = 0;
	return 0;
}

void last_owners_free(struct last_owners *owners)
{
	round_free(&owners->newest);
	round_free(&owners->previous);
	free(owners->keys.items);
	free(owners->inodes.items);
}
