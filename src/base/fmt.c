#include "base/fmt.h"

#include <stdio.h>

#include "base/mem.h"

static const uint64_t powers_of_ten[20] = {
	1ULL,
	10ULL,
	100ULL,
	1000ULL,
	10000ULL,
	100000ULL,
	1000000ULL,
	10000000ULL,
	100000000ULL,
	1000000000ULL,
	10000000000ULL,
	100000000000ULL,
	1000000000000ULL,
	10000000000000ULL,
	100000000000000ULL,
	1000000000000000ULL,
	10000000000000000ULL,
	100000000000000000ULL,
	1000000000000000000ULL,
	10000000000000000000ULL,
};

static const char digit_pairs[] = "00010203040506070809101112131415161718192021222324"
				  "25262728293031323334353637383940414243444546474849"
				  "50515253545556575859606162636465666768697071727374"
				  "75767778798081828384858687888990919293949596979899";

static int count_digits(uint64_t value)
{
	/* 1233 / 4096 is log10(2), which is right or one too low. */
	int guess = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

static char *put_digits(char *at, uint64_t value, int digits)
{
	char *end = at + digits;
	char *next = end;

	for (; next - at >= 2; value /= 100) {
		next -= 2;
		memcpy(next, digit_pairs + value % 100 * 2, 2);
	}
	if (next > at)
		*at = (char)('0' + value);
	return end;
}

char *fmt_u64(char *at, uint64_t value)
{
	if (value < 10) {
		*at = (char)('0' + value);
		return at + 1;
	}
	return put_digits(at, value, count_digits(value));
}

char *fmt_i64(char *at, int64_t value)
{
	if (value >= 0)
		return fmt_u64(at, (uint64_t)value);
	*at = '-';
	return fmt_u64(at + 1, -(uint64_t)value);
}

char *fmt_padded(char *at, uint64_t value, int digits)
{
	int needed = count_digits(value);

	return put_digits(at, value, MAX(digits, needed));
}

char *fmt_hex(char *at, uint64_t value)
{
	for (int shift = (63 - __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4)
		*at++ = "0123456789abcdef"[value >> shift & 15];
	return at;
}

static char *put_decimal(char *at, uint64_t scaled, int decimals)
{
	at = fmt_u64(at, scaled / powers_of_ten[decimals]);
	if (!decimals)
		return at;
	*at++ = '.';
	return put_digits(at, scaled % powers_of_ten[decimals], decimals);
}

static char *put_trimmed(char *at, uint64_t scaled, int decimals)
{
	for (; decimals && scaled % 10 == 0; decimals--)
		scaled /= 10;
	return put_decimal(at, scaled, decimals);
}

char *fmt_thousandths(char *at, uint64_t value)
{
	if (value >= 1000000)
		return fmt_general(at, (double)value / 1000, 6);

	unsigned fraction = value % 1000;

	at = fmt_u64(at, value / 1000);
	if (!fraction)
		return at;
	*at++ = '.';
	at = put_digits(at, fraction, 3);
	while (at[-1] == '0')
		at--;
	return at;
}

/* Fails near a tie, where only printf's exact arithmetic knows which way to round. */
static bool round_scaled(double value, int decimals, uint64_t *rounded)
{
	double scaled = value * (double)powers_of_ten[decimals];

	if (!(scaled >= 0 && scaled < 1e13))
		return false;

	uint64_t whole = (uint64_t)scaled;
	double fraction = scaled - (double)whole;

	*rounded = whole + (fraction > 0.5);
	return fraction < 0.498 || fraction > 0.502;
}

static char *printed(char *at, int len)
{
	return at + MIN(len, FMT_MAX - 1);
}

char *fmt_general(char *at, double value, int digits)
{
	double limit = (double)powers_of_ten[digits];
	uint64_t rounded;

	if (value == 0)
		return fmt_u64(at, 0);
	if (value >= 1 && value < limit - 1) {
		int decimals = digits - count_digits((uint64_t)value);

		if (round_scaled(value, decimals, &rounded))
			return put_trimmed(at, rounded, decimals);
	}
	return printed(at, snprintf(at, FMT_MAX, "%.*g", digits, value));
}

char *fmt_fixed(char *at, double value, int decimals)
{
	uint64_t rounded;

	if (round_scaled(value, decimals, &rounded))
		return put_decimal(at, rounded, decimals);
	return printed(at, snprintf(at, FMT_MAX, "%.*f", decimals, value));
}

static char *put_ipv4(char *at, const uint8_t *octets)
{
	for (int i = 0; i < 4; i++) {
		size_t octet = octets[i];

		if (octet >= 100)
			*at++ = (char)('0' + octet / 100);
		if (octet >= 10)
			*at++ = digit_pairs[octet % 100 * 2];
		*at++ = digit_pairs[octet % 100 * 2 + 1];
		*at++ = '.';
	}
	return at - 1;
}

static char *put_ipv6(char *at, const uint8_t *octets)
{
	unsigned words[8];
	int gap = -1;
	int gap_len = 1; /* a lone zero is not shortened */

	for (int i = 0, run = 0; i < 8; i++) {
		words[i] = (unsigned)octets[i + i] << 8 | octets[i + i + 1];
		run = words[i] ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}

	bool ends_in_ipv4 = gap == 0 && (gap_len == 6 || (gap_len == 5 && words[5] == 0xffff));

	for (int i = 0; i < 8; i++) {
		if (i == gap) {
			*at++ = ':';
			i += gap_len - 1;
			if (i == 7)
				*at++ = ':';
			continue;
		}
		if (i)
			*at++ = ':';
		if (i == 6 && ends_in_ipv4)
			return put_ipv4(at, octets + 12);
		at = fmt_hex(at, words[i]);
	}
	return at;
}

char *fmt_ip(char *at, const void *address, size_t len)
{
	return len == 4 ? put_ipv4(at, address) : put_ipv6(at, address);
}
