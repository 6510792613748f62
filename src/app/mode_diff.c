#include "app/modes.h"
#include "output/diff.h"
#include "replay.h"

enum {
	LIVE_SECONDS = 2,
	LINES_SHOWN = 40, /* in text, unless --top says otherwise */
};

struct gathering {
	struct session *session;
	struct period *period;
};

static int add_sample(void *context, struct sampler *sampler, struct error *err)
{
	struct gathering *gathering = context;

	doubts_weigh_sample_of(gathering->session, sampler->host, &sampler->tracker);
	period_add(gathering->period, &sampler->tracker);
	return 0;
}

/* What a recording never looked at must not read as having come or gone. */
static void narrow_to_recording(struct session *session, const struct replay *replay)
{
	const struct about *about = player_about(replay->playback.player);

	session->query.selection.protos &= about->protos;
	session->query.selection.states &= about->states;
	session->plan.request.selection.protos &= about->protos;
	if (about->filtered && !session->query.filter)
		notify(&session->console->notifier, NOTICE_WARNING,
		       "%s was recorded with a filter; give the same one, or the other sockets "
		       "count as changes",
		       replay->recording.name);
}

static int read_normal(struct session *session, struct period *period, struct error *err)
{
	struct replay *replay =
		replay_open(session, session->options->diff, NULL, PACE_SAMPLES, err);
	struct sampler sampler;

	if (!replay)
		return -EINVAL;
	narrow_to_recording(session, replay);
	sampler_init(&sampler, session);
	sampler.source = &replay->playback.source;
	sampler.host = player_host(replay->playback.player);

	int result = session->query.selection.protos
			     ? sampler_run(&sampler, (struct sampler_limits){ 0 }, add_sample,
					   &(struct gathering){ session, period }, err)
			     : error_invalid(err, "%s holds none of the tables to compare",
					     replay->recording.name);

	sampler_free(&sampler);
	playback_free(&replay->playback);
	replay->playback.source.free(&replay->playback.source);
	return result;
}

static int read_now(struct session *session, struct period *period, struct error *err)
{
	const struct options *options = session->options;
	struct sampler_limits limits = { options->samples, options->duration };
	struct sampler sampler;

	if ((!options->replay || options->at) && !limits.samples && !limits.duration)
		limits.duration = MAX(LIVE_SECONDS * USEC_PER_SEC, options->interval);
	sampler_init(&sampler, session);

	int result = sampler_run(&sampler, limits, add_sample,
				 &(struct gathering){ session, period }, err);

	sampler_free(&sampler);
	if (!result && !period->occasion.samples)
		return error_invalid(err, "interrupted before there was a sample to compare");
	return result;
}

static int show_differences(struct session *session, const struct period *normal,
			    const struct period *now)
{
	const struct options *options = session->options;
	struct buf *out = &session->console->out.buf;
	uint64_t most = options->format == FORMAT_TEXT ? LINES_SHOWN : SIZE_MAX;
	difference_list list = { 0 };

	period_compare(normal, now, &list);

	size_t count = (size_t)MIN(list.len, options->top ? options->top : most);
	struct comparison comparison = { &normal->occasion, &now->occasion, list.items, count,
					 list.len - count };

	if (options->quiet)
		;
	else if (options->format == FORMAT_TEXT)
		diff_put_text(out, &comparison, &options->show, session->console->screen);
	else if (options->format == FORMAT_JSON || options->format == FORMAT_JSONL)
		diff_put_json(out, &comparison, options->format == FORMAT_JSONL);
	else
		diff_put_csv(out, &comparison, format_separator(options->format),
			     !options->show.no_header);
	if (normal->overflowed || now->overflowed)
		notify(&session->console->notifier, NOTICE_WARNING,
		       "there were too many peers to compare each on its own");
	free(list.items);
	return options->quiet && !count ? STATUS_NOTHING : STATUS_DONE;
}

int mode_diff(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct period normal = { 0 };
	struct period now = { 0 };

	if (options->replay && !strcmp(options->replay, "-") && !strcmp(options->diff, "-"))
		return error_usage(err, "only one recording can come from standard input");
	if (!(filter_needs(session->query.filter) & NEED_VERDICT))
		session->plan.request.needs &= ~(uint32_t)NEED_VERDICT;
	if (options->replay)
		narrow_to_recording(session, replay_of_source(session->source));

	int result = read_normal(session, &normal, err);

	if (!result)
		result = read_now(session, &now, err);
	if (!result) {
		session_note_hidden(session);
		period_adopt(&normal, &now);
		period_adopt(&now, &normal);
		result = show_differences(session, &normal, &now);
	}
	period_free(&normal);
	period_free(&now);
	return result;
}
