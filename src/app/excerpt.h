/*
 * A source that leaves out the idle TCP connections which nobody is looking at. They are most of a
 * busy host's sockets, and tracking them again for an earlier moment would double the memory.
 */
#pragma once

#include "app/sampler.h"
#include "playback.h"

struct excerpt {
	struct source source;
	uint32_t left_out; /* selected sockets, in the last dump */

	/* Private */
	struct playback *whole;
	const struct sampler *sampler;
	struct map connections; /* by id: whether it is left out */
};

/*
 * Chooses by the sample of that number, to which it moves the player. The sockets whose keys are in
 * `keep` stay. Returns false, and is then no source, unless most sockets can be left out.
 */
bool excerpt_choose(struct excerpt *excerpt, struct playback *whole, const struct sampler *sampler,
		    uint64_t number, const struct map *keep);
/* Leaves it zeroed, which is no source. */
void excerpt_free(struct excerpt *excerpt);
