/* Places in a recording or a history. */
#pragma once

#include "base/clock.h"

struct mark {
	uint64_t number; /* of a sample: from 1, rising by one, and kept when older ones give way */
	struct moment time;
};

/* The samples that are held. Both numbers are 0 while there is none. */
struct extent {
	struct mark first, last;
	uint64_t bytes;
};
