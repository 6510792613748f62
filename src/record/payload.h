/* Writes the sections of one sample, record by record. Zeroed is ready. */
#pragma once

#include "model/host.h"
#include "record/about.h"
#include "record/squeeze.h"
#include "wire.h"

enum {
	MODELS = 61
};

struct payload {
	struct buf sections[SECTION_COUNT];
	struct buf scratch;
	struct str pieces[2 * SECTION_COUNT]; /* the heading and the content of each section */
	struct payload_state {
		uint32_t records;
		uint64_t memory; /* that a reader will spend on them */
		/* What the reader assumes until a step says otherwise */
		uint32_t cursor, tick, kind, netns;
		struct moment time;
		bool missed;
		enum step run_step;
		uint32_t run_length;
		uint32_t owners_until; /* the record after the last one whose owners were put */
		struct model {
			const struct nlmsghdr *msg;
			uint32_t record;
		} models[MODELS];
	} state;
};

void payload_begin(struct payload *payload, struct moment time, const struct about *about);
/* The result holds until the next payload_begin(). */
struct pieces payload_end(struct payload *payload);
void payload_free(struct payload *payload);

/* These hold for the records that follow. */
void payload_set_time(struct payload *payload, struct moment time);
void payload_set_missed(struct payload *payload, bool missed);
void payload_set_tick(struct payload *payload, uint32_t tick);

/* Each adds a record. position is the socket's in the sample before. */
void payload_add_idle(struct payload *payload, uint32_t position);
void payload_add_changed(struct payload *payload, uint32_t position, const char *delta, size_t len);
/* The message must stay where it is until payload_end(). age is as SECTION_AGES holds it. */
void payload_add_new(struct payload *payload, const struct sock *sock, uint64_t age);

/* Of the record that was added last. */
void payload_put_owners(struct payload *payload, struct holders holders);
