#include "base/quantity.h"
#include "filter_fixture.h"
#include "unit.h"

#define PICK(seed, array) (array)[next_random(seed) % ARRAY_LEN(array)]

static int parse(struct query *query, struct host *host, const char *line, struct error *err)
{
	const struct query_text text = {
		.words = &line, .word_count = 1, .no_host_names = true, .host = host
	};

	return query_parse(query, &text, err);
}

static void must_parse(struct query *query, struct host *host, const char *line)
{
	struct error err;

	if (parse(query, host, line, &err))
		fail_msg("%.200s: %s", line, err.text);
}

static void expect_matches(const char *const *lines, size_t count, bool expected)
{
	struct host host = FIXTURE_HOST;
	struct fake_socket fake;
	struct query query;

	fake_tcp(&fake, &host, "::ffff:10.1.2.3", 80, "::ffff:192.0.2.7", 40000, 7);
	for (size_t i = 0; i < count; i++) {
		must_parse(&query, &host, lines[i]);
		if (filter_matches(query.filter, &fake.row) != expected)
			fail_msg("%s should give %d", lines[i], expected);
		query_free(&query);
	}
}

static void these_filters_match(void **state)
{
	/* clang-format off */
	static const char *const lines[] = {
		"", "(sport=:80)", "\\( sport \\< 81 \\)", "SPORT EQ 0x50", ":80", ":40000", "port != 81",
		"src 10.1/16", "src 10.1.9.9/255.255.0.0:80", "src [::ffff:10.1.2.3]:80", "src *:80",
		"src ::ffff:10.1.2.3", "host 192.0.2.7", "host ~ ^192\\.", "src inet6:*", "dev 0",
		"!!(dst 192.0.2.7&&sport<=80)", "recv_q = 1.5k", "recv_q < 1500.5", "recv_q > 1KiB",
		"process = master", "process = 'a worker'", "process = a\\ worker", "pid = 11",
		"(process~^(a|b).w)", "process != other", "exe != /bin/sh", "not rtt > 1ms",
		"state = estab", "state != listen", "proto = TCP", "(process=x)or(pid=10)",
		"process=x||pid=10", "time < 2030-01-31T14:02:11.5+01:00",
	};
	/* clang-format on */

	expect_matches(lines, ARRAY_LEN(lines), true);
}

static void these_filters_do_not(void **state)
{
	/* clang-format off */
	static const char *const lines[] = {
		"port != 80", "host != 10.1.2.3", "src 10.1", "src inet:10.1.2.3", "src 10.1.2.3%lo",
		"src ::1:80", "sport != *", "src /run/x", "src != /run/x", "recv_q = 1500.5",
		"process != master", "process !~ work", "pid != 11", "rtt > 1ms", "rtt != 1ms",
		"rtt <= 1ms", "fwmark != 1", "sport = 80 or sport = 81 and sport = 82", "port < 80",
	};
	/* clang-format on */

	expect_matches(lines, ARRAY_LEN(lines), false);
}

static void late_tests_are_left_open_and_absent_fields_are_named(void **state)
{
	struct host host = FIXTURE_HOST;
	struct fake_socket fake;
	struct query query;

	fake_tcp(&fake, &host, "10.0.0.1", 80, "10.0.0.2", 40000, 7);
	must_parse(&query, &host, "not process = master and sport = 80 and exe != /bin/sh");
	assert_true(filter_may_match(query.filter, &fake.row));
	assert_false(filter_matches(query.filter, &fake.row));
	assert_string_equal(filter_absent_field(query.filter, &fake.row), "exe");
	assert_int_equal(filter_protos(query.filter), PROTOS_INET);
	fake.row.sock.sport = 81;
	assert_false(filter_may_match(query.filter, &fake.row));
	query_free(&query);
}

static void quantities_come_in_base_units(void **state)
{
	static const struct {
		const char *text;
		enum quantity_kind kind;
		int64_t value; /* -1 for an error */
	} cases[] = {
		{ "64k", QUANTITY_BYTES, 64000 },
		{ "1mib", QUANTITY_BYTES, 1 << 20 },
		{ "1.1ms", QUANTITY_DURATION, 1100 },
		{ "5MIN", QUANTITY_DURATION, 300000000 },
		{ "0", QUANTITY_DURATION, 0 },
		{ ".5", QUANTITY_SECONDS, 500000 },
		{ "8Mbps", QUANTITY_BYTE_RATE, 1000000 },
		{ "1MB/s", QUANTITY_BYTE_RATE, 1000000 },
		{ "2%", QUANTITY_PERCENT, 2 },
		{ "2k/s", QUANTITY_EVENT_RATE, 2000 },
		{ "5", QUANTITY_DURATION, -1 },
		{ "1MBps", QUANTITY_BYTE_RATE, -1 },
		{ "-1", QUANTITY_NUMBER, -1 },
		{ "1,5", QUANTITY_NUMBER, -1 },
		{ "5ms", QUANTITY_BYTES, -1 },
		{ "99999999999T", QUANTITY_BYTES, -1 },
		{ "", QUANTITY_NUMBER, -1 },
		{ ".", QUANTITY_NUMBER, -1 },
	};

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct error err;
		long double value;

		if (quantity_parse(cases[i].text, cases[i].kind, &value, &err) < 0)
			value = -1;
		if (value != cases[i].value)
			fail_msg("%s gave %Lg", cases[i].text, value);
	}
}

static void put_random_filter(struct buf *out, uint64_t *seed, int depth, bool kernel_only)
{
	static const char *const hosts[] = { "src", "dst", "host", "src !=", "host !=" };
	static const char *const addresses[] = {
		"10.0.0.1",
		"10.0.0.2:80",
		"10.0.0.0/31",
		"0/0",
		"::/0",
		"fd00::1",
		"[fd00::2]:81",
		"::ffff:10.0.0.1",
		"inet:*",
		"inet6:10.0.0.2",
		"*",
		"unix:/x",
		"*%lo",
	};
	static const char *const ports[] = { "sport", "dport", "port" };
	static const char *const ops[] = { "=", "!=", "<", "<=", ">", ">=" };
	static const char *const numbers[] = { "0", "80", "81", "82", "65535" };
	static const char *const others[] = { "recv_q > 0", "pid = 10", "rtt != 1s",
					      "state = estab" };
	uint64_t choice = next_random(seed) % (depth ? 9 : 5);

	if (next_random(seed) % 4 == 0)
		buf_puts(out, "not ");
	if (choice >= 5) {
		const char *joiner = choice % 2 ? " and " : " or ";

		buf_putc(out, '(');
		for (uint64_t left = 1 + next_random(seed) % (choice > 6    ? 3
							      : kernel_only ? 8
									    : 14);
		     left; left--) {
			put_random_filter(out, seed, choice > 6 ? depth - 1 : 0, kernel_only);
			buf_puts(out, left > 1 ? joiner : ")");
		}
	} else if (choice == 4 && !kernel_only) {
		buf_puts(out, PICK(seed, others));
	} else if (choice % 2) {
		buf_printf(out, "%s ", PICK(seed, hosts));
		buf_puts(out, PICK(seed, addresses));
	} else {
		buf_printf(out, "%s ", PICK(seed, ports));
		buf_printf(out, "%s ", PICK(seed, ops));
		buf_puts(out, PICK(seed, numbers));
	}
}

/* An IPv4 connection may be v4-mapped at either end. */
static void fake_connection(struct fake_socket ends[2], struct host *host, uint64_t *seed)
{
	static const char *const names[3][2] = { { "10.0.0.1", "10.0.0.2" },
						 { "::ffff:10.0.0.1", "::ffff:10.0.0.2" },
						 { "fd00::1", "fd00::2" } };
	uint64_t bits = next_random(seed);
	const uint16_t port[] = { 80 + next_random(seed) % 3, 80 + next_random(seed) % 3 };

	for (int end = 0; end < 2; end++) {
		const char *const *name = names[bits & 3 ? next_random(seed) % 2 : 2];

		fake_tcp(&ends[end], host, name[bits >> (2 + end) & 1], port[end],
			 name[bits >> (3 - end) & 1], port[!end], 6 + next_random(seed) % 2);
		ends[end].row.sock.ifindex = next_random(seed) % 2;
	}
}

static void bytecode_passes_every_match_and_its_peer(void **state)
{
	struct host host = FIXTURE_HOST;
	uint64_t seed = 1;

	for (int round = 0; round < 6000; round++) {
		AUTO_BUF line = { 0 }, own = { 0 }, both = { 0 };
		bool exact = round % 2;
		struct query query;
		struct error err;

		put_random_filter(&line, &seed, exact ? 1 : 5, exact);
		must_parse(&query, &host, buf_cstr(&line));
		assert_int_equal(filter_compile(query.filter, false, &own, &err), 0);
		assert_int_equal(filter_compile(query.filter, true, &both, &err), 0);
		for (int i = 0; i < 12; i++) {
			struct fake_socket ends[2];

			fake_connection(ends, &host, &seed);

			bool matches = filter_matches(query.filter, &ends[0].row);
			bool passes = kernel_passes(buf_str(&own), &ends[0].row.sock);

			if (passes != matches && (exact || matches))
				fail_msg("the kernel gives %d for %s", passes, line.data);
			if (matches && !(kernel_passes(buf_str(&both), &ends[0].row.sock) &&
					 kernel_passes(buf_str(&both), &ends[1].row.sock)))
				fail_msg("an end is lost for %s", line.data);
		}
		query_free(&query);
	}
}

static bool line_matches(struct buf *line, const struct row *row)
{
	struct query query;

	must_parse(&query, row->host, buf_cstr(line));

	bool matches = filter_matches(query.filter, row);

	query_free(&query);
	return matches;
}

static void a_long_list_matches_what_its_tests_match(void **state)
{
	struct host host = FIXTURE_HOST;
	uint64_t seed = 2;
	int rounds = 2000, matched = 0;

	for (int round = 0; round < rounds; round++) {
		struct fake_socket ends[2];
		AUTO_BUF list = { 0 };
		bool any = false;

		fake_connection(ends, &host, &seed);
		/* At most one test matches, so the index must find that very one. */
		for (int count = 0; count < 12;) {
			AUTO_BUF test = { 0 };

			put_random_filter(&test, &seed, 0, true);

			bool matches = line_matches(&test, &ends[0].row);

			if (strchr(test.data, '!') || strstr(test.data, "not") ||
			    strstr(test.data, "unix") || (matches && (any || round % 2)))
				continue;
			any |= matches;
			buf_printf(&list, "%s%s", count++ ? " or " : "", test.data);
		}
		if (line_matches(&list, &ends[0].row) != any)
			fail_msg("%s should give %d", list.data, any);
		matched += any;
	}
	assert_in_range(matched, rounds / 4, rounds / 2);
}

/* Appends "( a and b )" or a longer group, and judges its tests one at a time. */
static bool put_random_group(struct buf *out, uint64_t *seed, const struct row *row, int size)
{
	bool all = true;

	for (int count = 0; count < size;) {
		AUTO_BUF test = { 0 };

		put_random_filter(&test, seed, 0, true);
		if (strpbrk(buf_cstr(&test), "!h") || strstr(test.data, "not") ||
		    strstr(test.data, "unix") || strstr(test.data, "dev"))
			continue;
		all &= line_matches(&test, row);
		buf_printf(out, "%s %s", count++ ? " and" : "(", test.data);
	}
	buf_puts(out, " )");
	return all;
}

static void a_list_of_pairs_matches_what_its_pairs_match(void **state)
{
	struct host host = FIXTURE_HOST;
	uint64_t seed = 3;
	int rounds = 1500, matched = 0;

	for (int round = 0; round < rounds; round++) {
		struct fake_socket ends[2];
		AUTO_BUF list = { 0 };
		bool any = false;

		fake_connection(ends, &host, &seed);
		for (int count = 0; count < 30;) {
			AUTO_BUF group = { 0 };
			bool matches = put_random_group(&group, &seed, &ends[0].row, 2 + count % 2);

			if (matches && (any || round % 2))
				continue;
			any |= matches;
			buf_printf(&list, "%s%s", count++ ? " or " : "", buf_cstr(&group));
		}
		if (line_matches(&list, &ends[0].row) != any)
			fail_msg("%s should give %d", list.data, any);
		matched += any;
	}
	assert_in_range(matched, rounds / 4, rounds / 2);
}

static void a_mixed_filter_still_reaches_the_kernel(void **state)
{
	struct host host = FIXTURE_HOST;
	struct fake_socket fake;
	AUTO_BUF code = { 0 };
	struct query query;
	struct error err;

	fake_tcp(&fake, &host, "10.0.0.1", 81, "10.0.0.2", 40000, 7);
	must_parse(&query, &host, "not (rtt > 1ms or not sport = 80)");
	assert_int_equal(filter_compile(query.filter, true, &code, &err), 0);
	assert_false(kernel_passes(buf_str(&code), &fake.row.sock));
	query_free(&query);
}

static void expect_refusal(const char *head, const char *piece, int count, const char *cause)
{
	struct host host = FIXTURE_HOST;
	AUTO_BUF line = { 0 };
	struct query query;
	struct error err;

	buf_puts(&line, head);
	while (count--)
		buf_puts(&line, piece);
	assert_int_equal(parse(&query, &host, buf_cstr(&line), &err), -EINVAL);
	assert_non_null(strstr(err.text, cause));
}

static void limits_are_refusals(void **state)
{
	expect_refusal("", "(", 1000000, "nested");
	expect_refusal("dev 0", " or dev 0 and dev 0", 100000, "nested");
	expect_refusal("process = ", "x", 5000, "longer");
	expect_refusal("process ~ ((a{200}){200}){200}", "", 0, "expands");
	expect_refusal("process ~ a", "+", 40, "expands");
	expect_refusal("process ~ ", "(", 100, "nests");
	expect_refusal("process ~ (a*)*\\1", "", 0, "back-reference");
	expect_refusal("process ~ (\\b.?\\B.?){50}", "", 0, "repeat an anchor");
	expect_refusal("process ~ ", "\\b.?", 50, "anchors");
	expect_refusal("process ~ ^(a?){20,}", "", 0, "two ways");
	expect_refusal("process ~ ^", "(a?|b?)", 30, "two ways");
	expect_refusal("process ~ \\d+", "", 0, "[0-9]");
}

static void usual_patterns_are_within_the_limits(void **state)
{
	static const char *const lines[] = {
		"process ~ ^a$|^b$|^c$|^d$|^e$|^master$",
		"process ~ (^|/)(a$|b$|c$|d$|master$)",
		"process ~ \\bworker\\b.*?$",
		"process ~ ^(\\w+\\s?){1,20}(.*)?$",
		"src ~ ^([0-9]{1,3}\\.){3}[0-9]+$",
		"process ~ [^$^][]$^a-z]*",
	};

	expect_matches(lines, ARRAY_LEN(lines), true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(these_filters_match),
		cmocka_unit_test(these_filters_do_not),
		cmocka_unit_test(late_tests_are_left_open_and_absent_fields_are_named),
		cmocka_unit_test(quantities_come_in_base_units),
		cmocka_unit_test(bytecode_passes_every_match_and_its_peer),
		cmocka_unit_test(a_long_list_matches_what_its_tests_match),
		cmocka_unit_test(a_list_of_pairs_matches_what_its_pairs_match),
		cmocka_unit_test(a_mixed_filter_still_reaches_the_kernel),
		cmocka_unit_test(limits_are_refusals),
		cmocka_unit_test(usual_patterns_are_within_the_limits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
