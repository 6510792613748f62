/* What is stuck or slow in the samples of a tracker, and whose fault it is. */
#pragma once

#include "diagnose/finding.h"
#include "track/tracker.h"

/* Sets row.peer and listener on every entry of the latest sample, to NULL where there is none. */
void diagnose_join(struct tracker *tracker, const struct breather *breather);

struct diagnosis *diagnosis_new(void);
void diagnosis_free(struct diagnosis *diagnosis);
/* For -N: the user's shell is in another namespace, so suggested commands must enter this one. */
void diagnosis_set_elsewhere(struct diagnosis *diagnosis);

/*
 * Once a sample, after the join and the owners: sets row.verdict on the selected entries. It reads
 * no clock, and asks the host for all that the functions below need. It starts afresh after
 * tracker_clear().
 */
void diagnosis_update(struct diagnosis *diagnosis, struct tracker *tracker,
		      const struct breather *breather);

/* A counter of a namespace that moved in the last few seconds. */
struct counter_rate {
	const char *name;  /* as nstat spells it; a UDP one includes IPv6 */
	const char *label; /* "listen overflows" */
	double rate;	   /* per second */
	uint32_t netns;	   /* 0, or another namespace that has a finding */
	bool trouble;	   /* false for plain traffic, such as opens */
};

struct conclusions {
	const struct finding *const *findings; /* worst first */
	size_t finding_count;
	const struct finding_event *events; /* since the conclusions of an earlier sample */
	size_t event_count;
	const struct counter_rate *counters;
	size_t counter_count;
	int64_t time;	   /* wall clock, of the sample */
	uint32_t judged;   /* selected sockets */
	uint32_t unknown;  /* those among them that are TCP connections without tcp_info */
	uint32_t nameless; /* those that are open in a process which is not known */
	/* Findings that are between one failed connection and the next, and so have no members. */
	const struct finding *const *lapsed;
	size_t lapsed_count;
	bool counts_idle; /* a finding rests on connections that do nothing but hold a port */
};

/*
 * For the entries that are selected now. Call it once the sample is complete, as often as you like.
 * All that it and the functions below return is valid until diagnosis_update() next returns, so a
 * breather may read it.
 */
const struct conclusions *diagnosis_conclude(struct diagnosis *diagnosis);

/* The finding of which the entry is a member, or NULL. */
const struct finding *diagnosis_finding_of(const struct diagnosis *diagnosis,
					   const struct tracked *entry);

/* What a socket is doing: "idle for 3 s", "sending 100Mbps, at its pacing limit". */
void diagnosis_put_plain(struct buf *out, const struct diagnosis *diagnosis,
			 const struct tracked *entry);

enum occupation {
	OCCUPATION_FINDING,
	OCCUPATION_MOVING,
	OCCUPATION_WAITING,
	OCCUPATION_IDLE,
	OCCUPATION_LISTENING,
	OCCUPATION_TIME_WAIT,
	OCCUPATION_OTHER,
	OCCUPATION_COUNT,
};

/* What the selected sockets are doing. */
struct overview {
	uint32_t counts[OCCUPATION_COUNT];
};

struct overview diagnosis_overview(const struct diagnosis *diagnosis);

/* Requests of one program to one service, or to it, that have long had no answer. */
struct wait {
	const struct tracked *example;
	uint32_t count;
	int64_t longest;
};

typedef VEC(struct wait) wait_list;

/* Among the selected sockets, the largest first. The caller frees the items. */
wait_list diagnosis_waits(const struct diagnosis *diagnosis, const struct breather *breather);
/* "nginx waits for app at 127.0.0.1:9000 on 10 connections, for up to 13 s" */
void wait_put_text(struct buf *out, const struct wait *wait);

/* The way that data takes. */
enum stage {
	STAGE_NONE, /* nothing flows, or nothing is known */
	STAGE_WRITER,
	STAGE_SEND_BUFFER,
	STAGE_NETWORK,
	STAGE_WINDOW,
	STAGE_RECEIVE_BUFFER,
	STAGE_READER,
};

struct bottleneck {
	/* One is the entry and the other its peer, which is NULL if it is elsewhere. */
	const struct tracked *sender, *receiver;
	enum stage stage;
};

/* For the direction that is in trouble, or else the busier one. */
struct bottleneck diagnosis_bottleneck(const struct diagnosis *diagnosis,
				       const struct tracked *entry);
