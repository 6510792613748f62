/* Time, in microseconds throughout. */
#pragma once

#include <time.h>

#include "base/buf.h"

#define USEC_PER_MSEC INT64_C(1000)
#define USEC_PER_SEC INT64_C(1000000)

struct moment {
	int64_t wall; /* since 1970, for showing */
	int64_t mono; /* for intervals */
};

int64_t clock_mono(void);
struct moment clock_now(void);
/* The processor time that this process has used. */
int64_t clock_cpu(void);

/* What a 32-bit time_t cannot hold becomes the most that it can. */
struct timespec clock_timespec(int64_t usec);
/* A non-blocking timerfd that fires every period, or -errno. */
int clock_ticker_open(int64_t period);

struct tm clock_local(int64_t wall);

/* "14:02:11" in local time, with 0 to 6 decimals. */
void clock_put_time_of_day(struct buf *out, int64_t wall, int decimals);
/* "2027-01-02 14:02:11" in local time. */
void clock_put_date_and_time(struct buf *out, int64_t wall);
/* "2027-01-02T14:02:11.123456Z". */
void clock_put_rfc3339(struct buf *out, int64_t wall);
