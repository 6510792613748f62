/*
 * The sockets of successive samples, matched by sock_key(). An entry is updated in place, and keeps
 * only the vitals of the sighting before, so memory stays near one copy of a dump.
 */
#pragma once

#include "base/map.h"
#include "model/clocks.h"
#include "model/request.h"
#include "model/row.h"

enum sighting {
	SIGHTING_SEEN,	 /* in the latest sample */
	SIGHTING_MISSED, /* not in it, but not known to be gone: the row is a sample old */
	SIGHTING_CLOSED, /* gone; the row is its last, with final totals if a close event came */
};

/* It stays at its address, and keeps its id, until a tracker_begin() after it has closed. */
struct tracked {
	struct row row; /* its event is OPENED or CLOSED in the sample where that happened */
	struct past past;
	struct tracked *listener; /* that accepted it, or that it connects to; with NEED_PEERS */
	uint64_t key;
	uint64_t digest;       /* of the last glimpse, if no message has come without one since */
	int64_t seen_at;       /* monotonic: the last sighting, or the close */
	uint32_t id;	       /* below tracker.id_limit, for side tables; reused after a close */
	uint32_t first_sample; /* equal to tracker.sample when a side table must start afresh */
	uint32_t joint_sample; /* the earlier first_sample of the connection's two ends */
	uint32_t position;     /* on the list */
	uint16_t capacity;     /* of the memory at row.sock.msg */
	uint8_t sighting;      /* enum sighting */
	bool selected : 1;     /* by the query; the others are there as peers and listeners */
	bool was_selected : 1; /* in the sample before */
	bool short_lived : 1;  /* first known from its close event */
	bool close_heard : 1;  /* a close event has come */
	bool dumped : 1;       /* the latest dump had it */
	bool glimpsed : 1;     /* in this sample */
	bool still : 1;	       /* nothing but its clocks has changed since the sample before */
};

typedef VEC(struct tracked *) tracked_list;

/* An entry's next message, and how it differs from the present one. */
struct replacement {
	const struct nlmsghdr *msg; /* without MD5 keys; may be NULL if it is idle */
	bool same_shape;	    /* length, type, table, origin and namespace */
	enum idleness idleness;
	uint32_t tick;
};

struct tracker_observer {
	/* An entry's message is about to be replaced. */
	void (*replacing)(void *context, const struct tracked *entry,
			  const struct replacement *next);
	/* A close event is about to be taken in. */
	void (*closing)(void *context, const struct sock *event, struct moment time);
	void *context;
};

struct tracker {
	/* The latest sample in the order of its dump, then the missed and the closed. */
	tracked_list list;
	struct moment time;
	int64_t elapsed; /* since the sample before; 0 on the first */
	uint32_t sample; /* counts from 1 */
	uint32_t id_limit;
	uint32_t short_lived; /* connections that came and went within the last interval */
	int64_t linger;	      /* how long closed entries stay, beyond the sample that closed them */
	bool knows_age;	      /* a socket that appears has really just opened */
	struct host *host;
	struct tracker_observer observer;

	/* Private */
	tracked_list next_list;
	tracked_list dropped; /* off the list, but readable until the next sample begins */
	size_t cursor;	      /* where in the list the next socket of the dump is expected */
	VEC(struct tracked *) blocks;
	VEC(uint32_t) free_ids;
	struct map ids;
};

#define TRACKER_FOR_EACH(entry, tracker)                                     \
	for (struct tracked **at_ = (tracker)->list.items,                   \
			    *entry; /* NOLINT(bugprone-macro-parentheses) */ \
	     at_ && at_ < (tracker)->list.items + (tracker)->list.len && ((entry) = *at_); at_++)

enum {
	TRACKER_PREFETCH_AHEAD = 8
};

/*
 * For a loop that is at this position of the list. Entries come to lie in memory in another order
 * than on the list, so each would be a cache miss.
 */
static inline void tracker_prefetch(const struct tracker *tracker, size_t position,
				    bool with_message)
{
	enum {
		AHEAD = TRACKER_PREFETCH_AHEAD,
		CACHE_LINE = 64,
		USUAL_MESSAGE = 512,
	};

	if (position + 2 * AHEAD >= tracker->list.len)
		return;

	const char *far = (const char *)tracker->list.items[position + 2 * AHEAD];
	const char *near = (const char *)tracker->list.items[position + AHEAD]->row.sock.msg;

	for (size_t offset = 0; offset < sizeof(struct tracked); offset += CACHE_LINE)
		__builtin_prefetch(far + offset);
	for (size_t offset = 0; with_message && offset < USUAL_MESSAGE; offset += CACHE_LINE)
		__builtin_prefetch(near + offset);
}

/*
 * A sample is: begin, add for each socket and close event, settle for each entry that is not
 * `dumped`, end. Until end, `list` is that of the sample before, and its entries can be read.
 */
void tracker_begin(struct tracker *tracker, struct moment time);
/* Returns the entry if a dumped socket is new to the tracker, else NULL. */
struct tracked *tracker_add(struct tracker *tracker, const struct sock *sock, struct moment time);
/* As offer() of struct recall. An entry whose message stands counts as added. */
bool tracker_glimpse(struct tracker *tracker, const struct glimpse *glimpse);
/* For an entry that the dump missed: whether it is known to be gone. Two misses also close it. */
void tracker_settle(struct tracker *tracker, struct tracked *entry, bool gone);
void tracker_end(struct tracker *tracker);

/* NULL if there is none. */
struct tracked *tracker_find(const struct tracker *tracker, uint64_t key);
/* Forgets every socket, as after a jump in time. Settings stay. */
void tracker_clear(struct tracker *tracker);

/* Its present vitals, or for a socket without counters, as in TIME-WAIT, the last totals. */
struct vitals tracked_totals(const struct tracked *entry);
/* Whether its byte counters have risen since the sighting before. */
bool tracked_has_carried(const struct tracked *entry);

static inline const struct tracked *tracked_of_row(const struct row *row)
{
	return row ? CONTAINER_OF(row, const struct tracked, row) : NULL;
}

/* Its peer and the listeners of both, which explain it even where the query leaves them out. */
struct relatives {
	const struct tracked *items[3]; /* any may be NULL */
};

static inline struct relatives tracked_relatives(const struct tracked *entry)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);

	return (struct relatives){ { peer, entry->listener, peer ? peer->listener : NULL } };
}
