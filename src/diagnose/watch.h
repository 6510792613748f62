/* What is remembered of a socket while anything happens on it, and what a rule sees of it. */
#pragma once

#include "diagnose/finding.h"
#include "ends.h"
#include "model/tcp_info.h"

#define MSEC(n) ((int64_t)(n)*USEC_PER_MSEC)

#define DNS_PORT 53

/* A queue must be seen to stand still this long. Just under a second, so one interval will do. */
#define STALL_TIME MSEC(900)

/* The recent past is two of these, the newer one still filling. */
#define TALLY_SPAN MSEC(1500)

/* States that come and go between samples, so that only their share of the sightings tells. */
enum sign {
	SIGN_UNREAD,	  /* the receive queue is not empty */
	SIGN_BACKLOG,	  /* it takes half of its buffer */
	SIGN_ALL_SENT,	  /* the send buffer is full, and all of it is in flight */
	SIGN_PATH_QUEUE,  /* data waits to be sent, and the round trip is far above its minimum */
	SIGN_LOCAL_QUEUE, /* the same, with sent packets still on this host */
	SIGN_NAGLE,	  /* a short segment waits for the ACK of the one before */
	SIGN_UNWRITABLE,  /* unix: a blocked writer would not be woken */
	SIGN_DRAINING,	  /* unix: less is queued than in the sample before */
	SIGN_FILLING,
	SIGN_COUNT,
};

enum sum {
	SUM_SPAN, /* microseconds, as are the next three */
	SUM_BUSY,
	SUM_RWND_LIMITED,
	SUM_SNDBUF_LIMITED,
	SUM_ACKED, /* bytes */
	SUM_RECEIVED,
	SUM_READ,
	SUM_SEGS_OUT,
	SUM_SEGS_IN,
	SUM_RETRANS, /* less those that the peer reported as duplicates */
	SUM_DROPS,
	SUM_RECV_Q, /* over the sightings, for a mean */
	SUM_RTT,
	SUM_COUNT,
};

struct tally {
	float sums[SUM_COUNT];
	uint16_t sightings;
	uint16_t signs[SIGN_COUNT];
};

/* A verdict that is in force. Times are monotonic. */
struct standing {
	const struct rule *rule; /* NULL if there is none */
	int64_t since, seen_at;
	uint64_t fold; /* the key of its finding; 0 until it has one */
	bool certain, since_is_bound;
};

/* The stalls of one direction from which its reader came back. Times are in microseconds. */
struct bursts {
	int64_t pause;	 /* the one under way, or 0 */
	int64_t longest; /* of those that ended; 0 if none has */
	int64_t flowing; /* since the last pause */
	int64_t span;	 /* from the start of the first pause to that of this one */
	uint64_t bytes;	 /* in that span */
};

/* Times are monotonic. */
struct watch {
	struct tally older, newer;
	struct standing standing;
	struct bursts sending, reading;
	int64_t began_at;
	int64_t sent_at; /* when the send queue last moved or was empty */
	int64_t read_at; /* the same for the receive queue, or a listener's accept queue */
	/* Loss is rare, so slow flows need a longer memory. These three fade. */
	float lost, sent, loss_span;
	float losing_for;    /* from the first retransmission in that memory to the latest */
	float since_loss;    /* microseconds, both */
	uint32_t longest_ms; /* on a listener: the longest wait in its queue now */
	bool from_start;     /* the socket was already there, and busy, when sampling began */
	bool was_read;	     /* read_at is a read that was seen */
	bool was_stalled;    /* in the sample before */
};

struct side {
	const struct tracked *entry; /* NULL for a peer that is not on this host */
	const struct sock *sock;
	const struct watch *watch; /* NULL if nothing has happened lately */
	struct tcp_stats tcp;	   /* what the kernel did not send reads 0 */
	size_t tcp_len;
	struct skmem mem;
	enum tcp_timer timer;
	unsigned retries;
	int64_t expires;
	struct tally recent;
	/* How long it has been seen: at all, with its send queue still, and with data unread. */
	int64_t watched_for, unsent_for, unread_for;
};

#define SIDE_HAS(side, member) ((side)->tcp_len >= TCP_STATS_END(member))

/* watch may be NULL. */
void side_read(struct side *side, const struct tracked *entry, const struct watch *watch,
	       int64_t now);

/* False for the idle, which need no watch. */
bool entry_is_active(const struct tracked *entry);

struct watch *watch_new(const struct tracked *entry, const struct tracker *tracker);
/* Adds the entry's latest sighting. */
void watch_observe(struct watch *watch, const struct tracked *entry, int64_t now);
/* Whether it remembers nothing but idleness. */
bool watch_is_spent(const struct watch *watch);
/* So that a stall is not taken for slowness once it is over. */
void watch_forget(struct watch *watch);

static inline double side_sum(const struct side *side, enum sum sum)
{
	return side->recent.sums[sum];
}

static inline double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

/* Per second. */
static inline double side_rate(const struct side *side, enum sum sum)
{
	return ratio(side_sum(side, sum) * USEC_PER_SEC, side_sum(side, SUM_SPAN));
}

/* Of the recent time, from 0 to 1. */
static inline double side_time_share(const struct side *side, enum sum sum)
{
	return MIN(ratio(side_sum(side, sum), side_sum(side, SUM_SPAN)), 1);
}

/* Of the recent sightings, from 0 to 1. */
static inline double side_sign_share(const struct side *side, enum sign sign)
{
	return ratio(side->recent.signs[sign], side->recent.sightings);
}

static inline double side_mean(const struct side *side, enum sum sum)
{
	return ratio(side_sum(side, sum), side->recent.sightings);
}

static inline bool side_moves_data(const struct side *side)
{
	/* A FIN counts as one byte. */
	return side_sum(side, SUM_ACKED) + side_sum(side, SUM_RECEIVED) > 1;
}

/* Since data last went either way. */
static inline int64_t side_silence(const struct side *side)
{
	return MSEC(MIN(side->tcp.last_data_sent, side->tcp.last_data_recv));
}

/* 0 until there has been a round trip. */
static inline uint32_t side_min_rtt(const struct side *side)
{
	return side->tcp.min_rtt == UINT32_MAX ? 0 : side->tcp.min_rtt;
}
