/* The nearest known word to one that was mistyped. */
#pragma once

#include "base/str.h"

struct suggestion {
	struct str typed;
	const char *best; /* NULL while nothing is near enough */
	size_t distance;  /* of the best, in slips of one letter */
	size_t best_len;  /* of the spelling that made it so */
};

/* Makes `answer` the best if `spelling` is the nearest so far. Letter case is ignored. */
void suggest_consider(struct suggestion *suggestion, struct str spelling, const char *answer);
