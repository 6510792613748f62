/* What a host's sockets did over some samples, by process and peer, and how two such differ. */
#pragma once

#include "base/arena.h"
#include "field/field.h"
#include "track/meter.h"
#include "track/occasion.h"

enum role {
	ROLE_LISTENER,
	ROLE_INBOUND,
	ROLE_OUTBOUND,
};

extern const char *const role_names[];

enum measure {
	MEASURE_LISTENERS,
	MEASURE_ACCEPT_Q,
	MEASURE_CONNECTIONS,
	MEASURE_SYN_SENT,
	MEASURE_SYN_RECV,
	MEASURE_CLOSE_WAIT,
	MEASURE_CLOSING,
	MEASURE_TIME_WAIT,
	MEASURE_OPENS,
	MEASURE_RECV_Q,
	MEASURE_SEND_Q,
	MEASURE_TX_RATE,
	MEASURE_RX_RATE,
	MEASURE_RTT,
	MEASURE_RETRANS_RATE,
	MEASURE_DROP_RATE,
	MEASURE_COUNT,
};

struct measure_info {
	const char *name;
	enum type type;
	double noise;  /* added to both sides of a ratio, so that small numbers do not shout */
	double ratio;  /* the least that counts as a change */
	double weight; /* of a rise; a fall weighs `fall` times that */
	double fall;
};

extern const struct measure_info measures[MEASURE_COUNT];

/* The sockets of one process with one service or peer. Pids and ephemeral ports play no part. */
struct flow {
	uint64_t key;
	uint64_t
		trait; /* what the key is made of besides the process: the service, or the client */
	enum role role;
	/* Untrusted, and empty where unknown or various */
	const char *proto, *process, *netns;
	const char *service; /* where the listener is: ":443", "10.0.0.5:5432", a path */
	const char *client;  /* the address that inbound connections come from */

	/* An inbound flow is also split by client, into parts. */
	uint32_t whole; /* the position of the flow that this is a part of, or MAP_NONE */
	uint32_t parts;
	uint16_t port;		       /* 0 once several ephemeral ones have been seen */
	uint64_t samples, last_sample; /* in which it had a socket */
	double sums[MEASURE_COUNT];
	double rtt_count;
	struct openings openings;
	bool merged; /* into another flow, by period_adopt() */
};

/* Zeroed is empty. */
struct period {
	struct occasion occasion;
	VEC(struct flow) flows;
	struct map positions;
	struct map served;	/* by port: the position of a listener in the latest sample */
	struct map last_owners; /* for the sockets that have no owner any more */
	struct meter meter;
	struct arena names;
	bool overflowed; /* there were too many flows to keep apart */
};

/* Once for each sample: takes in the selected entries. */
void period_add(struct period *period, const struct tracker *tracker);
/*
 * Connections too short to be seen with an owner go to the process that has the same service in
 * this period, or else in the other. Nothing may be added after.
 */
void period_adopt(struct period *period, const struct period *other);
void period_free(struct period *period);

struct difference {
	const struct flow *flow; /* of either period */
	const char *client;
	enum measure measure;
	double normal, now; /* means over the samples */
	double score;
	double flow_score; /* the highest of its flow */
};

typedef VEC(struct difference) difference_list;

/* Appends what has changed: the flow with the greatest change first, and within it the same. */
void period_compare(const struct period *normal, const struct period *now, difference_list *out);
