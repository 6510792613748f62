#include "base/clock.h"

#include <errno.h>
#include <sys/timerfd.h>

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1000;
}

int64_t clock_mono(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

struct moment clock_now(void)
{
	return (struct moment){ .wall = read_clock(CLOCK_REALTIME), .mono = clock_mono() };
}

int64_t clock_cpu(void)
{
	return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

struct timespec clock_timespec(int64_t usec)
{
	const int64_t most = sizeof(time_t) < sizeof(int64_t) ? INT32_MAX : INT64_MAX;

	return (struct timespec){ .tv_sec = (time_t)MIN(usec / USEC_PER_SEC, most),
				  .tv_nsec = (long)(usec % USEC_PER_SEC * 1000) };
}

int clock_ticker_open(int64_t period)
{
	const struct itimerspec ticks = { clock_timespec(period), clock_timespec(period) };
	int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);

	if (fd < 0)
		return -errno;
	timerfd_settime(fd, 0, &ticks, NULL);
	return fd;
}

static void put_unit(struct buf *out, int value, char separator)
{
	BUF_FMT(out, fmt_padded, (unsigned)value, 2);
	buf_putc(out, separator);
}

static void put_time(struct buf *out, const struct tm *tm, int64_t wall, int decimals)
{
	put_unit(out, tm->tm_hour, ':');
	put_unit(out, tm->tm_min, ':');
	put_unit(out, tm->tm_sec, '.');
	BUF_FMT(out, fmt_padded, (uint64_t)wall % USEC_PER_SEC, 6);
	out->len -= decimals ? (size_t)(6 - decimals) : 7;
}

static void put_date(struct buf *out, const struct tm *tm, char separator)
{
	put_unit(out, tm->tm_year + 1900, '-');
	put_unit(out, tm->tm_mon + 1, '-');
	put_unit(out, tm->tm_mday, separator);
}

static struct tm calendar(int64_t wall, struct tm *(*convert)(const time_t *, struct tm *))
{
	time_t seconds = (time_t)(wall / USEC_PER_SEC);
	struct tm tm = { 0 };

	convert(&seconds, &tm);
	return tm;
}

struct tm clock_local(int64_t wall)
{
	return calendar(wall, localtime_r);
}

void clock_put_time_of_day(struct buf *out, int64_t wall, int decimals)
{
	struct tm tm = clock_local(wall);

	put_time(out, &tm, wall, decimals);
}

void clock_put_date_and_time(struct buf *out, int64_t wall)
{
	struct tm tm = clock_local(wall);

	put_date(out, &tm, ' ');
	put_time(out, &tm, wall, 0);
}

void clock_put_rfc3339(struct buf *out, int64_t wall)
{
	struct tm tm = calendar(wall, gmtime_r);

	put_date(out, &tm, 'T');
	put_time(out, &tm, wall, 6);
	buf_putc(out, 'Z');
}
