/* The live view's state, read off its screen as text. */
#include "view_world.h"

static void a_stall_is_plain_on_a_small_screen(void **state)
{
	struct world *world = *state;

	add_clients(world, 50);
	add_stall(world);
	sample(world, 3);
	expect(world, "53 sockets", "1 stuck");
	expect(world, "!! sse", "100000");
	expect(world, "!! sse", "full");
	expect(world, "!! sse", "zero window");
	expect(world, "!! curl", "126000");
	expect(world, "!! curl", "full");
	expect(world, "!! curl", "not reading");
	expect(world, "sse writes", "curl reads");
	expect(world, "ZERO", "full");
	expect_before(world, "!! curl", "even");
	open_view(world, (struct view_setup){ 0 });
	expect(world, "!! curl", "127.0.0.1:47520 127.0.0.1:8080");
	expect(world, "!! curl", "123Ki full");
}

static void keys_wait_for_a_moment_that_is_being_rebuilt(void **state)
{
	struct world *world = *state;
	char third[512];

	add_clients(world, 50);
	sample(world, 3);
	type(world, "jj");
	snprintf(third, sizeof(third), "%s", selected(world));
	type(world, "kk");
	world->status.paused = true;
	world->status.sought = USEC_PER_SEC;
	begin_sample(world);
	type(world, "jjjk");
	expect(world, "Reading the history", "then 2 down");
	expect_none(world, "no trouble");
	expect_none(world, "50 sockets");
	end_sample(world);
	world->status.sought = 0;
	view_prepare(world->view);
	assert_string_equal(selected(world), third);
}

static void a_listener_reads_waiting_of_backlog_at_any_width(void **state)
{
	struct world *world = *state;

	ADD(world, .sport = 80, .state = STATE_LISTEN, .recv_q = 3, .send_q = 128);
	sample(world, 1);
	for (world->width = 40; world->width <= 300; world->width++) {
		const char *line = selected(world);
		const char *limit = strstr(line, "of 128");

		assert_non_null(limit);
		assert_null(strstr(limit + 1, "of 128"));
		while (*--limit == ' ')
			;
		assert_memory_equal(limit - 1, " 3", 2);
	}
}

static void an_address_is_whole_or_visibly_cut_with_its_port(void **state)
{
	struct world *world = *state;

	ADD(world, .sport = 50000, .dport = 443, .dst = "2001:db8:1234:5678:9abc:def0:1234:5678");
	sample(world, 1);
	for (world->width = 40; world->width <= 300; world->width++) {
		const char *line = selected(world);
		const char *end = strstr(line, ":443 ");
		const char *start = end;

		assert_non_null(end);
		while (start[-1] != ' ')
			start--;
		if (!strstr(line, "[2001:db8:1234:5678:9abc:def0:1234:5678]:443 "))
			assert_non_null(memmem(start, (size_t)(end - start), "…", strlen("…")));
	}
}

static void columns_give_way_by_priority(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 2);
	world->width = 200;
	expect(world, "PROCESS", "RTT");
	expect(world, "PROCESS", "TRAFFIC");
	world->width = 80;
	expect_none(world, "RTT");
	expect(world, "PROCESS", "VERDICT");
	world->width = 40;
	world->height = 10;
	expect(world, "RECV-Q", "SEND-Q");
	expect_none(world, "PROCESS");
}

static void the_selection_follows_its_socket(void **state)
{
	struct world *world = *state;

	add_clients(world, 100);
	sample(world, 1);
	for (int i = 0; i < 60; i++)
		press(world, 'j');
	assert_non_null(strstr(selected(world), ":40060"));
	for (int i = 0; i < 30; i++)
		world->fakes[i].state = STATE_UNKNOWN;
	add_stall(world);
	for (int i = 0; i < 8; i++) {
		sample(world, 1);
		assert_non_null(strstr(selected(world), ":40060"));
	}
}

static void new_rows_are_marked_and_closed_ones_linger(void **state)
{
	struct world *world = *state;
	struct fake *old = ADD(world, .process = "old", .sport = 5, .dport = 9, .per_second = 1024);

	sample(world, 2);
	expect_none(world, "+  old");
	ADD(world, .process = "new", .sport = 1, .dport = 2);
	old->state = STATE_UNKNOWN;
	sample(world, 1);
	expect(world, "+  new", "ESTAB");
	expect(world, "x  old", "↑2048B");
	expect_before(world, "x  old", "+  new");
	sample(world, 4);
	expect_none(world, " old ");
	expect_none(world, "+  new");
}

/* A dump that races with a connect shows one end a sample before the other. */
static void an_end_that_comes_late_joins_the_other_for_good(void **state)
{
	struct world *world = *state;
	struct fake *early = ADD(world, .process = "early", .sport = 80, .dport = 40000);

	ADD(world, .process = "other", .sport = 80, .dport = 40001);
	sample(world, 1);
	ADD(world, .process = "late", .sport = 40000, .dport = 80);
	sample(world, 1);
	expect_before(world, "early ", "late ");
	expect_before(world, "late ", "other ");
	early->state = STATE_UNKNOWN;
	sample(world, 8);
	expect_none(world, "early ");
	expect_before(world, "late ", "other ");
}

static void sorting_agrees_with_the_values(void **state)
{
	struct world *world = *state;
	unsigned long before = ULONG_MAX;

	add_clients(world, 700);
	sample(world, 1);
	open_view(world,
		  (struct view_setup){ .columns = "min_rtt", .sort = "-min_rtt", .exact = true });
	for (size_t i = 0; i < world->count; i++) {
		unsigned long rtt = strtoul(selected(world) + 1, NULL, 10);

		assert_in_range(rtt, 1, before);
		before = rtt;
		press(world, PRESS_DOWN);
	}
	press(world, 'S');
	assert_int_equal(strtoul(selected(world) + 1, NULL, 10), before);
}

static void later_sort_keys_settle_ties(void **state)
{
	struct world *world = *state;

	add_clients(world, 4);
	sample(world, 1);
	open_view(world, (struct view_setup){ .sort = "-process,-sport" });
	expect_before(world, ":40003", ":40001");
	expect_before(world, ":40001", ":40002");
	expect_before(world, ":40002", ":40000");
}

static void a_group_opens_its_sockets(void **state)
{
	struct world *world = *state;

	add_stall(world);
	add_clients(world, 3);
	ADD(world, .process = "far", .sport = 7, .dport = 22, .dst = "2001:db8::7");
	sample(world, 3);
	press(world, '3');
	expect(world, "127.0.0.1:8080", "0 of 128");
	press(world, PRESS_ENTER);
	expect(world, "Sockets", "of 127.0.0.1:8080");
	expect(world, "!! sse", ":47520");
	expect_none(world, ":40000");
	press(world, PRESS_ESCAPE);
	expect(world, "WAITING", "LOCAL");
	type(world, "5G");
	assert_non_null(strstr(selected(world), "[2001:db8::7]"));
	press(world, PRESS_ENTER);
	assert_non_null(strstr(selected(world), "far"));
	expect_none(world, "odd");
	press(world, '4');
	expect(world, "!! curl", "126000");
}

static void events_tell_the_stall_and_the_recovery(void **state)
{
	struct world *world = *state;
	struct fake *sender = add_stall(world);

	sample(world, 3);
	*sender =
		(struct fake){ sender->cookie,	     "sse", 8080, 47520, .state = STATE_ESTABLISHED,
			       .per_second = 1000000 };
	sender[1].recv_q = 0;
	sample(world, 10);
	press(world, '6');
	expect(world, "sse -> curl", "recovered after");
	expect(world, "recovered after", ">ok ");
	expect(world, "stalled", "14:00:0");
	press(world, 'j');

	struct action action = press(world, PRESS_ENTER);

	assert_int_equal(action.kind, ACTION_SEEK);
	assert_int_equal(action.amount, journal_note(&world->journal, 0)->time);
	expect(world, "127.0.0.1:47520", "sse");
}

static void one_socket_shows_both_ends_and_every_field(void **state)
{
	struct world *world = *state;

	add_stall(world);
	sample(world, 3);
	world->width = 160;
	world->height = 200;
	press(world, PRESS_ENTER);
	expect(world, "STUCK", "curl");
	expect(world, "bottleneck", "▲");
	expect(world, "Send-Q", "peer Recv-Q");
	expect(world, "cwnd 10", "rtt");
	expect(world, "\nrecv_q ", "126000");
	expect(world, "\nrecv_q ", fields[F_recv_q]->help);
	press(world, 'o');
	expect(world, "── curl", "→ 127.0.0.1:8080");
	press(world, PRESS_ESCAPE);
	expect(world, "PROCESS", "VERDICT");
}

static void closing_asks_first_and_names_the_socket_asked_about(void **state)
{
	struct world *world = *state;

	add_clients(world, 2);
	sample(world, 1);

	uint64_t key = world->tracker.list.items[0]->key;

	assert_int_equal(press(world, 'K').kind, ACTION_NONE);
	expect(world, "y/n", "Close");
	expect(world, "\neven 101", ":40000");
	assert_int_equal(press(world, PRESS_ENTER).kind, ACTION_NONE);
	assert_int_equal(press(world, 'y').kind, ACTION_NONE);
	press(world, 'K');
	add_stall(world);
	sample(world, 3);

	struct action action = press(world, 'y');

	assert_int_equal(action.kind, ACTION_KILL);
	assert_int_equal(action.key, key);
	for (world->status.feed = FEED_FILE; world->status.feed <= FEED_STREAM;
	     world->status.feed++) {
		press(world, 'K');
		expect(world, "cannot be closed", "recording");
		assert_int_equal(press(world, 'y').kind, ACTION_NONE);
	}
}

static void the_filter_line_edits_like_a_shell(void **state)
{
	struct world *world = *state;

	type(world, "/port = 80 junk");
	assert_string_equal(press(world, PRESS_CONTROL('W')).text, "port = 80 ");
	press(world, PRESS_HOME);
	assert_int_equal(press(world, L'é').kind, ACTION_FILTER_TYPED);
	assert_string_equal(press(world, PRESS_BACKSPACE).text, "port = 80 ");
	assert_string_equal(press(world, 'd').text, "dport = 80 ");
	assert_int_equal(press(world, PRESS_ENTER).kind, ACTION_FILTER_ENTERED);
	expect(world, "Filter", "dport = 80");
	view_accept_filter(world->view);
	expect(world, "Sockets", "/ dport = 80");
	assert_string_equal(press(world, PRESS_ESCAPE).text, "");
}

static void columns_are_chosen_from_a_list(void **state)
{
	struct world *world = *state;

	add_clients(world, 1);
	sample(world, 1);
	type(world, "Cadvm ");
	expect(world, "[x] advmss", "");
	press(world, PRESS_ESCAPE);
	expect(world, "advmss", "VERDICT");
	type(world, "Ctclass ");
	assert_true(view_needs(world->view) & NEED_TOS);
}

static void the_mouse_selects_sorts_and_turns_pages(void **state)
{
	struct world *world = *state;

	add_clients(world, 3);
	sample(world, 1);
	click(world, ":40002");
	assert_non_null(strstr(selected(world), ":40002"));
	click(world, "PROCESS");
	expect_before(world, ":40002", ":40001");
	click(world, "PROCESS");
	expect_before(world, ":40001", ":40000");
	click(world, "Peers");
	expect(world, "PEER", "SOCKETS");
}

static void names_keep_their_columns_and_stay_text(void **state)
{
	struct world *world = *state;
	const char reversing[] = { 'x', '\xe2', '\x80', '\xae', 0 }; /* U+202E */
	const char *names[] = { "e\u0301", "日本語名前", "a\033[2Jb", reversing, "plain" };
	size_t column = 0;

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		ADD(world, .process = names[i], .sport = 1000, .dport = (uint16_t)(2000 + i));
	sample(world, 1);
	world->width = 120;
	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		char peer[32];

		snprintf(peer, sizeof(peer), "127.0.0.1:%zu", 2000 + i);

		const char *line = line_with(world, peer);
		size_t at = text_width((struct str){ line, (size_t)(strstr(line, peer) - line) });

		assert_int_equal(at, column ? column : at);
		column = at;
	}
	expect(world, "a\\x1b[2Jb", ":2002");
	expect_none(world, reversing + 1);
	world->grid.ascii = true;
	for (const char *at = screen(world); *at; at++)
		assert_true(*at == '\n' || (*at >= ' ' && *at < 0x7f));
}

static void series_stay_bounded_and_rows_on_screen_get_one(void **state)
{
	struct world *world = *state;

	add_clients(world, FAKES_MAX - 1);
	for (size_t i = 0; i < world->count; i++)
		world->fakes[i].per_second = 1000;
	world->width = 200;
	sample(world, 3);
	for (int page = 0; page < 300; page++)
		press(world, PRESS_PAGE_DOWN);
	sample(world, 2);
	assert_non_null(strstr(selected(world), "▇▇"));
	assert_in_range(world->scene.series.all.len, 1024, 1536);
}

static uint32_t random_press(uint64_t *seed)
{
	static const char keys[] = "\t123456jkgGo/s<>SCnp?[]tfF+-wKy  \x15\x17";
	uint64_t kind = next_random(seed) % 8;

	if (kind < 4)
		return (uint8_t)keys[next_random(seed) % (sizeof(keys) - 1)];
	if (kind == 4)
		return next_random(seed) % 2 ? PRESS_ESCAPE : 1 + next_random(seed) % 0x3100;
	return PRESS_UP + next_random(seed) % (PRESS_ESCAPE - PRESS_UP + 1);
}

static void disturb(struct world *world, uint64_t *seed)
{
	struct fake *fake = &world->fakes[next_random(seed) % world->count];

	fake->state = next_random(seed) % STATE_COUNT;
	fake->recv_q = (uint32_t)random_magnitude(seed);
	fake->send_q = (uint32_t)random_magnitude(seed);
	fake->per_second = random_magnitude(seed);
	fake->blocked = next_random(seed) % 2;
	world->status.paused = next_random(seed) % 2;
}

/* Keys also arrive in the middle of a sample. */
static void random_keys_and_sizes_give_whole_screens(void **state)
{
	struct world *world = *state;
	uint64_t seed = 1;

	add_stall(world);
	add_clients(world, 20);
	ADD(world, .process = "日本語名前", .sport = 1, .dport = 2, .dst = "2001:db8::2");
	for (int round = 0; round < 6000; round++) {
		struct input input = { random_press(&seed), (int)(next_random(&seed) % 100),
				       (int)(next_random(&seed) % 30) };

		if (round % 10 == 0) {
			world->width = 1 + (int)(next_random(&seed) % 170);
			world->height = 1 + (int)(next_random(&seed) % 50);
			begin_sample(world);
		} else if (round % 10 == 3) {
			disturb(world, &seed);
			end_sample(world);
		}
		if (view_input(world->view, input).kind == ACTION_FILTER_ENTERED)
			view_accept_filter(world->view);
		view_study(world->view, NULL);
		grid_reset(&world->grid, world->width, world->height);
		view_draw(world->view, &world->grid);
		for (int i = 0; i < world->width * world->height; i++) {
			const struct glyph *glyph = &world->grid.glyphs[i];
			bool follows_wide =
				i % world->width && wcwidth((wchar_t)glyph[-1].code) == 2;

			assert_true(follows_wide ? !glyph->code : glyph->code >= ' ');
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_stall_is_plain_on_a_small_screen),
		TEST(keys_wait_for_a_moment_that_is_being_rebuilt),
		TEST(a_listener_reads_waiting_of_backlog_at_any_width),
		TEST(an_address_is_whole_or_visibly_cut_with_its_port),
		TEST(columns_give_way_by_priority),
		TEST(the_selection_follows_its_socket),
		TEST(new_rows_are_marked_and_closed_ones_linger),
		TEST(an_end_that_comes_late_joins_the_other_for_good),
		TEST(sorting_agrees_with_the_values),
		TEST(later_sort_keys_settle_ties),
		TEST(a_group_opens_its_sockets),
		TEST(events_tell_the_stall_and_the_recovery),
		TEST(one_socket_shows_both_ends_and_every_field),
		TEST(closing_asks_first_and_names_the_socket_asked_about),
		TEST(the_filter_line_edits_like_a_shell),
		TEST(columns_are_chosen_from_a_list),
		TEST(the_mouse_selects_sorts_and_turns_pages),
		TEST(names_keep_their_columns_and_stay_text),
		TEST(series_stay_bounded_and_rows_on_screen_get_one),
		TEST(random_keys_and_sizes_give_whole_screens),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	setenv("TZ", "UTC", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
