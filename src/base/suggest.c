#include "base/suggest.h"

#include <ctype.h>

enum {
	LONGEST_WORD = 40
};

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours each count 1. */
static size_t edit_distance(struct str a, struct str b)
{
	uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a.len; i++) {
		for (size_t j = 0; j <= b.len; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}

			int best = cost[i - 1][j - 1] + !same_letter(a.ptr[i - 1], b.ptr[j - 1]);

			best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && same_letter(a.ptr[i - 1], b.ptr[j - 2]) &&
			    same_letter(a.ptr[i - 2], b.ptr[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a.len][b.len];
}

void suggest_consider(struct suggestion *suggestion, struct str spelling, const char *answer)
{
	struct str typed = suggestion->typed;

	if (typed.len > LONGEST_WORD || spelling.len > LONGEST_WORD)
		return;

	size_t distance = edit_distance(typed, spelling);
	size_t longer = MAX(typed.len, spelling.len);

	if (distance * 2 > longer)
		return;
	/* On a tie the longer word wins, since letters are more often left out than mistaken. */
	distance = distance * (LONGEST_WORD + 1) + LONGEST_WORD - spelling.len;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = answer;
		suggestion->distance = distance;
	}
}
