#include "track/period.h"

/* A listener that came or went outranks any ratio. */
#define SCORE_GONE 1000.0
#define SCORE_CAME 500.0
/* Of a fall: once all but a trickle has gone, the rest says no more. */
#define DOUBLINGS_MAX 6.0
/* One client among several says less than its service as a whole. */
#define PART_WEIGHT 0.5

/* A queue that waits for a process points at a cause; rates and round trips are mostly effects. */
/* clang-format off */
const struct measure_info measures[MEASURE_COUNT] = {
	[MEASURE_LISTENERS]    = { "listeners",    TYPE_REAL,       0.1,   1.2, 3,   1.5 },
	[MEASURE_ACCEPT_Q]     = { "accept_q",     TYPE_REAL,       1,     2,   5,   0.3 },
	[MEASURE_CONNECTIONS]  = { "connections",  TYPE_REAL,       1,     1.5, 2,   1 },
	[MEASURE_SYN_SENT]     = { "syn_sent",     TYPE_REAL,       0.5,   2,   4,   0.3 },
	[MEASURE_SYN_RECV]     = { "syn_recv",     TYPE_REAL,       2,     2,   3,   0.3 },
	[MEASURE_CLOSE_WAIT]   = { "close_wait",   TYPE_REAL,       1,     2,   4,   0.3 },
	[MEASURE_CLOSING]      = { "closing",      TYPE_REAL,       2,     2,   2,   0.3 },
	[MEASURE_TIME_WAIT]    = { "time_wait",    TYPE_REAL,       20,    2,   1,   0.5 },
	[MEASURE_OPENS]        = { "open_rate",    TYPE_EVENT_RATE, 2,     2,   2,   1 },
	[MEASURE_RECV_Q]       = { "recv_q",       TYPE_BYTES,      8192,  3,   5,   0.3 },
	[MEASURE_SEND_Q]       = { "send_q",       TYPE_BYTES,      8192,  3,   2.5, 0.3 },
	[MEASURE_TX_RATE]      = { "tx_rate",      TYPE_BYTE_RATE,  10000, 2,   1,   1.2 },
	[MEASURE_RX_RATE]      = { "rx_rate",      TYPE_BYTE_RATE,  10000, 2,   1,   1.2 },
	[MEASURE_RTT]          = { "rtt",          TYPE_USEC,       2000,  2,   2.5, 0.3 },
	[MEASURE_RETRANS_RATE] = { "retrans_rate", TYPE_EVENT_RATE, 1,     2,   3,   0.3 },
	[MEASURE_DROP_RATE]    = { "drop_rate",    TYPE_EVENT_RATE, 1,     2,   4,   0.3 },
};
/* clang-format on */

/* One flow in one period. flow is NULL if the period lacks it. */
struct side {
	const struct period *period;
	const struct flow *flow;
};

static struct side side_of(const struct period *period, uint64_t key)
{
	uint32_t position = map_get(&period->positions, key);

	return (struct side){ period,
			      position == MAP_NONE ? NULL : &period->flows.items[position] };
}

/* False if the period does not tell. */
static bool mean_of(struct side side, enum measure measure, double *mean)
{
	enum type type = measures[measure].type;
	double divisor = (double)side.period->occasion.samples;

	if (type == TYPE_EVENT_RATE || type == TYPE_BYTE_RATE)
		divisor = (double)occasion_length(&side.period->occasion) / USEC_PER_SEC;
	else if (measure == MEASURE_RTT)
		divisor = side.flow ? side.flow->rtt_count : 0;
	else if (measure == MEASURE_LISTENERS && side.flow)
		divisor = (double)side.flow->samples;
	if (divisor <= 0)
		return false;
	*mean = side.flow ? side.flow->sums[measure] / divisor : 0;
	return true;
}

/* The logarithm to base 2, straight between powers: good enough to rank by. */
static double doublings(double ratio)
{
	double whole = 0;

	for (; ratio >= 2 && whole < 64; whole++)
		ratio /= 2;
	return whole + MIN(ratio, 2) - 1;
}

static double score_of(const struct measure_info *info, double normal, double now)
{
	double ratio = (MAX(normal, now) + info->noise) / (MIN(normal, now) + info->noise);

	if (ratio < info->ratio)
		return 0;
	return info->weight * (now < normal ? MIN(doublings(ratio), DOUBLINGS_MAX) * info->fall
					    : doublings(ratio));
}

/* Normal is what held for most of its period, and now is what holds at the end. */
static double score_listener(struct side normal, struct side now, struct difference *difference)
{
	bool was_usual = normal.flow && normal.flow->samples * 2 >= normal.period->occasion.samples;
	bool is_there = now.flow && now.flow->last_sample == now.period->occasion.samples;

	if (was_usual && is_there)
		return score_of(&measures[MEASURE_LISTENERS], difference->normal, difference->now);
	if (was_usual) {
		difference->now = 0;
		return SCORE_GONE;
	}
	return is_there && !normal.flow ? SCORE_CAME : 0;
}

/* A queue that grew while less went through it is a longer wait than its bytes alone tell. */
static double score_unread(struct side normal, struct side now, const struct difference *queue)
{
	const struct measure_info *info = &measures[MEASURE_RECV_Q];
	double noise = measures[MEASURE_RX_RATE].noise;
	double slowdown = 1;
	double before;
	double after;

	if (queue->now > queue->normal + info->noise && mean_of(normal, MEASURE_RX_RATE, &before) &&
	    mean_of(now, MEASURE_RX_RATE, &after) && before > after)
		slowdown = (before + noise) / (after + noise);
	return score_of(info, queue->normal, queue->now * slowdown);
}

/* The one client of an inbound flow; "" if it has had several, in the two periods together. */
static const char *sole_client(struct side normal, struct side now)
{
	const char *client = "";

	for (const struct side *side = &normal; side; side = side == &normal ? &now : NULL) {
		if (!side->flow || !side->flow->parts)
			continue;
		if (side->flow->parts > 1 || (*client && strcmp(client, side->flow->client) != 0))
			return "";
		client = side->flow->client;
	}
	return client;
}

/* Clients come and go, so one is worth a line only if it is in both periods, or is many. */
static bool is_telling_part(struct side normal, struct side now, const struct period *period,
			    const struct flow *part)
{
	enum {
		MANY = 10
	};
	uint64_t whole = period->flows.items[part->whole].key;

	if (*sole_client(side_of(normal.period, whole), side_of(now.period, whole)))
		return false;
	return (normal.flow && now.flow) ||
	       part->sums[MEASURE_CONNECTIONS] + part->sums[MEASURE_OPENS] >=
		       MANY * (double)period->occasion.samples;
}

static void compare_flow(struct side normal, struct side now, difference_list *out)
{
	struct side known = now.flow ? now : normal;
	bool is_part = known.flow->whole != MAP_NONE;
	size_t first = out->len;
	double best = 0;

	if (is_part && !is_telling_part(normal, now, known.period, known.flow))
		return;
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
		struct difference difference = {
			.flow = known.flow,
			.client = is_part ? known.flow->client : sole_client(normal, now),
			.measure = measure,
		};

		if (!mean_of(normal, measure, &difference.normal) ||
		    !mean_of(now, measure, &difference.now))
			continue;
		if (measure == MEASURE_LISTENERS && known.flow->role == ROLE_LISTENER)
			difference.score = score_listener(normal, now, &difference);
		else if (measure == MEASURE_RECV_Q)
			difference.score = score_unread(normal, now, &difference);
		else
			difference.score =
				score_of(&measures[measure], difference.normal, difference.now);
		difference.score *= is_part ? PART_WEIGHT : 1;
		best = MAX(best, difference.score);
		if (difference.score > 0)
			*VEC_PUSH(out) = difference;
	}
	for (size_t i = first; i < out->len; i++)
		out->items[i].flow_score = best;
}

static int rank_differences(const void *left, const void *right)
{
	const struct difference *a = left;
	const struct difference *b = right;

	if (a->flow_score != b->flow_score)
		return a->flow_score < b->flow_score ? 1 : -1;
	if (a->flow->key != b->flow->key)
		return a->flow->key < b->flow->key ? -1 : 1;
	if (a->score != b->score)
		return a->score < b->score ? 1 : -1;
	return (int)a->measure - (int)b->measure;
}

void period_compare(const struct period *normal, const struct period *now, difference_list *out)
{
	for (size_t i = 0; i < normal->flows.len; i++) {
		const struct flow *flow = &normal->flows.items[i];

		if (!flow->merged)
			compare_flow((struct side){ normal, flow }, side_of(now, flow->key), out);
	}
	for (size_t i = 0; i < now->flows.len; i++) {
		const struct flow *flow = &now->flows.items[i];
		struct side before = side_of(normal, flow->key);

		if (!before.flow && !flow->merged)
			compare_flow(before, (struct side){ now, flow }, out);
	}
	if (out->len)
		qsort(out->items, out->len, sizeof(*out->items), rank_differences);
}
