/* The state that the files of this area share. */
#pragma once

#include "base/arena.h"
#include "counters.h"
#include "crowds.h"

/* One for each id of the tracker: all that an idle socket costs. */
struct mark {
	struct watch *watch;
	uint32_t crowd; /* its position in this sample, or MAP_NONE */
};

/* A socket that a standing verdict applies to. */
struct claim {
	struct tracked *entry;
	struct tracked
		*subject; /* that the rule judged: the entry, its listener, or one of a crowd */
	struct standing *standing;
	const struct crowd *crowd;
};

/* A finding, and what it takes to keep it up to date. */
struct dossier {
	struct finding finding;
	struct arena words;
	VEC(struct member) members;
	uint64_t fold;
	const char *onset;
	int64_t since, seen_at; /* monotonic */
	const struct claim *example;
	uint32_t claim_count;
	uint32_t place; /* among the filled */
	bool announced;
	bool was_matching; /* in the last sample in which it had members */
	bool mixed;	   /* it takes whatever would be one finding too many */
};

struct diagnosis {
	const struct tracker *tracker;
	struct moment time;
	VEC(struct mark) marks;
	VEC(struct tracked *) active;
	VEC(struct claim) claims;
	struct crowds crowds;
	bool counts_idle; /* as in the conclusions */
	struct counters counters;
	bool elsewhere;

	VEC(struct dossier *) dossiers;
	VEC(struct dossier *) ended;
	struct map by_fold;
	/* The dossiers of the last filling, and for each member's id the place of its worst one. */
	VEC(struct dossier *) filled;
	struct map worst;
	struct map enrolled; /* finding and socket, for the sockets that are in several */
	uint64_t last_id;
	size_t claims_selected; /* when the dossiers were last filled */

	bool concluded;
	struct conclusions conclusions;
	VEC(const struct finding *) findings, lapsed;
	VEC(struct finding_event) events;
};

/* NULL for an entry that no update has seen. */
static inline struct mark *diagnosis_mark(const struct diagnosis *diagnosis,
					  const struct tracked *entry)
{
	return entry && entry->id < diagnosis->marks.len ? &diagnosis->marks.items[entry->id]
							 : NULL;
}

static inline struct watch *diagnosis_watch(const struct diagnosis *diagnosis,
					    const struct tracked *entry)
{
	const struct mark *mark = diagnosis_mark(diagnosis, entry);

	return mark ? mark->watch : NULL;
}

/* The two sides only. */
static inline void diagnosis_facts(struct facts *facts, const struct diagnosis *diagnosis,
				   const struct tracked *entry)
{
	const struct tracked *peer = entry_peer(entry);

	*facts = (struct facts){ 0 };
	side_read(&facts->self, entry, diagnosis_watch(diagnosis, entry), diagnosis->time.mono);
	if (peer)
		side_read(&facts->peer, peer, diagnosis_watch(diagnosis, peer),
			  diagnosis->time.mono);
}

/* A claim counts if either of its ends is selected. */
static inline bool claim_is_selected(const struct claim *claim)
{
	const struct tracked *peer = entry_peer(claim->entry);

	return claim->entry->selected || (peer && peer->selected && !claim->crowd);
}

/* Sorts the selected claims into dossiers, and words those. */
void dossiers_fill(struct diagnosis *diagnosis);
/* Rewrites the finding from its example, if the rule matched that in this sample. */
void dossier_word(struct dossier *dossier, struct diagnosis *diagnosis);
void dossiers_free(struct diagnosis *diagnosis);
