#include "base/arena.h"

enum {
	FIRST_BLOCK = 4000,
	LARGEST_BLOCK = 1 << 20,
};

struct arena_block {
	struct arena_block *older;
	size_t size;
	_Alignas(8) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
	struct arena_block *block = arena->newest;

	size = roundup(size, 8);
	if (!block || block->size - arena->used < size) {
		size_t usual = block ? MIN(block->size * 2, LARGEST_BLOCK) : FIRST_BLOCK;
		size_t room = MAX(usual, size);

		block = mem_resize(NULL, 1, sizeof(*block) + room);
		block->older = arena->newest;
		block->size = room;
		*arena = (struct arena){ .newest = block };
	}
	arena->used += size;
	return block->bytes + arena->used - size;
}

void *arena_dup(struct arena *arena, const void *bytes, size_t len)
{
	char *copy = arena_alloc(arena, len + 1);

	if (len)
		memcpy(copy, bytes, len);
	copy[len] = '\0';
	return copy;
}

void arena_free(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	arena->used = 0;
}
