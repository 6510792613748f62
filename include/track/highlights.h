/*
 * The totals of a run of any length, and the stories of its busiest and its worst sockets, in
 * bounded memory. Times are those of the wall clock.
 */
#pragma once

#include "track/curve.h"
#include "track/meter.h"
#include "track/occasion.h"

enum story_curve {
	STORY_RECV_Q,
	STORY_SEND_Q,
	STORY_TX_RATE,
	STORY_RX_RATE,
	STORY_CWND,
	STORY_SSTHRESH,
	STORY_RTT,
	STORY_MIN_RTT,
	STORY_RETRANS_RATE,
	STORY_DROP_RATE,
	STORY_CURVES,
};

enum ranking_kind {
	RANKING_WORST,
	RANKING_BUSIEST,
	RANKING_KINDS,
};

struct totals {
	uint64_t acked, received, retransmits;
	int64_t time;
};

/* A socket from the time when it first stood out. */
struct story {
	uint64_t key;
	float scores[RANKING_KINDS]; /* for the busiest, the bytes moved */
	/* Escaped, as by escape_text() */
	struct buf local, peer, process, peer_process, netns, cc;
	const char *proto;
	uint32_t pid;
	enum state state;
	enum verdict verdict; /* its worst */
	bool closed;
	int64_t first, last;
	double retransmits;
	struct totals rated; /* in a trace: where the current interval of the rates began */
	struct curve curves[STORY_CURVES];
};

enum total_curve {
	TOTAL_SOCKETS,
	TOTAL_TROUBLED,
	TOTAL_RECV_Q,
	TOTAL_SEND_Q,
	TOTAL_TX_RATE,
	TOTAL_RX_RATE,
	TOTAL_OPEN_RATE,
	TOTAL_RETRANS_RATE,
	TOTAL_DROP_RATE,
	TOTAL_EVENT_RATE,
	TOTAL_CURVES,
};

enum {
	STORIES_MAX = 64 /* of each ranking */
};

/* Zeroed is empty. */
struct highlights {
	struct occasion occasion; /* of a trace, the samples are its events */
	bool is_trace;
	struct curve totals[TOTAL_CURVES];
	uint64_t most_sockets;
	double acked, received, retransmits;
	struct meter meter;
	struct openings openings;

	struct league {
		struct map scores; /* the bits of a float, for each live socket that has one */
		struct map places;
		struct story *stories[STORIES_MAX];
		size_t count;
		float weakest; /* at most the lowest score among the stories, once they are full */
	} leagues[RANKING_KINDS];

	/* Of a trace: the interval that is being counted */
	int64_t counting_since;
	uint32_t events, retransmit_events;
};

/* Once for each sample: takes in the selected entries. */
void highlights_add_sample(struct highlights *highlights, const struct tracker *tracker);
void highlights_add_event(struct highlights *highlights, const struct row *row);
/* Puts each league's stories in order, the highest score first. Nothing may be added after. */
void highlights_finish(struct highlights *highlights);
/*
 * After that, where the samples can be played again: forgets the curves, so that
 * highlights_retell() can give each story from its socket's beginning.
 */
void highlights_rewind(struct highlights *highlights);
void highlights_retell(struct highlights *highlights, const struct tracker *tracker);
void highlights_free(struct highlights *highlights);
