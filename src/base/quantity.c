#include "base/quantity.h"

#include <ctype.h>
#include <strings.h>

#include "base/str.h"

#define QUANTITY_MAX 18446744073709551615.0L

struct unit {
	const char *name;
	long double size;
};

/* The digits and the divisor stay apart, so that 1.1ms is exactly 1100. */
struct decimal {
	long double digits, divisor;
};

static const struct unit durations[] = {
	{ "ns", 1e-3L }, { "us", 1 },	  { "\u00b5s", 1 }, { "\u03bcs", 1 }, { "usec", 1 },
	{ "ms", 1e3 },	 { "msec", 1e3 }, { "s", 1e6 },	    { "sec", 1e6 },   { "m", 6e7 },
	{ "min", 6e7 },	 { "h", 36e8 },	  { "d", 864e8 },   { NULL },
};
static const struct unit plain[] = { { "", 1 }, { NULL } };
static const struct unit bytes[] = { { "", 1 }, { "B", 1 }, { NULL } };
static const struct unit byte_rates[] = {
	{ "", 1 },	  { "/s", 1 },	      { "B/s", 1 }, { "bps", 0.125 },
	{ "bit", 0.125 }, { "bit/s", 0.125 }, { NULL },
};
static const struct unit event_rates[] = { { "", 1 }, { "/s", 1 }, { NULL } };
static const struct unit shares[] = { { "", 1 }, { "%", 1 }, { NULL } };

static const struct {
	const struct unit *units;
	bool multiples; /* k, Ki, M, ... may come before the unit */
	const char *expected;
} kinds[] = {
	[QUANTITY_NUMBER] = { plain, true, "a number, such as 10 or 64k" },
	[QUANTITY_BYTES] = { bytes, true, "a size, such as 512, 64k or 1MiB" },
	[QUANTITY_DURATION] = { durations, false, "a duration, such as 200us, 50ms, 2s or 5min" },
	[QUANTITY_SECONDS] = { durations, false, "a duration, such as 0.5, 50ms, 2s or 5min" },
	[QUANTITY_BYTE_RATE] = { byte_rates, true, "a rate, such as 10Mbps or 1MB/s" },
	[QUANTITY_EVENT_RATE] = { event_rates, true, "a rate, such as 10 or 2k/s" },
	[QUANTITY_PERCENT] = { shares, false, "a share, such as 2%" },
};

/* Returns what follows the number, or NULL if there is no number. */
static const char *read_decimal(const char *at, struct decimal *number)
{
	bool fraction = false, any = false;

	*number = (struct decimal){ 0, 1 };
	if (at[0] == '0' && tolower((unsigned char)at[1]) == 'x' &&
	    isxdigit((unsigned char)at[2])) {
		char *end;

		errno = 0;
		number->digits = strtoull(at, &end, 16);
		return errno ? NULL : end;
	}
	for (; isdigit((unsigned char)*at) || (*at == '.' && !fraction); at++) {
		if (*at == '.') {
			fraction = true;
		} else if (number->divisor < 1e18L) {
			number->digits = number->digits * 10 + (*at - '0');
			number->divisor *= fraction ? 10 : 1;
			any = true;
		}
	}
	return any ? at : NULL;
}

static long double read_multiple(const char **at)
{
	static const char letters[] = "kmgt";
	const char *letter = **at ? strchr(letters, tolower((unsigned char)**at)) : NULL;
	long double size = 1;

	if (!letter)
		return size;

	bool binary = tolower((unsigned char)(*at)[1]) == 'i';

	for (const char *step = letters; step <= letter; step++)
		size *= binary ? 1024 : 1000;
	*at += 1 + binary;
	return size;
}

/* 0 if there is no such unit. */
static long double unit_size(const struct unit *unit, const char *name)
{
	while (unit->name && strcasecmp(unit->name, name) != 0)
		unit++;
	return unit->size;
}

/* People write both for bits and for bytes. */
static bool is_ambiguous_rate(const char *unit)
{
	return !strcmp(unit, "Bps") || !strcmp(unit, "BPS") || !strcmp(unit, "b/s");
}

int quantity_parse(const char *text, enum quantity_kind kind, long double *value, struct error *err)
{
	struct decimal number;
	const char *unit = read_decimal(text + strspn(text, " "), &number);
	long double size = 0;

	if (unit) {
		unit += strspn(unit, " ");
		size = kinds[kind].multiples ? read_multiple(&unit) : 1;
		if (kind == QUANTITY_BYTE_RATE && is_ambiguous_rate(unit))
			return error_invalid(err,
					     "\"%.60s\" could mean bits or bytes; write bps for "
					     "bits or B/s for bytes",
					     text);
		if (kind == QUANTITY_DURATION && !*unit && number.digits > 0)
			return error_invalid(err, "\"%.60s\" needs a unit: us, ms, s, min or h",
					     text);
		size *= unit_size(kinds[kind].units,
				  kinds[kind].units == durations && !*unit ? "s" : unit);
	}
	if (size <= 0)
		return error_invalid(err, "\"%.60s\" is not %s", text, kinds[kind].expected);
	*value = number.digits * size / number.divisor;
	if (*value > QUANTITY_MAX)
		return error_invalid(err, "\"%.60s\" is too large", text);
	return 0;
}
