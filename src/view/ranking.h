/*
 * The lines of a table in their order. Keys are extracted once, and only the part that is looked
 * at is ever sorted, so a screen costs time linear in the number of lines. Zeroed is empty.
 */
#pragma once

#include "base/map.h"
#include "field/field.h"

struct rank {
	uint64_t lead;		 /* the first eight bytes of the sort key */
	uint64_t tie;		 /* the line's place where sort keys are equal */
	uint64_t key;		 /* which line it is */
	uint32_t rest, rest_len; /* the other bytes of the sort key, in ranking.rests */
};

struct ranking {
	VEC(struct rank) ranks;
	struct buf rests;
	size_t pending; /* where the sort key of the next line starts in rests */
	size_t sorted_from, sorted_to;
};

void ranking_clear(struct ranking *ranking);
void ranking_free(struct ranking *ranking);

/* A line is any number of values, most significant first, and then ranking_add(). */
void ranking_put_value(struct ranking *ranking, enum type type, struct value value,
		       bool descending);
void ranking_add(struct ranking *ranking, uint64_t tie, uint64_t key);

/* The key of the line at a position. */
uint64_t ranking_key_at(struct ranking *ranking, size_t position);
/* The position of a line, or SIZE_MAX. */
size_t ranking_position(const struct ranking *ranking, uint64_t key);
