/* What --diff adds up. */
#include "diagnose_lab.h"
#include "track/period.h"

static double inbound_openings(const struct period *period)
{
	double sum = 0;

	for (size_t i = 0; i < period->flows.len; i++) {
		const struct flow *flow = &period->flows.items[i];

		if (flow->role == ROLE_INBOUND && flow->whole == MAP_NONE && !flow->merged)
			sum += flow->sums[MEASURE_OPENS];
	}
	return sum;
}

/* Its close event has one cookie, and its TIME-WAIT socket another. */
static void a_short_connection_opens_once_however_its_traces_fall(void **state)
{
	struct lab *lab = *state;

	add(lab, "server", "0.0.0.0", 80, "0.0.0.0", 0)->head.idiag_state = STATE_LISTEN;

	struct fake *event = add(lab, NULL, "10.0.0.1", 80, "10.0.0.2", 40000);
	struct fake *remnant = add(lab, NULL, "10.0.0.1", 80, "10.0.0.2", 40000);

	event->heard = true;
	event->head.idiag_state = STATE_CLOSE;
	remnant->head.idiag_state = STATE_TIME_WAIT;
	for (int lag = -2; lag <= 2; lag++) {
		struct period period = { 0 };

		tracker_clear(&lab->tracker);
		for (int sample = -3; sample <= 3; sample++) {
			event->gone = sample != lag;
			remnant->gone = sample < 0;
			pass_interval(lab);
			update(lab);
			period_add(&period, &lab->tracker);
		}
		period_adopt(&period, &period);
		/* Further apart, they are two connections. */
		assert_int_equal(inbound_openings(&period), abs(lag) < 2 ? 1 : 2);
		period_free(&period);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_short_connection_opens_once_however_its_traces_fall, lab_open, lab_close),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
