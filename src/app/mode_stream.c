/* -W on a pipe, -c, --duration and --changes */
#include "app/modes.h"
#include "app/sampler.h"
#include "track/changes.h"

struct stream {
	struct session *session;
	struct sink *sink;
	struct changes changes;
	bool skips_first;
};

static int emit_changes(struct stream *stream, const struct tracker *tracker, struct error *err)
{
	int result = 0;

	TRACKER_FOR_EACH(entry, tracker) {
		enum event event = changes_judge(&stream->changes, tracker, entry);

		/* Every entry is judged, also once the sink has had enough. */
		if (event == EVENT_NONE || result)
			continue;

		struct row row = entry->row;

		row.event = event;
		result = stream->sink->add(stream->sink, &row, err);
	}
	return result;
}

static int show_sample(void *context, struct sampler *sampler, struct error *err)
{
	struct stream *stream = context;
	struct session *session = stream->session;

	if (stream->skips_first && sampler->tracker.sample == 1)
		return 0;

	int result = session->options->changes ? emit_changes(stream, &sampler->tracker, err)
					       : sampler_emit(sampler, stream->sink, err);

	if (result >= 0)
		result = stream->sink->flush(stream->sink, sampler->tracker.time.wall, err);
	session_note_hidden(session);
	return result < 0 ? result : session->presentation.matched;
}

static void watch_changes(struct stream *stream)
{
	const uint32_t resting = BIT(STATE_LISTEN) | BIT(STATE_BOUND_INACTIVE);
	struct session *session = stream->session;
	uint32_t *states = &session->plan.request.selection.states;

	FIELD_LIST_FOR_EACH(column, &session->presentation.columns)
		if (!fields[column->id]->clock && column->id != F_event)
			*VEC_PUSH(&stream->changes.watched) = column->id;
	/* Else a connection that moves from state to state would seem to open or to close. */
	if (*states & ~resting)
		*states |= STATES_ALL & ~(resting | BIT(STATE_TIME_WAIT));
}

int mode_stream(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct sampler_limits limits = { options->samples, options->duration };
	struct stream stream = {
		.session = session,
		.sink = presentation_sink(&session->presentation, session->console),
		/* A single sample is a one-shot run, and gets the past that it needs. */
		.skips_first = limits.samples == 1 && !options->changes &&
			       session->plan.request.needs & NEED_PAST,
	};
	struct sampler sampler;

	limits.samples += stream.skips_first;
	if (options->changes)
		watch_changes(&stream);
	sampler_init(&sampler, session);

	int result = sampler_run(&sampler, limits, show_sample, &stream, err);

	sampler_free(&sampler);
	changes_free(&stream.changes);
	stream.sink->free(stream.sink);
	if (result < 0)
		return result;
	return presentation_found_nothing(&session->presentation) ? STATUS_NOTHING : STATUS_DONE;
}
