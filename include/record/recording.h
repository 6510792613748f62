/* A recording on its way in, from a file or a pipe. */
#pragma once

#include "record/tape.h"

enum {
	/* How much of a pipe or of a live run is kept in memory. */
	HISTORY_BYTES = 56 << 20
};

struct recording {
	struct tape tape;
	const char *name;
	int fd;
	bool arriving;	   /* through a pipe that has not ended */
	struct mark first; /* stays when the tape drops it */
};

/*
 * The path is borrowed; "-" is stdin. On a pipe it waits for the first sample. A recording without
 * one is an error. recording_close() must follow, also after a failure.
 */
int recording_open(struct recording *recording, const char *path, struct error *err);
void recording_close(struct recording *recording);

/* While it is arriving: reads once, which may block. -EINTR on a signal. */
int recording_receive(struct recording *recording, struct error *err);
