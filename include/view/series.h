/* The recent past of the sockets that have moved or are on screen, in bounded memory. */
#pragma once

#include "field/field.h"
#include "track/tracker.h"

enum measure {
	MEASURE_RECV_Q,
	MEASURE_SEND_Q,
	MEASURE_RX,
	MEASURE_TX,
	MEASURE_CWND,
	MEASURE_RTT,
	MEASURE_COUNT,
};

extern const enum field_id measure_fields[MEASURE_COUNT];

enum {
	TREND_POINTS = 128
};

/* The latest values of one number. A negative one is absent. */
struct trend {
	float points[TREND_POINTS];
	uint32_t count; /* ever added */
};

static inline void trend_add(struct trend *trend, double value)
{
	trend->points[trend->count++ % TREND_POINTS] = (float)value;
}

/* Age 0 is the latest. */
static inline double trend_at(const struct trend *trend, int age)
{
	if ((uint32_t)age >= MIN(trend->count, TREND_POINTS))
		return -1;
	return trend->points[(trend->count - 1 - (uint32_t)age) % TREND_POINTS];
}

struct series {
	struct trend trends[MEASURE_COUNT];
	uint64_t key;
	uint32_t wanted_at; /* the last sample in which it moved or was shown */
	uint64_t showing;   /* the pool's count when it was last shown */
};

/* Zeroed is empty. */
struct series_pool {
	VEC(struct series *) all;
	struct map positions;
	uint32_t sample;
	uint64_t showings;
};

/* Once a sample: extends each series, and drops those of sockets that are gone or long idle. */
void series_advance(struct series_pool *pool, const struct tracker *tracker);
/* After that, for each socket that moved: starts its series, if there is room. */
void series_note_movement(struct series_pool *pool, const struct tracked *entry);
/* For a socket on screen, which always gets one. Valid until the next call on the pool. */
const struct series *series_show(struct series_pool *pool, const struct tracked *entry);
void series_free(struct series_pool *pool); /* leaves it empty and usable */
