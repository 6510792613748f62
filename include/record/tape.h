/*
 * The frames of a recording, in a file or in memory. There is no index: frames are found by their
 * marker and by halving, so memory does not grow with a file and damage stays local.
 */
#pragma once

#include "record/format.h"

struct tape {
	struct preamble preamble;
	int fd;		   /* borrowed; -1 if the bytes are in memory */
	struct buf memory; /* from offset `start` on */
	uint64_t start, end;
	struct frame first, last; /* whole samples; their numbers are 0 while there is none */
	bool recovered;		  /* the preamble was damaged */
	int read_error;		  /* the latest errno: what cannot be read counts as damaged */
};

/* A regular file. */
int tape_open_file(struct tape *tape, int fd, struct error *err);
void tape_open_memory(struct tape *tape, const struct preamble *preamble);
void tape_free(struct tape *tape);

/* In memory. The bytes need not be whole frames. Beyond limit, the oldest chains give way. */
void tape_append(struct tape *tape, struct str bytes, size_t limit);

/* The result may point into scratch. ptr is NULL if the bytes cannot be read. */
struct str tape_read(struct tape *tape, uint64_t offset, size_t len, struct buf *scratch);
/* Writes the preamble, then the bytes from `offset` to the end of the last sample. 0 or -errno. */
int tape_copy(struct tape *tape, uint64_t offset, int fd);

/* The first whole frame, of any kind, that starts at `offset` or later. */
bool tape_next_frame(struct tape *tape, uint64_t offset, struct frame *frame);
/* The same for a key frame. */
bool tape_next_key(struct tape *tape, uint64_t offset, struct frame *frame);

enum axis {
	AXIS_NUMBER,
	AXIS_MONO,
	AXIS_WALL,
};

int64_t mark_on_axis(struct mark mark, enum axis axis);

/* The last sample at or before a place, or else the first. */
struct frame tape_find(struct tape *tape, enum axis axis, int64_t place);

static inline struct extent tape_extent(const struct tape *tape)
{
	return (struct extent){ tape->first.mark, tape->last.mark, tape->end - tape->start };
}
