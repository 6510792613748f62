/* -W on a pipe, -c, --duration and --changes */
#include <poll.h>

#include "app/modes.h"
#include "app/sampler.h"
#include "track/changes.h"

struct stream {
	struct session *session;
	struct sink *sink;
	struct changes changes;
	bool skips_first;
};

static bool may_match(const struct query *query, const struct row *row)
{
	return selection_has(&query->selection, &row->sock) && filter_may_match(query->filter, row);
}

static int emit_changes(struct stream *stream, const struct tracker *tracker, struct error *err)
{
	const struct query *query = &stream->session->query;
	/* Such a filter chooses among the changes, so it can only run once they are known. */
	bool tests_event = filter_tests(query->filter, F_event);
	int result = 0;

	TRACKER_FOR_EACH(entry, tracker) {
		bool followed = tests_event ? may_match(query, &entry->row) : entry->selected;
		enum event event = changes_judge(&stream->changes, tracker, entry, followed);

		/* Every entry is judged, also once the sink has had enough. */
		if (event == EVENT_NONE || result)
			continue;

		struct row row = entry->row;

		row.event = event;
		if (!tests_event || filter_matches(query->filter, &row))
			result = stream->sink->add(stream->sink, &row, err);
	}
	return result;
}

/* A stream of changes may have nothing to write for hours, and so would not find out. */
static bool reader_has_left(const struct writer *out)
{
	struct pollfd pipe = { .fd = out->fd };

	return poll(&pipe, 1, 0) > 0 && pipe.revents & POLLERR;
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
	doubts_weigh_sample(session, &sampler->tracker);
	session_note_hidden(session);
	if (result < 0)
		return result;
	return session->options->quiet ? session->presentation.matched
				       : reader_has_left(&session->console->out);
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
