/* Many small allocations that never move and are released together. Zeroed is empty. */
#pragma once

#include "base/mem.h"

struct arena {
	struct arena_block *newest;
	size_t used; /* of the newest block */
};

void *arena_alloc(struct arena *arena, size_t size); /* aligned to 8, not zeroed */
/* A copy with a NUL after its last byte. */
void *arena_dup(struct arena *arena, const void *bytes, size_t len);
void arena_free(struct arena *arena); /* leaves it empty and usable */
