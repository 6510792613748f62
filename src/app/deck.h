/*
 * Time in the live view. One sampler runs in front: it takes the live samples, follows a stream,
 * or reads ahead through a file, and it writes the journal. Another shows any earlier moment.
 */
#pragma once

#include "app/timeline.h"
#include "view/view.h"

struct reel {
	struct sampler sampler;
	struct scene scene;
	struct mark at; /* number 0 while it holds no sample */
};

struct deck {
	struct session *session;
	struct timeline *timeline;
	struct reel front, back;
	struct journal journal;
	struct view_status status;
	const struct map *reach; /* the caller keeps it up to date, from view_reach() */
	bool finished;		 /* -c or --duration has been reached */
	bool failed;		 /* a recording could not be written or read to its end */

	/* Private */
	uint64_t wanted;    /* the sample to show from the back; 0 to follow the front */
	bool back_is_stale; /* the query has changed under it */
	bool back_is_abridged;
	bool idle_ones_count; /* towards a finding, so none may be left out */
	bool seeking_finding; /* beyond what has been read ahead */
	bool front_had_turn;  /* the two take turns, so that neither can starve the other */
	int64_t play_at;      /* monotonic: when a file's next sample is due */
	int64_t last_cost;    /* processor time of the last live sample */
	int64_t drawn_at;
	uint64_t samples_shown;
	int64_t began; /* monotonic time of the first sample shown */
};

/* deck_close() must follow, also after a failure. */
int deck_open(struct deck *deck, struct session *session, struct breather breather,
	      struct error *err);
void deck_close(struct deck *deck);

/*
 * Does one piece of work, or else sleeps until some is due or fd is readable. Returns 1 if the
 * picture has changed, 0 or -errno. It sleeps no later than a monotonic deadline, if that is set.
 */
int deck_run(struct deck *deck, int fd, int64_t deadline, struct error *err);

/* deck_controls.c: these only note a wish, so they may be called during a sample */
void deck_toggle_pause(struct deck *deck);
void deck_step(struct deck *deck, int64_t samples);
void deck_seek(struct deck *deck, int64_t wall);
void deck_show(struct deck *deck, uint64_t number);
void deck_seek_finding(struct deck *deck, bool forward);
void deck_change_pace(struct deck *deck, bool up);

/* Between samples, once the session's query has changed. `restart` if the plan has too. */
void deck_requery(struct deck *deck, bool restart);

/* For the controls */
void deck_say(const struct deck *deck, const char *text);
void deck_schedule_play(struct deck *deck);
void deck_apply_interval(struct deck *deck);
