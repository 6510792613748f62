/* Where times lie along a drawing, and how they are labelled. */
#pragma once

#include "base/clock.h"

/* Wall-clock times; `to` is after `from`. */
struct time_axis {
	int64_t from, to;
};

/* Where a time lies, from 0 to 1. */
double time_axis_share(struct time_axis axis, int64_t time);

struct tick {
	double share;
	char label[FMT_MAX];
};

/* Round times of the local day. Returns how many, which is at most `most`. */
size_t time_axis_ticks(struct time_axis axis, struct tick *ticks, size_t most);
