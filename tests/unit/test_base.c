#include <arpa/inet.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/escape.h"
#include "base/proc.h"
#include "base/scale.h"
#include "base/suggest.h"
#include "unit.h"

enum {
	ROUNDS = 200000
};

#define ASSERT_AS_PRINTF(call, ...)                                \
	do {                                                       \
		char at[FMT_MAX + 1];                              \
		char expected[FMT_MAX + 1];                        \
		*(call) = '\0';                                    \
		snprintf(expected, sizeof(expected), __VA_ARGS__); \
		assert_string_equal(at, expected);                 \
	} while (0)

static void check_integer(uint64_t n)
{
	ASSERT_AS_PRINTF(fmt_u64(at, n), "%" PRIu64, n);
	ASSERT_AS_PRINTF(fmt_i64(at, (int64_t)-n), "%" PRId64, (int64_t)-n);
	ASSERT_AS_PRINTF(fmt_hex(at, n), "%" PRIx64, n);
	ASSERT_AS_PRINTF(fmt_padded(at, n, 6), "%06" PRIu64, n);
	ASSERT_AS_PRINTF(fmt_thousandths(at, n), "%g", (double)n / 1000);
}

static void integers_agree_with_printf(void **state)
{
	uint64_t seed = 1;

	for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10) {
		check_integer(power - 1);
		check_integer(power);
	}
	check_integer(UINT64_MAX);
	for (int i = 0; i < ROUNDS; i++)
		check_integer(random_magnitude(&seed));
}

static void fractions_agree_with_printf(void **state)
{
	/* These divisors give exact ties, near ties and neither. */
	static const double divisors[] = { 1, 2, 8, 256, 10, 1000, 1e6, 3, 7919 };
	uint64_t seed = 2;

	for (int i = 0; i < ROUNDS; i++) {
		double value = (double)random_magnitude(&seed) / divisors[i % ARRAY_LEN(divisors)];
		int digits = (int)(next_random(&seed) % 9) + 1;

		ASSERT_AS_PRINTF(fmt_general(at, value, digits), "%.*g", digits, value);
		ASSERT_AS_PRINTF(fmt_fixed(at, value, digits - 1), "%.*f", digits - 1, value);
	}
}

static void addresses_agree_with_inet_ntop(void **state)
{
	uint64_t seed = 3;

	for (int i = 0; i < ROUNDS; i++) {
		uint16_t words[8];
		char text[INET6_ADDRSTRLEN];

		for (size_t j = 0; j < 8; j++) {
			uint64_t choice = next_random(&seed) % 8;

			words[j] = choice < 5	 ? 0
				   : choice == 5 ? 0xffff
						 : htons((uint16_t)(random_magnitude(&seed)));
		}
		ASSERT_AS_PRINTF(fmt_ip(at, words, 16), "%s",
				 inet_ntop(AF_INET6, words, text, sizeof(text)));
		ASSERT_AS_PRINTF(fmt_ip(at, words, 4), "%s",
				 inet_ntop(AF_INET, words, text, sizeof(text)));
	}
}

static void map_agrees_with_an_array(void **state)
{
	enum {
		KEYS = 500
	};
	uint32_t model[KEYS];
	struct map map = { 0 };
	uint64_t seed = 4;

	memset(model, 0xff, sizeof(model));
	for (uint32_t i = 0; i < ROUNDS; i++) {
		uint64_t key = next_random(&seed) % KEYS;

		assert_int_equal(map_get(&map, key), model[key]);
		if (next_random(&seed) % 2) {
			map_set(&map, key, i);
			model[key] = i;
		} else {
			map_remove(&map, key);
			model[key] = MAP_NONE;
		}
	}
	map_free(&map);
}

#define ASSERT_PUTS(expected, put, ...)                        \
	do {                                                   \
		AUTO_BUF out = { 0 };                          \
		put(&out, __VA_ARGS__);                        \
		assert_string_equal(buf_cstr(&out), expected); \
	} while (0)
#define BYTES(literal) ((struct str)STR_INIT(literal))

static void escaping_keeps_only_harmless_text(void **state)
{
	ASSERT_PUTS("caf\xc3\xa9 \"\\", escape_text, BYTES("caf\xc3\xa9 \"\\"), 0);
	ASSERT_PUTS("\\\"\\\\", escape_text, BYTES("\"\\"), ESCAPE_QUOTES);
	ASSERT_PUTS("\\x1b[2J\\x0a\\x7f", escape_text, BYTES("\033[2J\n\x7f"), 0);
	ASSERT_PUTS("@a@b", escape_text, BYTES("\0a\0b"), ESCAPE_NUL_AS_AT);
	/* A right-to-left override with its end, and a line separator. */
	ASSERT_PUTS("\\xe2\\x80\\xae\\xe2\\x80\\xac\\xe2\\x80\\xa8", escape_text,
		    BYTES("\xe2\x80\xae\xe2\x80\xac\xe2\x80\xa8"), 0);
	/* A C1 control, an overlong slash, a surrogate, and a character cut short. */
	ASSERT_PUTS("\\xc2\\x9b\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82", escape_text,
		    BYTES("\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x82"), 0);
}

static void scaled_numbers_never_need_an_exponent(void **state)
{
	ASSERT_PUTS("1448B", scale_put_bytes, 1448);
	ASSERT_PUTS("97.2KiB", scale_put_bytes, 99488);
	ASSERT_PUTS("0.977MiB", scale_put_bytes, 1024000);
	ASSERT_PUTS("1Mbps", scale_put_bit_rate, 124999);
	ASSERT_PUTS("20.1ms", scale_put_usec, 20123);
	ASSERT_PUTS("1.5min", scale_put_usec, 90e6);
	ASSERT_PUTS("0", scale_put_number, 0);
}

static void only_near_words_are_suggested(void **state)
{
	struct suggestion swapped = { .typed = BYTES("Cnwd") };
	struct suggestion far = { .typed = BYTES("banana") };

	suggest_consider(&swapped, BYTES("cwnd"), "cwnd");
	suggest_consider(&swapped, BYTES("cmd"), "cmd");
	suggest_consider(&far, BYTES("cwnd"), "cwnd");
	assert_string_equal(swapped.best, "cwnd");
	assert_null(far.best);

	struct suggestion tied = { .typed = BYTES("proces") };

	suggest_consider(&tied, BYTES("probes"), "probes");
	suggest_consider(&tied, BYTES("process"), "process");
	assert_string_equal(tied.best, "process");
}

static void a_far_deadline_stays_far(void **state)
{
	assert_true(clock_timespec(INT64_MAX).tv_sec >= INT32_MAX);
	assert_int_equal(clock_timespec(1500000).tv_sec, 1);
	assert_int_equal(clock_timespec(1500000).tv_nsec, 500000000);
}

static void a_count_comes_from_its_own_line(void **state)
{
	const char *text = "UDP: inuse -1\nTCP: inuse 6 tw 3\n";

	assert_int_equal(proc_find_count(text, "TCP:", "tw"), 3);
	assert_int_equal(proc_find_count(text, "UDP:", "tw"), 0);
	assert_int_equal(proc_find_count(text, "UDP:", "inuse"), 0);
	assert_int_equal(proc_find_count(NULL, "TCP:", "tw"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integers_agree_with_printf),
		cmocka_unit_test(fractions_agree_with_printf),
		cmocka_unit_test(addresses_agree_with_inet_ntop),
		cmocka_unit_test(map_agrees_with_an_array),
		cmocka_unit_test(escaping_keeps_only_harmless_text),
		cmocka_unit_test(scaled_numbers_never_need_an_exponent),
		cmocka_unit_test(a_far_deadline_stays_far),
		cmocka_unit_test(a_count_comes_from_its_own_line),
		cmocka_unit_test(only_near_words_are_suggested),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
