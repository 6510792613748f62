/* A tape as a source, for replays and for the history of the live view. */
#pragma once

#include "record/player.h"

/* Yields the samples of a tape from where it was placed, up to a number. */
struct playback {
	struct source source;
	struct tape *tape;
	struct player *player;
	uint64_t last;
	uint64_t stride; /* well before the last, only every so many samples are yielded */
	bool placed;	 /* the player is at the sample that comes next */
};

/* Its source has no `free`. */
int playback_init(struct playback *playback, struct tape *tape, const char *name,
		  struct notifier *notifier, struct error *err);
void playback_free(struct playback *playback);

/* So that it ends with the sample of that number, and starts as early as those needs call for. */
void playback_lead_up_to(struct playback *playback, uint64_t number, uint32_t needs);

/* Those of its source, for a source that builds on them. */
int playback_advance(struct source *source, struct moment *time, struct error *err);
int playback_dump(struct source *source, const struct request *request, batch_fn *emit,
		  void *context, struct error *err);
