#include "time_axis.h"

#define MSEC USEC_PER_MSEC
#define SECOND USEC_PER_SEC
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

double time_axis_share(struct time_axis axis, int64_t time)
{
	double share = ((double)time - (double)axis.from) / (double)(axis.to - axis.from);

	return MIN(MAX(share, 0), 1);
}

static int64_t time_step(int64_t least)
{
	static const int64_t steps[] = {
		MSEC,	     2 * MSEC,	  5 * MSEC,    10 * MSEC, 20 * MSEC,  50 * MSEC,
		100 * MSEC,  200 * MSEC,  500 * MSEC,  SECOND,	  2 * SECOND, 5 * SECOND,
		10 * SECOND, 15 * SECOND, 30 * SECOND, MINUTE,	  2 * MINUTE, 5 * MINUTE,
		10 * MINUTE, 15 * MINUTE, 30 * MINUTE, HOUR,	  2 * HOUR,   3 * HOUR,
		6 * HOUR,    12 * HOUR,
	};

	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		if (steps[i] >= least)
			return steps[i];
	return roundup(least, DAY);
}

static void label_tick(struct tick *tick, int64_t time, int64_t step)
{
	struct tm local = clock_local(time);
	const char *format = step < SECOND ? "%M:%S." : step < MINUTE ? "%T" : "%R";

	if (step >= HOUR && (!local.tm_hour || step >= DAY))
		format = "%b %d";

	char *end = tick->label + strftime(tick->label, sizeof(tick->label) / 2, format, &local);

	if (step < SECOND)
		end = fmt_padded(end, (uint64_t)(time % SECOND / MSEC), 3);
	*end = '\0';
}

size_t time_axis_ticks(struct time_axis axis, struct tick *ticks, size_t most)
{
	int64_t step = time_step((axis.to - axis.from) / (int64_t)most + 1);
	int64_t past = (axis.from + clock_local(axis.from).tm_gmtoff * SECOND) % step;
	size_t count = 0;

	for (int64_t time = axis.from + (step - past) % step; time <= axis.to && count < most;
	     time += step) {
		ticks[count].share = time_axis_share(axis, time);
		label_tick(&ticks[count++], time, step);
	}
	return count;
}
