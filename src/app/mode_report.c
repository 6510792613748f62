#include "app/events.h"
#include "app/modes.h"
#include "app/stop.h"
#include "output/report.h"
#include "record/spool.h"
#include "replay.h"

enum {
	LIVE_SECONDS = 10
};

struct gathering {
	struct session *session;
	struct highlights highlights;
	struct chronicle chronicle;
	struct sink sink;
};

static int gather_sample(void *context, struct sampler *sampler, struct error *err)
{
	struct gathering *gathering = context;

	doubts_weigh_sample(gathering->session, &sampler->tracker);
	chronicle_add(&gathering->chronicle, diagnosis_conclude(sampler->diagnosis));
	highlights_add_sample(&gathering->highlights, &sampler->tracker);
	return 0;
}

static int gather_event(struct sink *sink, const struct row *row, struct error *err)
{
	highlights_add_event(&CONTAINER_OF(sink, struct gathering, sink)->highlights, row);
	return 0;
}

static int ignore_flush(struct sink *sink, int64_t time, struct error *err)
{
	return 0;
}

static int gather(struct session *session, struct gathering *gathering, struct error *err)
{
	struct sampler_limits limits = { session->options->samples, session->options->duration };
	struct sampler sampler;

	if (session->options->trace) {
		gathering->sink = (struct sink){ .add = gather_event, .flush = ignore_flush };
		return events_run(session, &gathering->sink, err);
	}
	sampler_init(&sampler, session);

	int result = sampler_run(&sampler, limits, gather_sample, gathering, err);

	sampler_free(&sampler);
	session_note_hidden(session);
	return result;
}

static int retell_sample(void *context, struct sampler *sampler, struct error *err)
{
	highlights_retell(context, &sampler->tracker);
	return 0;
}

/* Only at the end is it known which sockets matter, and a recording still has their past. */
static int retell(struct session *session, struct highlights *highlights, struct error *err)
{
	struct sampler_limits limits = { .samples = highlights->occasion.samples };
	struct request request = { session->plan.request.selection, NEED_PAST };
	struct query everything = { .selection = request.selection };
	struct sampler sampler;

	if (!session->options->replay || highlights->is_trace || stop_requested() ||
	    !replay_rewind(replay_of_source(session->source)))
		return 0;
	highlights_rewind(highlights);
	sampler_init(&sampler, session);
	sampler.request = &request;
	sampler.query = &everything;

	int result = sampler_run(&sampler, limits, retell_sample, highlights, err);

	sampler_free(&sampler);
	return result;
}

static int make_page(struct session *session, struct buf *page, struct error *err)
{
	const struct options *options = session->options;
	AUTO_FREE struct gathering *gathering = MEM_NEW(struct gathering);
	AUTO_BUF filter = { 0 };

	gathering->session = session;

	int result = gather(session, gathering, err);

	if (!result && !gathering->highlights.occasion.samples)
		result = error_invalid(err, "there were no %s to report",
				       options->trace ? "events" : "samples");
	for (size_t i = 0; i < options->words.len; i++)
		buf_printf(&filter, "%s%s", i ? " " : "", options->words.items[i]);

	struct report report = {
		.highlights = &gathering->highlights,
		.chronicle = &gathering->chronicle,
		.source =
			options->replay ? replay_of_source(session->source)->recording.name : NULL,
		.filter = buf_cstr(&filter),
		.stories = options->top ? (size_t)options->top : REPORT_STORIES,
		.lost = session->source->lost,
		.skipped = session->source->skipped,
	};

	highlights_finish(&gathering->highlights);
	if (!result)
		result = retell(session, &gathering->highlights, err);
	if (!result)
		report_put(page, &report);
	highlights_free(&gathering->highlights);
	chronicle_free(&gathering->chronicle);
	return result;
}

/* The file is created first, so that a long run does not end in a refusal. */
static int write_report(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	const char *path = options->report;
	AUTO_BUF page = { 0 };

	if (!strcmp(path, "-"))
		return make_page(session, &session->console->out.buf, err);

	int result = replay_check_output(session, path, err);
	AUTO_CLOSE int fd = result ? result : private_file_create(path, options->force, err);

	if (fd < 0)
		return fd;
	result = make_page(session, &page, err);
	if (!result && (result = file_write_all(fd, page.data, page.len)))
		error_set(err, -result, "cannot write %s", path);
	if (result)
		private_file_remove(path);
	return result;
}

int mode_report(struct session *session, struct error *err)
{
	const struct options *given = session->options;
	struct options options = *given;

	if (options.top > REPORT_STORIES_MAX)
		return error_usage(err, "a report plots at most --top %d", REPORT_STORIES_MAX);
	if (!options.replay && !options.samples && !options.duration) {
		options.duration = LIVE_SECONDS * USEC_PER_SEC;
		notify(&session->console->notifier, NOTICE_HINT,
		       "watching for %d seconds; --duration sets another time", LIVE_SECONDS);
	}
	session->options = &options;

	int result = write_report(session, err);

	session->options = given;
	return result;
}
