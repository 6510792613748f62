/* Answers that have been found, kept until they are all forgotten together. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/str.h"
#include "model/host.h"

struct memo_entry {
	struct question question;
	const char *answer; /* NULL if it is known to have none */
};

struct memo {
	VEC(struct memo_entry) entries;
	struct map positions;
	struct arena strings;
};

bool same_question(const struct question *a, const struct question *b);

/* NULL if the question is new. Valid until the next memo_put(). */
const struct memo_entry *memo_get(const struct memo *memo, const struct question *question);
/* Returns the memo's copy of the answer, whose ptr may be NULL. An earlier answer stands. */
const char *memo_put(struct memo *memo, const struct question *question, struct str answer);
void memo_free(struct memo *memo); /* leaves it empty and usable */
