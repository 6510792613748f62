/*
 * A hash index from 64-bit keys to 32-bit values, usually positions in an array. Zeroed is empty.
 */
#pragma once

#include "base/mem.h"

#define MAP_NONE UINT32_MAX

struct map_slot {
	uint64_t key;
	uint32_t value; /* MAP_NONE where the slot is free */
} __attribute__((packed, aligned(4)));

struct map {
	struct map_slot *slots;
	size_t len, cap;
};

static inline uint64_t hash_u64(uint64_t value)
{
	value = (value ^ value >> 32) * 0x9e3779b97f4a7c15ULL;
	value = (value ^ value >> 29) * 0xbf58476d1ce4e5b9ULL;
	return value ^ value >> 32;
}

/* Chain calls through seed to hash several pieces. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t len);

/* The value, or MAP_NONE. */
uint32_t map_get(const struct map *map, uint64_t key);
/* Stores value unless the key is there. Returns the value that was there, or MAP_NONE. */
uint32_t map_add(struct map *map, uint64_t key, uint32_t value);
/* Stores value in any case. */
void map_set(struct map *map, uint64_t key, uint32_t value);
void map_remove(struct map *map, uint64_t key);
/* Makes room for count keys, so that adding them does not rehash. */
void map_reserve(struct map *map, size_t count);
void map_clear(struct map *map); /* keeps its memory */
void map_free(struct map *map);
