/* A value over any length of time, in a fixed number of buckets. Zeroed is empty. */
#pragma once

#include "base/mem.h"

enum {
	CURVE_BUCKETS = 600
};

struct bucket {
	float low, high, mean;
	float place; /* the mean time of its values, as a share of its width */
	uint32_t count;
};

struct curve {
	int64_t start; /* the time of the first value */
	int64_t width; /* of a bucket, which doubles whenever they run out; 0 while empty */
	size_t used;   /* the buckets from here on are empty */
	struct bucket buckets[CURVE_BUCKETS];
};

void curve_add(struct curve *curve, int64_t time, double value);

static inline int64_t curve_time(const struct curve *curve, size_t bucket)
{
	return curve->start +
	       (int64_t)(((double)bucket + curve->buckets[bucket].place) * (double)curve->width);
}
