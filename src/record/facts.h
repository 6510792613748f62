/* Questions to a host, with their answers. Zeroed is empty. */
#pragma once

#include "base/map.h"
#include "model/host.h"
#include "wire.h"

struct known_fact {
	struct question question; /* owns its name */
	char *answer;		  /* NULL if the host had none */
	uint64_t sample;	  /* in which it was last asked or given */
	bool fleeting;
	/* While recording */
	bool unwritten;
	bool followed; /* the questions that its answer leads to have been asked */
};

struct facts {
	VEC(struct known_fact) list;
	struct map positions;
};

/* NULL if there is none. An address holds until the next facts_add(). */
struct known_fact *facts_find(const struct facts *facts, const struct question *question);
/* The one that is there, or a new one without an answer. */
struct known_fact *facts_add(struct facts *facts, const struct question *question);
void facts_free(struct facts *facts);

void fact_put(struct buf *out, const struct known_fact *fact);
/* Reads what fact_put() wrote. Returns the memory that it may have taken. */
size_t facts_read(struct facts *facts, struct reader *reader, uint64_t sample);
