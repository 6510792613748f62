#include "app/timeline.h"

#include <poll.h>

#include "excerpt.h"
#include "record/when.h"
#include "recorder.h"
#include "replay.h"

/* What one sampler is shown through. */
struct showing {
	const struct sampler *sampler;
	struct playback playback;
	struct excerpt excerpt;
	uint32_t tracker_sample; /* differs once someone else has cleared the tracker */
};

struct timeline {
	struct session *session;
	struct tape *tape;
	VEC(struct showing *) showings;

	struct replay *replay; /* NULL in a live run, which has the rest */
	const struct sampler *live;
	struct recorder recorder;
	struct tape history;
};

int timeline_open(struct timeline **timeline, struct session *session, struct sampler *sampler,
		  struct error *err)
{
	struct timeline *made = MEM_NEW(struct timeline);
	int result = 0;

	made->session = session;
	if (session->options->replay) {
		made->replay = replay_of_source(session->source);
		made->tape = &made->replay->recording.tape;
		if (session->options->record)
			result = error_usage(err, "--record with --replay does not open the live "
						  "view; leave out -W, or save with the w key");
	} else {
		result = recorder_open(&made->recorder, session, sampler, err);
		tape_open_memory(&made->history, &made->recorder.preamble);
		made->tape = &made->history;
		made->live = sampler;
	}
	if (result)
		timeline_close(made);
	*timeline = result ? NULL : made;
	return result;
}

static void showing_free(struct showing *showing)
{
	excerpt_free(&showing->excerpt);
	playback_free(&showing->playback);
	free(showing);
}

void timeline_release(struct timeline *timeline, const struct sampler *sampler)
{
	for (size_t i = 0; i < timeline->showings.len; i++) {
		if (timeline->showings.items[i]->sampler != sampler)
			continue;
		showing_free(timeline->showings.items[i]);
		timeline->showings.items[i] = timeline->showings.items[--timeline->showings.len];
		return;
	}
}

void timeline_close(struct timeline *timeline)
{
	struct error err;

	if (!timeline)
		return;
	for (size_t i = 0; i < timeline->showings.len; i++)
		showing_free(timeline->showings.items[i]);
	free(timeline->showings.items);
	if (recorder_close(&timeline->recorder, &err))
		notify(&timeline->session->console->notifier, NOTICE_WARNING, "%s", err.text);
	tape_free(&timeline->history);
	free(timeline);
}

/*
 * Coding a sample and rebuilding an earlier one take memory by the socket, out of the same budget.
 */
static size_t history_limit(const struct tracker *tracker)
{
	const size_t per_socket = 256;

	return HISTORY_BYTES - MIN(tracker->list.len * per_socket, HISTORY_BYTES / 2);
}

int timeline_add(struct timeline *timeline, struct error *err)
{
	const struct sampler *live = timeline->live;
	int result = recorder_take(&timeline->recorder, live, live->tracker.time, err);

	tape_append(&timeline->history, timeline->recorder.frame, history_limit(&live->tracker));
	return result;
}

int timeline_fd(const struct timeline *timeline)
{
	const struct replay *replay = timeline->replay;

	return replay && replay->recording.arriving ? replay->recording.fd : -1;
}

int timeline_receive(struct timeline *timeline, struct error *err)
{
	struct pollfd input = { .fd = timeline_fd(timeline), .events = POLLIN };

	if (poll(&input, 1, 0) <= 0)
		return 0;

	int result = recording_receive(&timeline->replay->recording, err);

	if (!result && !timeline->replay->recording.arriving)
		player_check_ends(timeline->replay->playback.player);
	return result == -EINTR ? 0 : result;
}

struct extent timeline_extent(struct timeline *timeline)
{
	return tape_extent(timeline->tape);
}

struct mark timeline_at_time(struct timeline *timeline, int64_t mono)
{
	return tape_find(timeline->tape, AXIS_MONO, mono).mark;
}

struct mark timeline_at_number(struct timeline *timeline, uint64_t number)
{
	return tape_find(timeline->tape, AXIS_NUMBER, (int64_t)MIN(number, INT64_MAX)).mark;
}

int timeline_parse_time(struct timeline *timeline, const char *text, struct mark *mark,
			struct error *err)
{
	struct tape *tape = timeline->tape;
	struct when when;
	int result = when_parse(&when, text, err);

	return result ? result : when_find(&when, tape->first.mark, tape, mark, err);
}

struct mark timeline_start(struct timeline *timeline)
{
	const struct replay *replay = timeline->replay;

	return replay && replay->at.number ? replay->at : timeline->tape->first.mark;
}

static struct showing *showing_of(const struct timeline *timeline, const struct sampler *sampler)
{
	for (size_t i = 0; i < timeline->showings.len; i++)
		if (timeline->showings.items[i]->sampler == sampler)
			return timeline->showings.items[i];
	return NULL;
}

static struct showing *showing_for(struct timeline *timeline, const struct sampler *sampler,
				   struct error *err)
{
	if (showing_of(timeline, sampler))
		return showing_of(timeline, sampler);

	struct showing *showing = MEM_NEW(struct showing);
	const char *name = timeline->replay ? timeline->replay->recording.name : "the history";

	if (playback_init(&showing->playback, timeline->tape, name,
			  &timeline->session->console->notifier, err)) {
		free(showing);
		return NULL;
	}
	showing->sampler = sampler;
	player_set_breather(showing->playback.player, &sampler->breather);
	return *VEC_PUSH(&timeline->showings) = showing;
}

int timeline_abridge(struct timeline *timeline, const struct sampler *sampler, uint64_t number,
		     const struct map *keep, struct error *err)
{
	struct showing *showing = showing_for(timeline, sampler, err);

	if (!showing)
		return -ENOENT;
	return excerpt_choose(&showing->excerpt, &showing->playback, sampler, number, keep);
}

uint32_t timeline_left_out(const struct timeline *timeline, const struct sampler *sampler)
{
	return showing_of(timeline, sampler)->excerpt.left_out;
}

/* After damage the next sound sample may be further on, and then nothing leads up to it. */
static bool step_to(struct showing *showing, const struct sampler *sampler, uint64_t number)
{
	struct playback *playback = &showing->playback;
	uint64_t held = player_mark(playback->player).number;

	if (!held || number != held + 1 || !sampler->tracker.sample ||
	    sampler->tracker.sample != showing->tracker_sample)
		return false;
	playback->placed = player_step(playback->player, UINT64_MAX);
	playback->last = player_mark(playback->player).number;
	return playback->placed;
}

int timeline_show(struct timeline *timeline, struct sampler *sampler, uint64_t number,
		  struct mark *shown, struct error *err)
{
	struct showing *showing = showing_for(timeline, sampler, err);
	int result;

	if (!showing)
		return -ENOENT;

	struct playback *playback = &showing->playback;

	sampler->source =
		showing->excerpt.source.dump ? &showing->excerpt.source : &playback->source;
	sampler->host = player_host(playback->player);
	if (!step_to(showing, sampler, number)) {
		tracker_clear(&sampler->tracker);
		playback_lead_up_to(playback, number, sampler->request->needs);
	}
	do
		result = sampler_take(sampler, err);
	while (result > 0);
	showing->tracker_sample = sampler->tracker.sample;
	if (result < 0 || !sampler->tracker.sample)
		return result;

	const struct about *about = player_about(playback->player);

	sampler->closes_shed = about->closes_shed;
	if (about->interval)
		sampler->interval = about->interval;
	*shown = player_mark(playback->player);
	return 1;
}

int timeline_save(struct timeline *timeline, const char *path, struct error *err)
{
	struct tape *tape = timeline->tape;

	if (!tape->last.mark.number)
		return error_invalid(err, "there is no sample to save yet");

	AUTO_CLOSE int fd = private_file_create(path, false, err);

	if (fd == -EEXIST)
		error_invalid(err, "%s exists", path);
	if (fd < 0)
		return fd;

	int result = tape_copy(tape, tape->start, fd);

	return result ? error_set(err, -result, "cannot write %s", path) : 0;
}
