/* A rule is a test and the words for it. To add a verdict, write one and list it in rules.c. */
#pragma once

#include "watch.h"

/* Longer than a busy server keeps a request waiting. */
#define REQUEST_WAIT MSEC(5000)
/* Above this many bytes a second, on a short path, the limit is a processor and not a fault. */
#define FAST_RATE 50e6
/* Below this round trip, no buffer is too small for the path. */
#define LONG_PATH MSEC(1)

#define FRESH_TIME MSEC(3000)

/* Sockets that mean something only together. */
struct crowd {
	uint64_t key;
	const struct tracked *first; /* the one that best stands for it */
	struct crowd_memory *memory; /* NULL while the crowd is too small to judge */
	uint32_t size;
	uint32_t lingering; /* TIME-WAIT, or long in CLOSE-WAIT */
	uint32_t oldest_ms; /* of those */
	uint32_t fresh;	    /* those of them that are younger than FRESH_TIME */
	uint32_t served;    /* those of them that a server on this host closed */
	bool unclosed;	    /* in CLOSE-WAIT; else they connect to one destination */
};

struct ports {
	uint32_t count; /* in ip_local_port_range; 0 if unknown */
	int tw_reuse;	/* -1 if unknown */
};

struct facts {
	struct side self, peer;
	/* Filled only for the sockets whose rules use them. */
	bool blocked_sending; /* a holder sleeps in a call that writes to this socket */
	double overflow_rate; /* of all accept queues in the namespace */
	const struct crowd *crowd;
	double growth; /* of the crowd, per second */
	struct ports ports;
};

enum belief {
	BELIEF_NO,
	BELIEF_PROBABLY,
	BELIEF_YES,
};

struct match {
	enum belief belief;
	int64_t age;
	bool age_is_seen; /* as opposed to told by the kernel: it may have begun before sampling */
};

#define NO_MATCH ((struct match){ BELIEF_NO })

static inline struct match match_since(bool certain, int64_t age)
{
	return (struct match){ certain ? BELIEF_YES : BELIEF_PROBABLY, age, false };
}

static inline struct match match_seen(bool certain, int64_t age)
{
	return (struct match){ certain ? BELIEF_YES : BELIEF_PROBABLY, age, true };
}

/* For a rule that judges the recent past as a whole. */
static inline struct match match_recent(bool certain, const struct side *side)
{
	return match_seen(certain, (int64_t)side_sum(side, SUM_SPAN));
}

enum blame {
	BLAME_BETWEEN,
	BLAME_SELF,
	BLAME_PEER,
};

struct words;

struct rule {
	enum verdict verdict;
	enum blame blame;
	unsigned stage;	      /* enum stage */
	bool inbound;	      /* it is about what the socket receives */
	bool needs_peer;      /* it matches only where the other end is on this host */
	bool explains_stalls; /* it takes over at once from a verdict that the reader has stopped */
	const char *onset;    /* the text of the event */
	struct match (*test)(const struct facts *facts);
	void (*word)(struct words *words, const struct facts *facts);
};

/* The first rule for that kind of socket that matches, or NULL. */
const struct rule *rules_apply(const struct facts *facts, struct match *match);

/* A verdict outlasts its evidence by this long, so that it does not flicker. */
static inline int64_t verdict_hold(enum verdict verdict)
{
	return verdict_severity(verdict) == SEVERITY_STUCK ? MSEC(2000) : MSEC(3000);
}

/* Takes in what matched in this sample, if anything. A worse verdict cuts a hold short. */
void standing_update(struct standing *standing, const struct rule *rule, struct match match,
		     bool from_start, int64_t now);

bool is_local_reader(const struct side *peer);
bool receives_from_elsewhere(const struct facts *facts);
/* Whether there is enough of a recent past to call anything slow. */
bool side_is_measured(const struct side *side);
bool side_is_window_limited(const struct side *side);
bool side_is_at_pacing_limit(const struct side *side);
/* Whether the receiver's data waits longer to be read than it took to arrive. */
bool reader_lags(const struct side *sender, const struct side *receiver);
/* Whether nothing but the owner's system call can tell that this unix socket is stuck. */
bool unix_may_be_blocked(const struct facts *facts);

enum speaker {
	SPEAKER_NONE,
	SPEAKER_UNKNOWN, /* the last data in each direction passed in one tick of the kernel */
	SPEAKER_SELF,
	SPEAKER_PEER,
};

enum speaker last_speaker(const struct facts *facts);
/* The client spoke last, and all was delivered and read. A one-way stream looks the same. */
bool awaits_answer(const struct facts *facts);

extern const struct rule rule_reader_stopped, rule_own_reader_stopped, rule_zero_window,
	rule_request_unread, rule_reader_slow, rule_own_reader_slow, rule_rcvbuf_small,
	rule_own_rcvbuf_small, rule_peer_window;
extern const struct rule rule_reader_bursts, rule_own_reader_bursts, rule_peer_bursts;
extern const struct rule rule_connect_unanswered, rule_local_drop, rule_probes_unanswered,
	rule_mtu_blackhole, rule_peer_silent;
extern const struct rule rule_sndbuf_small, rule_loss, rule_local_queue, rule_path_queue,
	rule_nagle_delay, rule_tiny_writes;
extern const struct rule rule_accept_queue_full, rule_accept_stalled, rule_accept_bursts;
extern const struct rule rule_unix_reader_stopped, rule_unix_reader_slow, rule_udp_drops,
	rule_dns_unanswered;
extern const struct rule rule_close_wait_leak, rule_ports_exhausted, rule_churn;
