#include "track/curve.h"

static void merge(struct bucket *into, struct bucket other)
{
	if (!other.count)
		return;
	if (!into->count) {
		*into = other;
		return;
	}
	into->count += other.count;

	float share = (float)other.count / (float)into->count;

	into->low = MIN(into->low, other.low);
	into->high = MAX(into->high, other.high);
	into->mean += (other.mean - into->mean) * share;
	into->place += (other.place - into->place) * share;
}

static void halve(struct curve *curve)
{
	for (size_t i = 0; i < curve->used; i++) {
		struct bucket bucket = curve->buckets[i];

		bucket.place = (bucket.place + (float)(i % 2)) / 2;
		curve->buckets[i].count = 0;
		merge(&curve->buckets[i / 2], bucket);
	}
	curve->used = (curve->used + 1) / 2;
	curve->width *= 2;
}

void curve_add(struct curve *curve, int64_t time, double value)
{
	if (!curve->width) {
		curve->start = time;
		curve->width = 1;
	}

	int64_t offset = MAX(time - curve->start, 0);

	while (offset / curve->width >= CURVE_BUCKETS)
		halve(curve);

	float place = (float)(offset % curve->width) / (float)curve->width;
	size_t at = (size_t)(offset / curve->width);

	curve->used = MAX(curve->used, at + 1);
	merge(&curve->buckets[at],
	      (struct bucket){ (float)value, (float)value, (float)value, place, 1 });
}
