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

/* The letters that one word has and the other lacks: a lower bound, at a fraction of the cost. */
static size_t least_distance(struct str a, struct str b)
{
	uint8_t unpaired[32] = { 0 }; /* by the low bits, which ignore letter case */
	size_t pairs = 0;

	for (size_t i = 0; i < a.len; i++)
		unpaired[a.ptr[i] & 31]++;
	for (size_t i = 0; i < b.len; i++) {
		bool paired = unpaired[b.ptr[i] & 31];

		unpaired[b.ptr[i] & 31] -= paired;
		pairs += paired;
	}
	return MAX(a.len, b.len) - pairs;
}

void suggest_consider(struct suggestion *suggestion, struct str spelling, const char *answer)
{
	struct str typed = suggestion->typed;
	size_t longer = MAX(typed.len, spelling.len);
	size_t most = suggestion->best ? MIN(longer / 2, suggestion->distance) : longer / 2;

	if (longer > LONGEST_WORD || longer - MIN(typed.len, spelling.len) > most ||
	    least_distance(typed, spelling) > most)
		return;

	size_t distance = edit_distance(typed, spelling);

	/* On a tie the longer word wins, since letters are more often left out than mistaken. */
	if (distance > most || (suggestion->best && distance == suggestion->distance &&
				spelling.len <= suggestion->best_len))
		return;
	*suggestion = (struct suggestion){ typed, answer, distance, spelling.len };
}
