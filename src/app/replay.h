/* Recordings as sources. */
#pragma once

#include "app/sampler.h"
#include "playback.h"
#include "record/recording.h"

/* The source and the host of a session with --replay. */
struct replay {
	struct playback playback;
	struct recording recording;
	const struct session *session;
	struct options options; /* the session's, with what the recording settles */
	struct mark at;		/* number 0 without --at */
	enum pace pace;
	bool started;
};

/*
 * Like session_attach_replay(), for a recording of any name and a time that may be NULL. Free the
 * result through its source and its player's host. NULL on failure.
 */
struct replay *replay_open(const struct session *session, const char *path, const char *at,
			   enum pace pace, struct error *err);

static inline struct replay *replay_of_source(struct source *source)
{
	return CONTAINER_OF(source, struct replay, playback.source);
}

/* Back to where the run began. False if a pipe has gone on for too long, or may still. */
bool replay_rewind(struct replay *replay);

/* Refuses an output that is the very file that is being replayed. */
int replay_check_output(const struct session *session, const char *path, struct error *err);
