#include "field/field.h"
#include "model/tcp_info.h"
#include "track/tracker.h"
#include "unit.h"

/* Packed to four bytes, as the kernel lays it out. */
struct message {
	struct nlmsghdr header;
	struct inet_diag_msg head;
	struct nlattr attr;
	char info[sizeof(struct tcp_stats)];
};

struct sighting_of {
	uint32_t cookie;
	enum origin origin;
	struct tcp_stats tcp;
	size_t info_len; /* 0 is all of it */
	bool time_wait;
};

static struct moment second(uint32_t number)
{
	return (struct moment){ number * USEC_PER_SEC, number * USEC_PER_SEC };
}

static void see(struct tracker *tracker, struct sighting_of seen)
{
	size_t info_len = seen.info_len ? seen.info_len : sizeof(seen.tcp);
	struct message message = {
		.header.nlmsg_len = seen.time_wait ? offsetof(struct message, attr)
						   : offsetof(struct message, info) + info_len,
		.head = { .idiag_family = AF_INET,
			  .idiag_state = seen.time_wait ? STATE_TIME_WAIT : STATE_ESTABLISHED,
			  .id.idiag_cookie = { seen.cookie } },
		.attr = { (uint16_t)(NLA_HDRLEN + info_len), INET_DIAG_INFO },
	};
	struct batch batch = { .table = TABLE_TCP, .origin = seen.origin };
	struct error err;
	struct sock sock;

	memcpy(message.info, &seen.tcp, sizeof(seen.tcp));
	assert_int_equal(sock_decode(&sock, &batch, &message.header, &err), 0);
	tracker_add(tracker, &sock, tracker->time);
}

#define SEE(tracker, ...) see(tracker, (struct sighting_of){ __VA_ARGS__ })

/* Ends the sample in progress, with nothing known about what it missed. */
static void finish(struct tracker *tracker)
{
	TRACKER_FOR_EACH(entry, tracker)
		tracker_settle(tracker, entry, false);
	tracker_end(tracker);
}

static void begin(struct tracker *tracker)
{
	tracker_begin(tracker, second(tracker->sample + 1));
}

static int set_up(void **state)
{
	*state = MEM_NEW(struct tracker);
	begin(*state);
	return 0;
}

static int tear_down(void **state)
{
	tracker_clear(*state);
	free(*state);
	return 0;
}

static void turn(struct tracker *tracker)
{
	finish(tracker);
	begin(tracker);
}

static void short_tcp_info_gives_absent_not_zero(void **state)
{
	SEE(*state, .cookie = 1, .tcp.rtt = 1500, .info_len = 104);

	const struct row *row = &tracker_find(*state, 1)->row;

	assert_int_equal(field_get(F_rtt, row).u, 1500);
	assert_false(field_get(F_bytes_acked, row).present);
}

static void rates_survive_a_wrap(void **state)
{
	SEE(*state, .cookie = 1, .tcp = { .bytes_acked = 10, .total_retrans = UINT32_MAX - 1 });
	assert_false(field_get(F_tx_rate, &tracker_find(*state, 1)->row).present);
	turn(*state);
	SEE(*state, .cookie = 1, .tcp = { .bytes_acked = 5010, .total_retrans = 3 });

	const struct row *row = &tracker_find(*state, 1)->row;

	assert_int_equal(field_get(F_tx_rate, row).u, 5000);
	assert_true(field_get(F_retrans_rate, row).real == 5);
}

static void one_miss_is_not_a_close_and_two_are(void **state)
{
	struct tracker *tracker = *state;

	SEE(tracker, .cookie = 1);
	SEE(tracker, .cookie = 2);
	turn(tracker);
	turn(tracker);
	assert_int_equal(tracker_find(tracker, 1)->sighting, SIGHTING_MISSED);
	SEE(tracker, .cookie = 1, .tcp.bytes_acked = 2000);
	finish(tracker);
	assert_int_equal(tracker_find(tracker, 1)->row.event, EVENT_NONE);
	assert_int_equal(field_get(F_tx_rate, &tracker_find(tracker, 1)->row).u, 1000);
	assert_int_equal(tracker_find(tracker, 2)->row.event, EVENT_CLOSED);
	begin(tracker);
	finish(tracker);
	assert_null(tracker_find(tracker, 2));
}

static void final_totals_outlast_time_wait(void **state)
{
	struct tracker *tracker = *state;

	SEE(tracker, .cookie = 1, .tcp.bytes_acked = 10);
	turn(tracker);
	SEE(tracker, .cookie = 1, .origin = ORIGIN_CLOSED, .tcp.bytes_acked = 99);
	for (int i = 0; i < 3; i++) {
		SEE(tracker, .cookie = 1, .time_wait = true);
		turn(tracker);
	}
	assert_int_equal(tracked_totals(tracker_find(tracker, 1)).bytes_acked, 99);
	assert_int_equal(tracker_find(tracker, 1)->sighting, SIGHTING_SEEN);
}

static void an_idle_socket_that_closes_during_the_dump_has_its_last_rate(void **state)
{
	struct tracker *tracker = *state;

	SEE(tracker, .cookie = 1, .tcp.bytes_acked = 10);
	turn(tracker);
	SEE(tracker, .cookie = 1, .tcp.bytes_acked = 10);
	SEE(tracker, .cookie = 1, .origin = ORIGIN_CLOSED, .tcp.bytes_acked = 110);
	finish(tracker);

	const struct tracked *entry = tracker_find(tracker, 1);

	assert_int_equal(value_number(TYPE_BYTE_RATE, field_get(F_tx_rate, &entry->row)), 100);
	assert_true(tracked_has_carried(entry));
}

static void a_connection_between_samples_is_counted(void **state)
{
	struct tracker *tracker = *state;

	turn(tracker);
	SEE(tracker, .cookie = 7, .origin = ORIGIN_CLOSED);
	finish(tracker);
	assert_int_equal(tracker->short_lived, 1);
	assert_int_equal(tracker_find(tracker, 7)->row.event, EVENT_CLOSED);
}

static void churn_keeps_each_socket_once_and_reuses_ids(void **state)
{
	enum {
		WIDTH = 200
	};
	struct tracker *tracker = *state;
	uint64_t seed = 1;

	for (uint32_t first = 1; first < 5000; first += 20) {
		size_t seen = 0;

		for (uint32_t i = 0; i < WIDTH; i++) {
			SEE(tracker, .cookie = first + i);
			SEE(tracker, .cookie = first + (uint32_t)(next_random(&seed) % WIDTH));
		}
		finish(tracker);
		TRACKER_FOR_EACH(entry, tracker) {
			assert_ptr_equal(tracker_find(tracker, entry->key), entry);
			seen += entry->sighting == SIGHTING_SEEN;
		}
		assert_int_equal(seen, WIDTH);
		begin(tracker);
	}
	assert_in_range(tracker->id_limit, WIDTH, WIDTH + 100);
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(short_tcp_info_gives_absent_not_zero),
		TEST(rates_survive_a_wrap),
		TEST(one_miss_is_not_a_close_and_two_are),
		TEST(final_totals_outlast_time_wait),
		TEST(an_idle_socket_that_closes_during_the_dump_has_its_last_rate),
		TEST(a_connection_between_samples_is_counted),
		TEST(churn_keeps_each_socket_once_and_reuses_ids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
