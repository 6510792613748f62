/* What the live view shows must not be open to a wrong reading. */
#include "field/endpoint.h"
#include "view_world.h"

static void a_cut_address_keeps_only_whole_numbers(void **state)
{
	static const char *const addresses[] = { "192.168.110.201:36539",
						 "[2001:db8:1234:5678:9abc:def0:1234:5678]:443" };
	struct grid *grid = &((struct world *)*state)->grid;

	for (size_t i = 0; i < 2 * ARRAY_LEN(addresses); i++) {
		const char *whole = addresses[i / 2];
		enum fit fit = i == 1 ? FIT_LEFT : FIT_ADDRESS;
		int len = (int)strlen(whole);

		for (int width = 1; width < len; width++) {
			grid_reset(grid, width, 1);

			struct pen pen = pen_of_grid(grid);
			int cut = 0;
			int end = width;

			pen_fit(&pen, INK_PLAIN, str_of(whole), width, fit);
			for (; grid_at(grid, cut, 0)->code != L'…'; cut++)
				assert_int_equal(grid_at(grid, cut, 0)->code, whole[cut]);
			while (grid_at(grid, end - 1, 0)->code == ' ')
				end--;
			assert_true(!cut || strchr(".:[]", whole[cut - 1]));
			assert_true(end == cut + 1 || strchr(".:[]", whole[len - (end - cut - 1)]));
		}
	}
}

static void the_peer_is_made_whole_before_the_local_address(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "nginx", .sport = 44300, .dport = 50000, .dst = "2001:db8::7");
	sample(world, 1);
	world->width = 56;
	expect(world, "\n>", " [2001:db8::7]:50000 ");
	expect(world, "\n>", "…");
}

static const char *name_every_service(struct host *host, const struct question *question)
{
	return question->fact == FACT_SERVICE && (uint16_t)question->key == 8080 ? "http-alt"
										 : NULL;
}

static void a_port_is_spelled_one_way_in_a_table(void **state)
{
	struct world *world = *state;
	int named = 0;

	world->host.ask = name_every_service;
	ADD(world, .sport = 8080, .dport = 1);
	ADD(world, .sport = 8080, .dport = 2, .dst = "2001:db8::7");
	ADD(world, .sport = 3, .dport = 8080);
	sample(world, 1);
	open_view(world, (struct view_setup){ .names = NAME_SERVICES });
	press(world, 'p');
	for (world->width = 60; world->width < 200; world->width++) {
		bool by_name = line_with(world, ":http-alt");

		assert_true(by_name != (line_with(world, ":8080") != NULL));
		named += by_name;
	}
	assert_in_range(named, 1, 139);
}

static void a_large_finding_does_not_bury_a_later_one(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "web", .sport = 80, .state = STATE_LISTEN, .send_q = 128);
	for (uint16_t i = 0; i < 40; i++)
		ADD(world, .process = "web", .sport = 80, .dport = (uint16_t)(30000 + i),
		    .send_q = 100000, .blocked = true);
	sample(world, 3);
	add_stall(world);
	sample(world, 3);
	expect(world, "!! web", "zero window");
	expect(world, "!! curl", "not reading");
}

static void a_writer_is_not_blamed_for_its_reader(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 3);
	press(world, '4');
	expect(world, "!! sse", "send blocked");
	expect(world, "!! curl", "not reading");
	expect_before(world, "!! curl", "!! sse");
	press(world, '3');
	expect(world, "!! sse", "send blocked");
	expect(world, "sse writes", "curl reads");
}

static void the_sender_of_an_unread_request_is_waiting_not_blocked(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "app", .sport = 80, .state = STATE_LISTEN, .send_q = 128);
	ADD(world, .process = "app", .sport = 80, .dport = 40000, .recv_q = 300, .received = 300);
	ADD(world, .process = "nginx", .sport = 40000, .dport = 80);
	sample(world, 6);
	expect(world, "  nginx   127", "waiting");
	press(world, '4');
	expect(world, "  nginx  ", "waiting");
}

static void a_filter_that_hides_trouble_says_so(void **state)
{
	struct world *world = *state;
	struct query nothing = { 0 };

	add_stall(world);
	sample(world, 3);
	view_set_filter(world->view, &nothing);
	expect(world, "0 of 3 sockets", "trouble hidden");
	expect_none(world, "── events");
}

static void counters_say_that_they_cover_one_namespace(void **state)
{
	struct world *world = *state;
	struct counter_rate resets = { .label = "resets", .rate = 4 };

	sample(world, 2);
	scene_update(&world->scene,
		     &(struct conclusions){ .counters = &resets, .counter_count = 1 });
	expect(world, "resets", "resets 4/s");
	open_view(world, (struct view_setup){ .with_netns = true });
	expect(world, "resets", "resets (own netns) 4/s");
}

static void a_long_error_keeps_its_cause(void **state)
{
	struct world *world = *state;

	world->width = 50;
	view_say(world->view, INK_STUCK,
		 "cannot write /var/tmp/a-rather-long-name.sockq: Disk full");
	expect(world, "Disk full", "");
}

static void the_longest_ipv4_pair_is_whole_on_80_columns(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sender->both = sender[1].both = "192.168.100.200";
	sender->sport = sender[1].dport = 54321;
	sample(world, 3);
	open_view(world, (struct view_setup){ 0 });
	expect(world, "!! curl", " 192.168.100.200:47520 192.168.100.200:54321 ");
	expect(world, "!! curl", "123Ki");
	expect(world, "!! curl", "not reading");
	for (world->width = 62; world->width < 200; world->width++)
		expect(world, "\n>", "192.168.100.200:54321 ");
}

static void a_full_queue_shows_however_little_room_its_gauge_has(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sender->both = sender[1].both = "172.31.20.15";
	sample(world, 3);
	open_view(world, (struct view_setup){ 0 });
	expect(world, "!! curl", "123Ki F");
	world->width = 40;

	const char *line = selected(world);
	int x = (int)text_width((struct str){ line, (size_t)(strstr(line, "97.7Ki") - line) });

	assert_true(grid_at(&world->grid, x, 4)->style & STYLE_REVERSE);
}

static void the_smallest_screen_says_what_is_wrong(void **state)
{
	struct world *world = *state;

	add_clients(world, 20);
	add_stall(world);
	sample(world, 3);
	world->width = 40;
	world->height = 10;
	expect(world, "STUCK", "curl is not reading");
}

static void a_stall_that_is_over_reads_as_recovering_and_stays_selected(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sample(world, 3);
	expect(world, "\n>", "zero window");
	sender->blocked = false;
	sender->send_q = sender[1].recv_q = 0;
	sender->per_second = 1000000;
	sample(world, 1);
	expect(world, "!! curl", "recovering");
	expect(world, "WAS STUCK", "Recovering");
	expect_none(world, "bottleneck");
	sample(world, 10);
	expect(world, "3 sockets", "no trouble");
	expect(world, "\n>", ":47520");
}

static void without_rate_columns_a_busy_row_shows_its_rate(void **state)
{
	struct world *world = *state;

	ADD(world, .sport = 1, .dport = 2, .per_second = 1000000);
	sample(world, 3);
	expect(world, "\n>", "↑8Mbps");
	world->width = 160;
	expect_none(world, "↑8Mbps");
}

static void the_header_keeps_the_commonest_states(void **state)
{
	struct world *world = *state;

	for (uint16_t i = 0; i < 60; i++)
		ADD(world, .sport = 80, .dport = (uint16_t)(1000 + i),
		    .state = i < 6 ? STATE_ESTABLISHED + i : STATE_LAST_ACK);
	sample(world, 2);
	expect(world, "60 sockets", "54 last-ack, …");
}

static void one_stalled_client_is_not_the_whole_listener(void **state)
{
	struct world *world = *state;

	add_stall(world);
	for (uint16_t i = 0; i < 6; i++)
		ADD(world, .process = "sse", .sport = 8080, .dport = (uint16_t)(1000 + i));
	sample(world, 3);
	press(world, '3');
	expect(world, "!! sse", "1 of 7 stuck");
	world->width = 200;
	expect(world, "!! sse", "1 of 7: curl is not reading");
}

static void a_connection_whose_ends_close_in_two_samples_counts_once(void **state)
{
	struct world *world = *state;

	sample(world, 2);
	ADD(world, .sport = 80, .dport = 1001, .heard = true);
	ADD(world, .sport = 1002, .heard = true); /* aborted */
	ADD(world, .sport = 80, .dport = 1003, .heard = true);
	sample(world, 1);
	expect(world, "short-lived", "short-lived 3/s");
	ADD(world, .sport = 1001, .dport = 80, .heard = true);
	ADD(world, .sport = 80, .dport = 1002, .heard = true);
	ADD(world, .sport = 1003, .heard = true);
	ADD(world, .sport = 1004, .dport = 80, .heard = true);
	sample(world, 1);
	expect(world, "short-lived", "short-lived 1/s");
}

static void a_connection_with_an_end_still_open_is_not_short_lived(void **state)
{
	struct world *world = *state;

	sample(world, 2);
	ADD(world, .sport = 1001, .dport = 80, .heard = true);
	ADD(world, .sport = 80, .dport = 1001, .state = STATE_CLOSE_WAIT);
	sample(world, 1);
	expect_none(world, "short-lived");
}

static void an_ipv4_peer_of_an_ipv6_socket_reads_as_ipv4(void **state)
{
	struct world *world = *state;

	ADD(world, .sport = 80, .dport = 50000, .dst = "::ffff:10.1.2.3");
	sample(world, 1);
	expect(world, "\n>", " 10.1.2.3:50000 ");
	press(world, '5');
	expect(world, "\n>", " 10.1.2.3 ");
}

static void a_cut_never_joins_two_addresses(void **state)
{
	struct grid *grid = &((struct world *)*state)->grid;

	grid_reset(grid, 30, 1);

	struct pen pen = pen_of_grid(grid);

	pen_fit(&pen, INK_PLAIN, str_of("192.168.100.201 -> 172.131.120.200:54321"), 26,
		FIT_ADDRESS);
	assert_int_equal(grid_at(grid, 0, 0)->code, L'…');
}

static void the_question_before_closing_names_both_ends_in_full(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "postgres", .sport = 54321, .dport = 12345,
	    .both = "192.168.100.200");
	sample(world, 1);
	world->width = 40;
	world->height = 10;
	type(world, "K");
	expect(world, "192.168.100.200:54321", "postgres 101");
	expect(world, "→ 192.168.100.200:12345", "");
}

static void an_end_that_is_no_recovery_is_not_marked_ok(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 3);

	const struct conclusions *now = diagnosis_conclude(world->diagnosis);
	struct finding before = { .key = now->findings[0]->members[0].key, .subject = "sse" };
	struct finding_event end = { TURN_ENDED, world->scene.time, "became worse", &before };

	journal_add(&world->journal,
		    &(struct conclusions){ now->findings, now->finding_count, &end, 1 }, end.time);
	press(world, '6');
	expect(world, "became worse", "!! ");
}

static void a_handshake_is_not_counted_as_a_byte_sent(void **state)
{
	struct world *world = *state;
	struct fake *fake = ADD(world, .sport = 1, .dport = 2, .per_second = 1);

	sample(world, 1);
	fake->state = STATE_UNKNOWN;
	sample(world, 1);
	expect(world, "\n>x", "closed");
	expect_none(world, "↑1B");
}

static void an_owner_that_cannot_be_seen_is_not_nobody(void **state)
{
	struct world *world = *state;

	ADD(world, .sport = 80, .state = STATE_LISTEN, .send_q = 511);
	sample(world, 2);
	expect(world, "clients connect", "owner accepts");
	press(world, '4');
	expect(world, "\n>", "(unknown)");
}

static void events_are_in_the_order_of_their_times(void **state)
{
	struct world *world = *state;
	struct finding finding = { .subject = "sse" };

	sample(world, 5);

	int64_t now = world->scene.time;
	struct finding_event events[] = {
		{ TURN_BEGAN, now, "a later start", &finding },
		{ TURN_ENDED, now - 2 * USEC_PER_SEC, "an earlier end", &finding },
	};

	journal_add(&world->journal, &(struct conclusions){ .events = events, .event_count = 2 },
		    now);
	expect_before(world, "a later start", "an earlier end");
	press(world, '6');
	expect_before(world, "a later start", "an earlier end");
}

static void a_stall_that_ends_in_a_close_is_not_marked_ok(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sample(world, 3);
	sender[0].state = sender[1].state = STATE_UNKNOWN;
	sample(world, 4);
	press(world, '6');
	expect(world, "closed after", ">x ");
}

static void a_dead_upstream_stays_listed_between_attempts(void **state)
{
	struct world *world = *state;
	struct fake *client = ADD(world, .process = "nginx", .sport = 50000, .dport = 8000,
				  .state = STATE_SYN_SENT, .send_q = 1, .retries = 2);

	sample(world, 2);
	client->state = STATE_UNKNOWN;
	press(world, '2');
	for (int i = 0; i < 3; i++) {
		sample(world, 1);
		expect(world, "every 1s", "1 stuck");
		expect(world, "\n>!! nginx", "no answer to 3 SYNs");
		press(world, PRESS_ENTER);
		expect(world, "STUCK", "has been trying to connect");
		press(world, PRESS_ESCAPE);
		press(world, '1');
		expect(world, "\n>x", "no answer");
		press(world, '2');
	}
	sample(world, 1);
	expect(world, "every 1s", "no trouble");
}

static void unanswered_requests_are_named_among_the_problems(void **state)
{
	struct world *world = *state;

	for (uint16_t i = 0; i < 3; i++)
		ADD(world, .process = "nginx", .sport = 50000 + i, .dport = 9000, .asked = true);
	sample(world, 2);
	expect_none(world, "not answered");
	press(world, '2');
	expect_before(world, "Nothing is stuck or slow", "── not answered: a slow server");
	expect(world, "nginx waits for 127.0.0.1:9000", "on 3 connections, for up to 8.0 s");
	begin_sample(world);
	expect(world, "nginx waits", "on 3 connections");
	for (size_t i = 0; i < world->count; i++)
		world->fakes[i].asked = false;
	end_sample(world);
	expect_none(world, "not answered");
}

static void scrolled_help_stays_under_the_header(void **state)
{
	struct world *world = *state;

	sample(world, 2);
	type(world, "?G");
	expect(world, "14:00:02", "every 1s");
	expect(world, "1 Sockets", "6 Events");
	expect(world, "a buffer in use", "full");
}

static void sockets_that_closed_in_trouble_give_way_to_open_trouble(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sample(world, 1);
	ADD(world, .process = "later", .sport = 9090, .dport = 50000, .send_q = 100000,
	    .blocked = true);
	sample(world, 3);
	sender[0].state = sender[1].state = STATE_UNKNOWN;
	sample(world, 1);
	expect(world, "\n>!!", "later");
	expect_before(world, "x  curl", "0 of 128");
}

static void a_long_name_does_not_cut_the_verb_in_the_path(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "redis-server", .sport = 6379, .dport = 50000, .send_q = 100000,
	    .blocked = true);
	sample(world, 3);
	expect(world, "send buffer", "redis-s… writes");
}

static void words_about_another_socket_of_the_finding_say_so(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "sse", .sport = 8080, .state = STATE_LISTEN, .send_q = 128);
	for (uint16_t i = 0; i < 2; i++)
		ADD(world, .process = "sse", .sport = 8080, .dport = 50000 + i, .send_q = 100000,
		    .blocked = true);
	sample(world, 3);
	for (int i = 0; i < 2; i++) {
		bool own = strstr(selected(world), ":50000");

		expect(world, "STUCK", "127.0.0.1:50000 has");
		assert_int_equal(!line_with(world, "Another like it: "), own);
		press(world, 'j');
	}
}

static void brief_verdicts_fit_the_end_that_they_stand_beside(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 3);

	struct finding *finding = &world->scene.problems.items[0].finding;

	finding->verdict = VERDICT_READER_SLOW;
	expect(world, "!  sse", "held back");
	expect(world, "!  curl", "slow reader");
	finding->verdict = VERDICT_ACCEPT_QUEUE_FULL;
	expect(world, "!! sse", "not accepted");
}

static void final_totals_that_do_not_fit_keep_the_greater(void **state)
{
	struct world *world = *state;
	struct fake *fake =
		ADD(world, .process = "redis-server", .sport = 40000, .dport = 50000,
		    .both = "192.168.100.200", .per_second = 199000, .received = 1340000);

	sample(world, 2);
	fake->state = STATE_UNKNOWN;
	sample(world, 1);
	expect(world, "\n>x", "↓1.28MiB");
	assert_null(strstr(selected(world), "↑"));
}

static void the_first_n_names_the_ports_that_had_no_room(void **state)
{
	struct world *world = *state;

	world->host.ask = name_every_service;
	ADD(world, .process = "server", .sport = 8080, .dport = 8080, .both = "192.168.100.200");
	sample(world, 1);
	open_view(world, (struct view_setup){ .names = NAME_SERVICES });
	expect(world, "\n>", ":8080");
	press(world, 'n');
	expect(world, "\n>", ":http-alt");
	assert_false(view_shows_hosts(world->view));
	press(world, 'n');
	assert_true(view_shows_hosts(world->view));
}

static void the_sorted_heading_keeps_its_arrow(void **state)
{
	struct world *world = *state;

	ADD(world, .process = "redis-server", .sport = 40000, .dport = 50000,
	    .both = "192.168.100.200");
	sample(world, 1);
	press(world, '>');
	for (world->width = 60; world->width < 100; world->width++)
		expect(world, "RECV-Q", "▲");
}

static void a_wrapped_time_keeps_its_unit(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 3);
	press(world, PRESS_ENTER);
	for (world->width = 20; world->width < 100; world->width++) {
		for (const char *at = screen(world); (at = strchr(at, '\n'));) {
			at += strspn(at, "\n ");
			assert_false(!strncmp(at, "s ago", 5));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cut_address_keeps_only_whole_numbers),
		TEST(the_peer_is_made_whole_before_the_local_address),
		TEST(a_port_is_spelled_one_way_in_a_table),
		TEST(a_large_finding_does_not_bury_a_later_one),
		TEST(a_writer_is_not_blamed_for_its_reader),
		TEST(the_sender_of_an_unread_request_is_waiting_not_blocked),
		TEST(a_filter_that_hides_trouble_says_so),
		TEST(counters_say_that_they_cover_one_namespace),
		TEST(a_long_error_keeps_its_cause),
		TEST(an_end_that_is_no_recovery_is_not_marked_ok),
		TEST(a_handshake_is_not_counted_as_a_byte_sent),
		TEST(a_cut_never_joins_two_addresses),
		TEST(the_question_before_closing_names_both_ends_in_full),
		TEST(an_ipv4_peer_of_an_ipv6_socket_reads_as_ipv4),
		TEST(the_longest_ipv4_pair_is_whole_on_80_columns),
		TEST(a_full_queue_shows_however_little_room_its_gauge_has),
		TEST(the_smallest_screen_says_what_is_wrong),
		TEST(a_stall_that_is_over_reads_as_recovering_and_stays_selected),
		TEST(without_rate_columns_a_busy_row_shows_its_rate),
		TEST(the_header_keeps_the_commonest_states),
		TEST(one_stalled_client_is_not_the_whole_listener),
		TEST(a_connection_whose_ends_close_in_two_samples_counts_once),
		TEST(a_connection_with_an_end_still_open_is_not_short_lived),
		TEST(an_owner_that_cannot_be_seen_is_not_nobody),
		TEST(events_are_in_the_order_of_their_times),
		TEST(a_stall_that_ends_in_a_close_is_not_marked_ok),
		TEST(a_dead_upstream_stays_listed_between_attempts),
		TEST(unanswered_requests_are_named_among_the_problems),
		TEST(scrolled_help_stays_under_the_header),
		TEST(sockets_that_closed_in_trouble_give_way_to_open_trouble),
		TEST(a_long_name_does_not_cut_the_verb_in_the_path),
		TEST(words_about_another_socket_of_the_finding_say_so),
		TEST(brief_verdicts_fit_the_end_that_they_stand_beside),
		TEST(final_totals_that_do_not_fit_keep_the_greater),
		TEST(the_first_n_names_the_ports_that_had_no_room),
		TEST(the_sorted_heading_keeps_its_arrow),
		TEST(a_wrapped_time_keeps_its_unit),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
