#include "replay.h"

#include <sys/stat.h>

#include "app/stop.h"
#include "app/trace.h"
#include "model/trace.h"
#include "record/when.h"

/* A table that was named and yet lists nothing would read as "there were none". */
static void note_missing_tables(const struct replay *replay)
{
	const struct session *session = replay->session;
	uint32_t recorded = player_about(replay->playback.player)->protos;
	uint32_t missing =
		tables_of_protos(session->query.selection.named) & ~tables_of_protos(recorded);

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (missing & BIT(table))
			notify(&session->console->notifier, NOTICE_WARNING,
			       "%s was recorded without %s sockets", replay->recording.name,
			       table_info[table].name);
}

/* Whether the run is about one sample, and plays those before it only to have a past. */
static bool wants_one_sample(const struct replay *replay)
{
	return replay->pace == PACE_ONCE || options_ask_why_at(replay->session->options);
}

/* Only now is it known what the run needs. */
static void start(struct replay *replay)
{
	struct playback *playback = &replay->playback;
	uint32_t needs = replay->session->plan.request.needs;

	replay->started = true;
	note_missing_tables(replay);
	if (wants_one_sample(replay))
		playback_lead_up_to(playback, replay->at.number ? replay->at.number : UINT64_MAX,
				    needs);
}

static int replay_advance(struct source *source, struct moment *time, struct error *err)
{
	struct replay *replay = replay_of_source(source);
	struct recording *recording = &replay->recording;

	if (!replay->started)
		start(replay);
	while (!playback_advance(source, time, err)) {
		if (replay->playback.last != UINT64_MAX || !recording->arriving)
			return 0;

		int result = recording_receive(recording, err);

		if (result == -EINTR && stop_requested())
			return 0;
		if (result && result != -EINTR)
			return result;
		if (!recording->arriving)
			player_check_ends(replay->playback.player);
	}
	return 1;
}

struct kind_filter {
	uint32_t kinds;
	batch_fn *emit;
	void *context;
};

static bool is_wanted_kind(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	const struct kind_filter *filter = context;
	struct error ignored;
	struct sock sock;

	if (sock_decode(&sock, batch, msg, &ignored))
		return true;

	struct str event = sock_part(&sock, PART_TRACE);
	size_t at = offsetof(struct trace_event, kind);

	return event.len > at && (uint8_t)event.ptr[at] < TRACE_KIND_COUNT &&
	       filter->kinds & BIT(event.ptr[at]);
}

static int emit_wanted_kinds(void *context, const struct batch *batch, struct error *err)
{
	struct kind_filter *filter = context;

	return batch_emit_passing(batch, is_wanted_kind, filter, filter->emit, filter->context,
				  err);
}

static int replay_dump(struct source *source, const struct request *request, batch_fn *emit,
		       void *context, struct error *err)
{
	struct replay *replay = replay_of_source(source);
	const struct options *options = replay->session->options;
	struct player *player = replay->playback.player;
	struct kind_filter filter = { options->trace_kinds, emit, context };
	struct emission emission = { BIT(ORIGIN_TRACE), tables_of_protos(request->selection.protos),
				     false, emit_wanted_kinds, &filter };

	if (replay->recording.tape.preamble.content != CONTENT_TRACE)
		return playback_dump(source, request, emit, context, err);
	return player_emit(player, &emission, err);
}

static void replay_free(struct source *source)
{
	struct replay *replay = replay_of_source(source);

	recording_close(&replay->recording);
	free(replay);
}

/* Reads a pipe as far as the sample that the run begins with. */
static int find_start(struct replay *replay, const struct when *when, struct error *err)
{
	struct recording *recording = &replay->recording;
	struct tape *tape = &recording->tape;
	int result = 0;

	while (!result && recording->arriving &&
	       (when ? !when_is_reached(when, recording->first, tape->last.mark)
		     : replay->pace == PACE_ONCE))
		result = recording_receive(recording, err);
	if (!result && !recording->arriving)
		player_check_ends(replay->playback.player);
	if (!result && when)
		result = when_find(when, recording->first, tape, &replay->at, err);
	if (result)
		return result;

	/* The session must know how the recording was made before its first advance. */
	uint64_t number = when || replay->pace != PACE_ONCE ? replay->at.number : UINT64_MAX;

	replay->playback.placed = player_seek(replay->playback.player, number);
	while (!result && !replay->playback.placed && recording->arriving) {
		result = recording_receive(recording, err);
		replay->playback.placed = player_step(replay->playback.player, UINT64_MAX);
	}
	if (!result && !replay->playback.placed)
		result = error_invalid(err, "cannot replay %s: none of its samples is sound",
				       recording->name);
	return result;
}

static int check_content(const struct replay *replay, struct error *err)
{
	const struct options *options = replay->session->options;
	const char *name = replay->recording.name;
	bool is_trace = replay->recording.tape.preamble.content == CONTENT_TRACE;

	if (is_trace && options->diff)
		return error_invalid(err, "%s holds a trace, and --diff compares samples", name);
	if (is_trace && !options->trace && !options->report)
		return error_invalid(err, "%s holds a trace, not samples: use --trace or --report",
				     name);
	if (!is_trace && options->trace)
		return error_invalid(err, "%s holds samples, not a trace: leave out --trace", name);
	return 0;
}

struct replay *replay_open(const struct session *session, const char *path, const char *at,
			   enum pace pace, struct error *err)
{
	struct when when;

	if (at && when_parse(&when, at, err))
		return NULL;

	struct replay *replay = MEM_NEW(struct replay);
	struct source *source = &replay->playback.source;
	struct recording *recording = &replay->recording;

	replay->session = session;
	replay->pace = pace;
	if (recording_open(recording, path, err) || check_content(replay, err) ||
	    playback_init(&replay->playback, &recording->tape, recording->name,
			  &session->console->notifier, err) ||
	    find_start(replay, at ? &when : NULL, err)) {
		playback_free(&replay->playback);
		replay_free(source);
		return NULL;
	}
	source->advance = replay_advance;
	source->dump = replay_dump;
	source->free = replay_free;
	return replay;
}

/* Rows are labelled, and a bare --trace means its kinds, as in the run that recorded them. */
static void adopt_options(struct replay *replay, const struct options *options, struct error *err)
{
	const struct about *about = player_about(replay->playback.player);
	uint32_t kinds = about->trace_kinds & (BIT(TRACE_KIND_COUNT) - 1);

	replay->options = *options;
	replay->options.trace = replay->recording.tape.preamble.content == CONTENT_TRACE;
	replay->options.all_netns |= about->all_netns;
	if (!options->trace || options->trace_kinds == (uint32_t)trace_parse_kinds("", err))
		replay->options.trace_kinds = kinds;
	else if (options->trace_kinds & ~kinds)
		notify(&replay->session->console->notifier, NOTICE_WARNING,
		       "%s was recorded without some of these kinds of event",
		       replay->recording.name);
}

int session_attach_replay(struct session *session, const struct session_setup *setup,
			  struct error *err)
{
	const struct options *options = session->options;
	struct replay *replay =
		replay_open(session, options->replay, options->at, setup->pace, err);

	if (!replay)
		return -EINVAL;
	adopt_options(replay, options, err);
	session->options = &replay->options;
	session->source = &replay->playback.source;
	session->host = player_host(replay->playback.player);
	return 0;
}

bool replay_rewind(struct replay *replay)
{
	const struct recording *recording = &replay->recording;

	if (recording->arriving ||
	    recording->tape.first.mark.number > MAX(replay->at.number, recording->first.number))
		return false;
	replay->playback.placed = player_seek(replay->playback.player, replay->at.number);
	return replay->playback.placed;
}

int replay_check_output(const struct session *session, const char *path, struct error *err)
{
	struct stat input;
	struct stat output;

	if (session->options->replay && stat(path, &output) == 0 &&
	    fstat(replay_of_source(session->source)->recording.fd, &input) == 0 &&
	    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
		return error_invalid(err, "%s is the recording that is being replayed", path);
	return 0;
}
