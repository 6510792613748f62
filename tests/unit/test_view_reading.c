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
	press(world, '3');
	expect(world, "!! sse", "send blocked");
	expect(world, "sse writes", "curl reads");
}

static void a_filter_that_hides_trouble_says_so(void **state)
{
	struct world *world = *state;
	struct query nothing = { 0 };

	add_stall(world);
	sample(world, 3);
	view_set_filter(world->view, &nothing);
	expect(world, "0 of 3 sockets", "trouble hidden");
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_cut_address_keeps_only_whole_numbers),
		TEST(the_peer_is_made_whole_before_the_local_address),
		TEST(a_port_is_spelled_one_way_in_a_table),
		TEST(a_large_finding_does_not_bury_a_later_one),
		TEST(a_writer_is_not_blamed_for_its_reader),
		TEST(a_filter_that_hides_trouble_says_so),
		TEST(counters_say_that_they_cover_one_namespace),
		TEST(a_long_error_keeps_its_cause),
	};

	setlocale(LC_CTYPE, "C.UTF-8");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
