#include "app/modes.h"

#include <inttypes.h>

#include "app/events.h"
#include "base/scale.h"
#include "recorder.h"
#include "replay.h"

enum {
	PROGRESS_MSEC = 200,
	EVENTS_PER_FRAME = 100000,
};

struct recording_run {
	struct recorder recorder;
	struct moment began;

	/* For a trace */
	struct sink sink;
	uint64_t events;
	uint32_t waiting; /* events that are in no frame yet */
	struct moment frame_time;

	bool shows_progress;
	int64_t progress_due;
	struct buf progress;
};

static void show_progress(struct recording_run *run)
{
	if (run->shows_progress && run->progress.len)
		console_show_progress(run->recorder.session->console, buf_str(&run->progress));
}

static void note_progress(struct recording_run *run, struct moment time, uint64_t count,
			  const char *of_what)
{
	struct buf *line = &run->progress;
	int64_t seconds = (time.mono - run->began.mono + USEC_PER_SEC / 2) / USEC_PER_SEC;

	line->len = 0;
	buf_printf(line, "recorded %" PRId64 ":%02d:%02d, ", seconds / 3600,
		   (int)(seconds / 60 % 60), (int)(seconds % 60));
	if (!run->recorder.session->options->trace)
		buf_printf(line, "%" PRIu64 " sample%s, ", run->recorder.spool.samples,
			   run->recorder.spool.samples == 1 ? "" : "s");
	buf_printf(line, "%" PRIu64 " %s%s, ", count, of_what, count == 1 ? "" : "s");
	scale_put_bytes(line, (double)run->recorder.spool.size);
	if (clock_mono() >= run->progress_due) {
		run->progress_due = clock_mono() + PROGRESS_MSEC * USEC_PER_MSEC;
		show_progress(run);
	}
}

static int save_sample(void *context, struct sampler *sampler, struct error *err)
{
	struct recording_run *run = context;
	const struct tracker *tracker = &sampler->tracker;
	int result = recorder_take(&run->recorder, sampler, tracker->time, err);
	uint64_t sockets = 0;

	doubts_weigh_sample(run->recorder.session, tracker);
	if (tracker->sample == 1) {
		run->began = tracker->time;
		session_note_hidden(run->recorder.session);
	}
	if (result || !run->shows_progress)
		return result;
	TRACKER_FOR_EACH(entry, tracker)
		sockets += entry->selected && entry->sighting != SIGHTING_CLOSED;
	note_progress(run, tracker->time, sockets, "socket");
	return 0;
}

static int record_samples(struct recording_run *run, struct session *session, struct error *err)
{
	struct sampler_limits limits = { session->options->samples, session->options->duration };
	struct sampler sampler;

	sampler_init(&sampler, session);

	int result = recorder_open(&run->recorder, session, &sampler, err);

	if (!result)
		result = sampler_run(&sampler, limits, save_sample, run, err);
	sampler_free(&sampler);
	return result;
}

static struct moment trace_time(const struct recording_run *run)
{
	struct source *source = run->recorder.session->source;

	return source->advance ? player_mark(replay_of_source(source)->playback.player).time
			       : clock_now();
}

static int save_events(struct sink *sink, int64_t time, struct error *err)
{
	struct recording_run *run = CONTAINER_OF(sink, struct recording_run, sink);
	struct host *host = encoder_host(run->recorder.encoder);

	if (!run->waiting)
		run->frame_time = trace_time(run);
	run->events += run->waiting;
	run->waiting = 0;
	host->refresh(host);

	int result = recorder_take(&run->recorder, NULL, run->frame_time, err);

	if (!result)
		note_progress(run, run->frame_time, run->events, "event");
	return result;
}

static int save_event(struct sink *sink, const struct row *row, struct error *err)
{
	struct recording_run *run = CONTAINER_OF(sink, struct recording_run, sink);

	if (!run->waiting++)
		run->frame_time = trace_time(run);
	encoder_add_event(run->recorder.encoder, &row->sock, run->frame_time);
	return run->waiting < EVENTS_PER_FRAME ? 0 : save_events(sink, row->time, err);
}

static int record_trace(struct recording_run *run, struct session *session, struct error *err)
{
	int result = recorder_open(&run->recorder, session, NULL, err);

	run->sink = (struct sink){ .add = save_event, .flush = save_events };
	run->began = trace_time(run);
	if (!result)
		result = events_run(session, &run->sink, err);
	/* A last frame marks the end, and keeps the final count of lost events. */
	return result ? result : save_events(&run->sink, 0, err);
}

int mode_record(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	/* At the other end of a pipe there may be a live view on the same terminal. */
	struct recording_run run = { .shows_progress = isatty(STDERR_FILENO) &&
						       strcmp(options->record, "-") != 0 };
	int result = options->trace ? record_trace(&run, session, err)
				    : record_samples(&run, session, err);
	struct error later;
	int closed = recorder_close(&run.recorder, result ? &later : err);

	show_progress(&run);
	console_end_progress(session->console);
	buf_free(&run.progress);
	return result ? result : closed;
}
