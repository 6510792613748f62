#include <arpa/inet.h>
#include <sched.h>

#include "source/all_netns.h"
#include "unit.h"

/* No discovery would count this many, so it shows whether the list has been made anew. */
#define MARK SIZE_MAX

struct slow_reader {
	struct source *source;
	struct netns_list list;
	unsigned batches;
};

static int ignore_batch(void *context, const struct batch *batch, struct error *err)
{
	return 0;
}

/* As -E -p does, it takes events in the middle of a dump, here after a discovery falls due. */
static int drain_late(void *context, const struct batch *batch, struct error *err)
{
	struct slow_reader *reader = context;

	reader->list.hidden = MARK;
	reader->batches++;
	usleep(1100 * USEC_PER_MSEC);
	return reader->source->drain(reader->source, ignore_batch, NULL, err);
}

static void the_namespaces_stay_while_a_dump_is_under_way(void **state)
{
	const struct request request = {
		.selection = { .protos = BIT(PROTO_UDP), .states = STATES_ALL, .ipv4 = true },
	};
	const struct sockaddr_in any = { .sin_family = AF_INET };
	struct slow_reader reader = { 0 };
	struct error err;

	/* From here no other namespace can be entered. */
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) < 0)
		skip();

	AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM, 0);
	struct source *source = reader.source = source_all_netns_new(&reader.list, NULL);

	assert_int_equal(bind(fd, (const struct sockaddr *)&any, sizeof(any)), 0);
	assert_true(source->subscribe(source, &request, &err) >= 0);
	assert_int_equal(source->dump(source, &request, drain_late, &reader, &err), 0);
	assert_int_equal(reader.batches, 1);
	assert_true(reader.list.hidden == MARK);

	assert_int_equal(source->dump(source, &request, ignore_batch, NULL, &err), 0);
	assert_true(reader.list.hidden != MARK);
	source->free(source);
	netns_list_free(&reader.list);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_namespaces_stay_while_a_dump_is_under_way),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
