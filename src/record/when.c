#include "record/when.h"

#include <ctype.h>
#include <time.h>

#include "base/quantity.h"
#include "base/scale.h"

enum {
	/* Fewer digits are more likely seconds from the start than from 1970. */
	UNIX_DIGITS_MIN = 9,
	UNIX_DIGITS_MAX = 11,
};

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, " \t\r\n");
}

static const char *read_fraction(struct when *when, const char *at)
{
	when->width = USEC_PER_SEC;
	if (*at != '.' && *at != ',')
		return at;
	for (at++; isdigit((unsigned char)*at); at++) {
		if (when->width > 1) {
			when->width /= 10;
			when->time += when->width * (*at - '0');
		}
	}
	return at;
}

static int64_t seconds_of(struct tm *date, const struct when *when)
{
	date->tm_isdst = -1;
	return when->zoned ? (int64_t)timegm(date) - when->zone : mktime(date);
}

static bool is_real_day(struct tm date)
{
	int day = date.tm_mday;

	timegm(&date);
	return date.tm_mday == day;
}

static bool parse_clock(struct when *when, const char *at)
{
	struct tm date = { 0 };
	struct tm zone = { 0 };
	const char *rest = strptime(at, "%Y-%m-%d", &date);

	when->kind = rest ? WHEN_DATED : WHEN_OF_DAY;
	if (rest)
		at = rest + (toupper((unsigned char)*rest) == 'T');
	at = strptime(at, "%H:%M", &date);
	if (!at)
		return false;
	when->width = 60 * USEC_PER_SEC;
	if ((rest = strptime(at, ":%S", &date)))
		at = read_fraction(when, rest);
	at = skip_blanks(at);
	when->zoned = *at;
	if (!strncasecmp(at, "UTC", 3) || *at == 'z')
		at += *at == 'z' ? 1 : 3;
	else if (*at && !(at = strptime(at, "%z", &zone)))
		return false;
	when->zone = (int)zone.tm_gmtoff;
	if (when->kind == WHEN_OF_DAY)
		when->time += ((date.tm_hour * 60 + date.tm_min) * 60 + date.tm_sec) * USEC_PER_SEC;
	else if (is_real_day(date))
		when->time += seconds_of(&date, when) * USEC_PER_SEC;
	else
		return false;
	return !*skip_blanks(at);
}

static bool parse_unix(struct when *when, const char *at)
{
	at += *at == '@';

	size_t digits = strspn(at, "0123456789");

	if (digits < UNIX_DIGITS_MIN || digits > UNIX_DIGITS_MAX)
		return false;
	when->kind = WHEN_DATED;
	when->zoned = true;
	when->time = strtoll(at, NULL, 10) * USEC_PER_SEC;
	return !*skip_blanks(read_fraction(when, at + digits));
}

int when_parse(struct when *when, const char *text, struct error *err)
{
	const char *at = skip_blanks(text);
	long double usec;

	*when = (struct when){ .text = text };
	if (*at == '+' || *at == '-') {
		const char *amount = skip_blanks(at + 1);
		size_t len = strlen(amount);

		while (len && isspace((unsigned char)amount[len - 1]))
			len--;

		AUTO_FREE char *trimmed = mem_dup(amount, len);
		int result = quantity_parse(trimmed, QUANTITY_SECONDS, &usec, err);

		if (result)
			return error_prefix(err, result, "bad time \"%s\"", text);
		when->kind = *at == '+' ? WHEN_FROM_START : WHEN_FROM_END;
		when->time = (int64_t)MIN(usec, INT64_MAX / 16);
		return 0;
	}
	if (strchr(at, ':') ? parse_clock(when, at) : parse_unix(when, at))
		return 0;
	return error_invalid(err,
			     "bad time \"%s\": give 14:02:11, \"2027-01-02 14:02:11\", +90s from "
			     "the start or -90s from the end",
			     text);
}

/* The time of day, on the day that lies so many days after that of `wall`. */
static int64_t on_day(const struct when *when, int64_t wall, int days)
{
	time_t seconds = (time_t)(wall / USEC_PER_SEC + when->zone);
	int of_day = (int)(when->time / USEC_PER_SEC);
	struct tm date = { 0 };

	(when->zoned ? gmtime_r : localtime_r)(&seconds, &date);
	date.tm_mday += days;
	date.tm_hour = of_day / 3600;
	date.tm_min = of_day / 60 % 60;
	date.tm_sec = of_day % 60;
	return seconds_of(&date, when) * USEC_PER_SEC + when->time % USEC_PER_SEC;
}

static long zone_at(int64_t wall)
{
	return clock_local(wall).tm_gmtoff;
}

/* Where summer time ends, clocks show one time twice. The other instant; or else the same. */
static int64_t twin_of(const struct when *when, int64_t wall)
{
	const int64_t reach = 3 * 3600 * USEC_PER_SEC;
	long zone = zone_at(wall);
	long other = zone_at(wall - reach) != zone ? zone_at(wall - reach) : zone_at(wall + reach);
	int64_t twin = wall + (zone - other) * USEC_PER_SEC;

	return !when->zoned && zone_at(twin) == other ? twin : wall;
}

static int64_t first_twin_since(const struct when *when, int64_t wall, int64_t since)
{
	int64_t twin = twin_of(when, wall);

	return MIN(wall, twin) + when->width > since ? MIN(wall, twin) : MAX(wall, twin);
}

/* The monotonic time for an offset, and the wall clock otherwise. */
static int64_t place_of(const struct when *when, struct mark first, struct mark last)
{
	if (when->kind == WHEN_FROM_START)
		return first.time.mono + when->time;
	if (when->kind == WHEN_FROM_END)
		return last.time.mono - when->time;
	if (when->kind == WHEN_DATED)
		return first_twin_since(when, when->time, first.time.wall);

	int64_t today = first_twin_since(when, on_day(when, first.time.wall, 0), first.time.wall);

	if (today + when->width > first.time.wall)
		return today;
	return first_twin_since(when, on_day(when, first.time.wall, 1), first.time.wall);
}

static enum axis axis_of(const struct when *when)
{
	return when->kind <= WHEN_FROM_END ? AXIS_MONO : AXIS_WALL;
}

/* A sample that is shown as 14:02:11 was taken after that second began. */
static int64_t reach_of(const struct when *when)
{
	return when->width ? MIN(when->width, USEC_PER_SEC) - 1 : 0;
}

bool when_is_reached(const struct when *when, struct mark first, struct mark last)
{
	return when->kind != WHEN_FROM_END &&
	       mark_on_axis(last, axis_of(when)) >= place_of(when, first, last) + reach_of(when);
}

static int refuse(const struct when *when, const char *problem, const struct tape *tape,
		  struct error *err)
{
	AUTO_BUF span = { 0 };

	clock_put_date_and_time(&span, tape->first.mark.time.wall);
	buf_puts(&span, " to ");
	clock_put_date_and_time(&span, tape->last.mark.time.wall);
	buf_puts(&span, " (");
	scale_put_usec(&span, (double)(tape->last.mark.time.mono - tape->first.mark.time.mono));
	return error_invalid(err, "\"%s\" %s the recording, which runs from %s)", when->text,
			     problem, buf_cstr(&span));
}

int when_find(const struct when *when, struct mark first, struct tape *tape, struct mark *mark,
	      struct error *err)
{
	struct mark last = tape->last.mark;
	enum axis axis = axis_of(when);
	int64_t place = place_of(when, first, last);
	int64_t steps = (int64_t)(last.number - first.number);
	int64_t interval = steps > 0 ? (last.time.mono - first.time.mono) / steps : 0;
	int64_t slack = when->width ? when->width - 1 : interval;

	if (place + slack < mark_on_axis(tape->first.mark, axis) ||
	    place > mark_on_axis(last, axis) + interval)
		return refuse(when, "is outside", tape, err);
	if (when->kind == WHEN_OF_DAY && on_day(when, place, 1) <= last.time.wall)
		return refuse(when, "needs a date: it comes more than once in", tape, err);
	if (axis == AXIS_WALL && twin_of(when, place) > place &&
	    twin_of(when, place) <= last.time.wall)
		return refuse(when, "needs a zone, such as +01:00: it comes twice in", tape, err);
	*mark = tape_find(tape, axis, place + reach_of(when)).mark;
	if (axis == AXIS_WALL)
		return 0;

	/* The sample of +90s was taken a moment after that. */
	struct mark next = tape_find(tape, AXIS_NUMBER, (int64_t)mark->number + 1).mark;

	if (next.time.mono - place < place - mark->time.mono)
		*mark = next;
	return 0;
}
