/* --wait and --wait-gone. A signal kills the process, so that no script takes it for success. */
#include "app/modes.h"
#include "app/sampler.h"

#define BRISK_INTERVAL (100 * USEC_PER_MSEC)

enum {
	/* Without --interval, looking takes at most this part of the time. */
	DUTY_DIVISOR = 10
};

/* A socket that one dump missed may still be there: it keeps --wait-gone waiting, and no more. */
static bool wait_is_over(const struct session *session, const struct sampler *sampler)
{
	bool until_gone = session->options->wait_gone;

	if (sampler->request->needs & NEED_PAST && sampler->tracker.sample == 1)
		return false;
	if (session->doubts.raised)
		return !until_gone && session->doubts.sure_match;
	TRACKER_FOR_EACH(entry, &sampler->tracker)
		if (entry->selected && (entry->sighting == SIGHTING_SEEN ||
					(until_gone && entry->sighting == SIGHTING_MISSED)))
			return !until_gone;
	return until_gone;
}

static int wait_for_sample(struct session *session, struct sampler *sampler, struct error *err)
{
	const struct options *options = session->options;
	bool brisk = !options->interval_given && !(sampler->request->needs & NEED_PAST);
	int64_t start = clock_mono();
	int64_t deadline = options->wait_limit < 0 ? INT64_MAX : start + options->wait_limit;

	/* Nothing can be known before the second sample. */
	if (sampler->request->needs & NEED_PAST && deadline - start < sampler->interval)
		deadline = start + sampler->interval;
	for (;;) {
		int64_t began = clock_mono();
		int result = sampler_take(sampler, err);

		if (result < 0)
			return result;
		doubts_weigh_sample(session, &sampler->tracker);
		if (wait_is_over(session, sampler))
			return STATUS_DONE;
		if (began >= deadline)
			return STATUS_NOTHING;
		if (brisk)
			sampler->due = began + MIN(MAX((clock_mono() - began) * DUTY_DIVISOR,
						       BRISK_INTERVAL),
						   sampler->interval);
		/* The last look comes at the deadline, however long the interval. */
		sampler->due = MIN(sampler->due, deadline);
		do
			result = sampler_wait(sampler, -1, err);
		while (result == WAKE_EARLY);
		if (result < 0)
			return result;
	}
}

static int show_matches(struct session *session, const struct sampler *sampler, struct error *err)
{
	struct sink *sink = presentation_sink(&session->presentation, session->console);
	int result = sampler_emit(sampler, sink, err);

	if (!result)
		result = sink->flush(sink, sampler->tracker.time.wall, err);
	sink->free(sink);
	return MIN(result, STATUS_DONE);
}

int mode_wait(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct sampler sampler;

	filter_narrow_states(session->query.filter, &session->plan.request);
	sampler_init(&sampler, session);

	int result = wait_for_sample(session, &sampler, err);

	if (result == STATUS_DONE && options->wait)
		result = show_matches(session, &sampler, err);
	if (result == STATUS_NOTHING && !options->quiet)
		notify(&session->console->notifier, NOTICE_HINT, "timed out: %s",
		       session->doubts.raised ? "the hidden owners leave it open"
		       : options->wait	      ? "nothing matches"
					      : "something still matches");
	session_note_hidden(session);
	sampler_free(&sampler);
	return result;
}
