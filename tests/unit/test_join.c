/* The links that a join keeps from the sample before are those that it would find afresh. */
#include "diagnose_lab.h"

enum {
	LISTENERS = 6,
	CONNECTIONS = 60,
	SAMPLES = 3000,
};

/* Three ports, each with two listeners: a wildcard and an address, or a reuseport group. */
static void populate(struct lab *lab)
{
	for (int i = 0; i < LISTENERS; i++)
		add(lab, "server", i % 2 && i > 1 ? "127.0.0.1" : "0.0.0.0", 80 + i / 2, "0.0.0.0",
		    0)
			->head.idiag_state = STATE_LISTEN;
	for (int i = 0; i < CONNECTIONS; i++) {
		add(lab, "client", "127.0.0.1", 40000 + i, "127.0.0.1", 80 + i % 4);
		add(lab, "server", "127.0.0.1", 80 + i % 4, "127.0.0.1", 40000 + i);
	}
}

static void change_one(struct lab *lab, uint64_t *seed)
{
	static const uint8_t states[] = { STATE_ESTABLISHED, STATE_SYN_SENT, STATE_TIME_WAIT };
	struct fake *fake = &lab->fakes[next_random(seed) % lab->count];
	uint64_t choice = next_random(seed);

	if (choice % 3 == 0)
		fake->gone = !fake->gone;
	else if (choice % 3 == 1)
		fake->head.idiag_rqueue = choice / 3 % 4;
	else if (fake->head.id.idiag_dport)
		fake->head.idiag_state = states[choice / 3 % ARRAY_LEN(states)];
	else
		fake->head.idiag_state ^= STATE_LISTEN ^ STATE_CLOSE;
}

static void kept_links_equal_fresh_ones(void **state)
{
	struct lab *lab = *state;
	struct tracker *tracker = &lab->tracker;
	size_t kept_pairs = 0;
	uint64_t seed = 1;

	populate(lab);
	tracker->linger = 3 * lab->interval;
	for (int sample = 0; sample < SAMPLES; sample++) {
		const struct tracked *listeners[LAB_SOCKETS];
		const struct row *peers[LAB_SOCKETS];

		for (uint64_t changes = next_random(&seed) % 5; changes; changes--)
			change_one(lab, &seed);
		pass_interval(lab);
		update(lab);
		TRACKER_FOR_EACH(entry, tracker) {
			peers[entry->position] = entry->row.peer;
			listeners[entry->position] = entry->listener;
			kept_pairs += entry->still && entry->row.peer;
			entry->still = false;
		}
		diagnose_join(tracker, NULL);
		TRACKER_FOR_EACH(entry, tracker) {
			assert_ptr_equal(peers[entry->position], entry->row.peer);
			assert_ptr_equal(listeners[entry->position], entry->listener);
		}
	}
	assert_true(kept_pairs > SAMPLES);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(kept_links_equal_fresh_ones, lab_open, lab_close),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
