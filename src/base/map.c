#include "base/map.h"

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t len)
{
	const char *at = bytes;
	uint64_t hash = hash_u64(seed + 0x2545f4914f6cdd1dULL * (len + 1));
	uint64_t tail = 0;

	for (; len >= 8; len -= 8, at += 8)
		hash = hash_u64(hash ^ load_u64(at));
	if (!len)
		return hash;
	memcpy(&tail, at, len);
	return hash_u64(hash ^ tail);
}

/* Inodes and cookies come in runs, which the golden ratio spreads with hardly a collision. */
static size_t home_of(const struct map *map, uint64_t key)
{
	return (size_t)((key * 0x9e3779b97f4a7c15ULL >> 32) * map->cap >> 32);
}

static size_t next_of(const struct map *map, size_t at)
{
	return at + 1 < map->cap ? at + 1 : 0;
}

static size_t distance(const struct map *map, size_t from, size_t to)
{
	return from <= to ? to - from : to + map->cap - from;
}

/* The slot that holds the key, or the free one where it belongs. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->slots[at].value != MAP_NONE && map->slots[at].key != key)
		at = next_of(map, at);
	return &map->slots[at];
}

void map_reserve(struct map *map, size_t count)
{
	if (count <= map->cap / 8 * 5)
		return;

	struct map old = *map;

	map->cap = MAX((count / 5 + 1) * 8, old.cap + old.cap / 2);
	map->slots = mem_resize(NULL, map->cap, sizeof(*map->slots));
	memset(map->slots, 0xff, map->cap * sizeof(*map->slots));
	for (size_t i = 0; i < old.cap; i++)
		if (old.slots[i].value != MAP_NONE)
			*probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->len ? probe(map, key)->value : MAP_NONE;
}

uint32_t map_add(struct map *map, uint64_t key, uint32_t value)
{
	map_reserve(map, map->len + 1);

	struct map_slot *slot = probe(map, key);

	if (slot->value != MAP_NONE)
		return slot->value;
	*slot = (struct map_slot){ key, value };
	map->len++;
	return MAP_NONE;
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
	if (map_add(map, key, value) != MAP_NONE)
		probe(map, key)->value = value;
}

void map_remove(struct map *map, uint64_t key)
{
	if (map_get(map, key) == MAP_NONE)
		return;

	size_t hole = (size_t)(probe(map, key) - map->slots);

	/* Later keys of the same run move up, so that no probe stops short at the hole. */
	for (size_t at = next_of(map, hole); map->slots[at].value != MAP_NONE;
	     at = next_of(map, at)) {
		size_t home = home_of(map, map->slots[at].key);

		if (distance(map, home, at) >= distance(map, hole, at)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = MAP_NONE;
	map->len--;
}

void map_clear(struct map *map)
{
	if (map->len)
		memset(map->slots, 0xff, map->cap * sizeof(*map->slots));
	map->len = 0;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
