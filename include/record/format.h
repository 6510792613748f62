/* The envelope of a recording, and its limits. docs/recording-format.md is the specification. */
#pragma once

#include "base/error.h"
#include "record/mark.h"
#include "record/squeeze.h"

enum {
	RECORDING_VERSION = 1,
	PREAMBLE_SIZE = 32,
	FRAME_HEADER_SIZE = 52,
	MARKER_SIZE = 8,
	RECOVERY_SPAN = 16 << 20, /* within which a frame is sought, if the preamble is damaged */

	PAYLOAD_MAX = 256 << 20, /* of one frame, packed or not */
	CHAIN_MAX = 1024,	 /* samples from one key frame to the next */
	CHAIN_MEMORY_MAX = 1 << 30,
	RECORDS_MAX = 1 << 22, /* in one sample */
};

enum content {
	CONTENT_SAMPLES,
	CONTENT_TRACE,
};

/* What a file starts with. */
struct preamble {
	/* Starts every frame. It is random, so that no recorded name can pass for a frame. */
	char marker[MARKER_SIZE];
	enum content content;
};

struct preamble preamble_new(enum content content);
void preamble_put(struct buf *out, const struct preamble *preamble);
/* bytes may be too few. The error reads well after the file's name. */
int preamble_parse(struct preamble *preamble, struct str bytes, struct error *err);

/* As opposed to missing, or sound but not for this sockq. */
bool preamble_is_damaged(struct str bytes);
/*
 * Makes it up from the first frame header among the bytes, which it returns. NULL if there is none.
 */
const char *preamble_recover(struct preamble *preamble, struct str bytes);

struct frame {
	struct mark mark;
	uint32_t since_key; /* samples; 0 on a key frame, which needs no other */
	uint32_t packed_size, raw_size;
	bool is_sample;	 /* else of a later kind, to be stepped over */
	uint64_t offset; /* of its header */
};

static inline uint64_t frame_end(const struct frame *frame)
{
	return frame->offset + FRAME_HEADER_SIZE + frame->packed_size;
}

/* Appends a sample's header and its compressed payload. Uses mark and since_key. */
void frame_put(struct buf *out, const struct preamble *preamble, const struct frame *frame,
	       struct pieces payload, struct squeezer *squeezer);
/* Reads FRAME_HEADER_SIZE bytes, and leaves offset alone. False unless they are a sound header. */
bool frame_parse(struct frame *frame, const struct preamble *preamble, const char *header);
