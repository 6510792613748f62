#include "deck.h"

#include <malloc.h>

#include "app/stop.h"

enum {
	LINGER = 5 * USEC_PER_SEC,
	COST_SHARE = 5, /* a sample may take a fifth of the interval */
	/* How many rows may be replayed before a moment, to give its plots a past. */
	WARM_UP_ROWS = 50000,
	ABRIDGED_FROM = 5000, /* sockets */
	PROGRESS_INTERVAL = 200 * USEC_PER_MSEC,
	LONGEST_GAP = 5 * USEC_PER_SEC, /* of a file, as it is played */
};

static void reel_init(struct reel *reel, struct session *session, struct breather breather)
{
	sampler_init(&reel->sampler, session);
	reel->sampler.breather = breather;
	reel->sampler.tracker.linger = LINGER;
	reel->scene.tracker = &reel->sampler.tracker;
}

static void reel_forget(struct reel *reel)
{
	tracker_clear(&reel->sampler.tracker);
	scene_clear(&reel->scene);
}

void deck_say(const struct deck *deck, const char *text)
{
	notify(&deck->session->console->notifier, NOTICE_HINT, "%s", text);
}

/* For trouble with a recording, which is no reason to take the screen away. */
static void fail_later(struct deck *deck, const struct error *failure)
{
	deck->failed = true;
	notify(&deck->session->console->notifier, NOTICE_WARNING, "%s", failure->text);
}

static void note_extent(struct deck *deck)
{
	struct extent extent = timeline_extent(deck->timeline);

	deck->status.first = extent.first.time.wall;
	deck->status.last = extent.last.time.wall;
}

/* Before the screen opens, since ssh at the other end of the pipe may want a password. */
static int await_stream(struct deck *deck, struct error *err)
{
	struct pollfd pipe = { .events = POLLIN };
	int result = 0;

	while (result >= 0 && !timeline_extent(deck->timeline).last.number &&
	       (pipe.fd = timeline_fd(deck->timeline)) >= 0)
		if (poll_until(&pipe, 1, -1) > 0)
			result = timeline_receive(deck->timeline, err);
	if (result >= 0 && !timeline_extent(deck->timeline).last.number)
		return error_invalid(err, "the recording holds no sample");
	return MIN(result, 0);
}

int deck_open(struct deck *deck, struct session *session, struct breather breather,
	      struct error *err)
{
	const struct options *options = session->options;

	/* Each sample makes large tables anew, which would leave holes in the heap. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	mallopt(M_TRIM_THRESHOLD, 2 << 20);
	*deck = (struct deck){
		.session = session,
		.status = { .scene = &deck->front.scene,
			    .journal = &deck->journal,
			    .interval = options->interval,
			    .recording = options->record,
			    .speed = 1 },
	};
	reel_init(&deck->front, session, breather);
	reel_init(&deck->back, session, breather);

	int result = timeline_open(&deck->timeline, session, &deck->front.sampler, err);

	if (result)
		return result;
	if (options->replay)
		deck->status.feed = timeline_fd(deck->timeline) < 0 ? FEED_FILE : FEED_STREAM;
	if (deck->status.feed != FEED_FILE) {
		deck->back.scene.elder = &deck->front.sampler.tracker;
	} else {
		deck->status.scene = &deck->back.scene;
		deck->status.paused = options->at;
		deck->wanted = timeline_start(deck->timeline).number;
	}
	if (options->replay)
		result = await_stream(deck, err);
	note_extent(deck);
	return result;
}

void deck_close(struct deck *deck)
{
	scene_clear(&deck->front.scene);
	scene_clear(&deck->back.scene);
	sampler_free(&deck->back.sampler);
	sampler_free(&deck->front.sampler);
	timeline_close(deck->timeline);
	journal_free(&deck->journal);
}

static const struct conclusions *settle(struct reel *reel)
{
	const struct conclusions *conclusions = diagnosis_conclude(reel->sampler.diagnosis);

	reel->scene.diagnosis = reel->sampler.diagnosis;
	scene_update(&reel->scene, conclusions);
	return conclusions;
}

static void count_sample(struct deck *deck, const struct reel *reel)
{
	const struct options *options = deck->session->options;
	const struct tracker *tracker = &reel->sampler.tracker;

	if (!deck->samples_shown++)
		deck->began = tracker->time.mono;
	deck->finished = deck->samples_shown == options->samples ||
			 (options->duration && tracker->time.mono + tracker->elapsed / 2 >=
						       deck->began + options->duration);
}

static void settle_front(struct deck *deck)
{
	struct reel *front = &deck->front;
	const struct conclusions *conclusions = settle(front);

	journal_add(&deck->journal, conclusions, front->sampler.tracker.time.wall);
	deck->idle_ones_count |= conclusions->counts_idle;
	deck->status.scanned = front->scene.time;
	if (deck->status.feed != FEED_FILE)
		count_sample(deck, front);
}

void deck_apply_interval(struct deck *deck)
{
	struct sampler *sampler = &deck->front.sampler;
	int64_t interval = MAX(deck->status.interval, deck->status.stretched);

	sampler->due += interval - sampler->interval;
	sampler->interval = interval;
}

/* One dear sample, such as the first with its scan for owners, is no reason to slow down. */
static void stretch_interval(struct deck *deck, int64_t cost)
{
	int64_t needed = MIN(cost, deck->last_cost) * COST_SHARE;
	int64_t unit = 10 * USEC_PER_MSEC;

	while (needed > 10 * unit)
		unit *= 10;
	deck->last_cost = cost;
	deck->status.stretched = needed > deck->status.interval ? (needed / unit + 1) * unit : 0;
	deck_apply_interval(deck);
}

static bool lacks_an_owner(const struct tracker *tracker)
{
	TRACKER_FOR_EACH(entry, tracker) {
		if (entry->selected && entry->row.sock.inode && !entry->past.owner.pid)
			return true;
	}
	return false;
}

static int take_live(struct deck *deck, struct error *err)
{
	struct reel *front = &deck->front;
	int64_t started = clock_cpu();
	struct error failure;

	scene_unsettle(&front->scene);

	int result = sampler_take(&front->sampler, err);

	if (result < 0)
		return result;
	settle_front(deck);
	if (timeline_add(deck->timeline, &failure) < 0) {
		deck->status.recording = false;
		fail_later(deck, &failure);
	}
	front->at = timeline_extent(deck->timeline).last;
	deck->status.closes_shed = front->sampler.closes_shed;
	note_extent(deck);
	stretch_interval(deck, clock_cpu() - started);
	if (deck->samples_shown == 1 && lacks_an_owner(&front->sampler.tracker))
		session_note_hidden(deck->session);
	return 1;
}

static int play(struct deck *deck, struct reel *reel, uint64_t number, struct error *err)
{
	if (number != reel->at.number + 1)
		scene_clear(&reel->scene);
	scene_unsettle(&reel->scene);
	int result = timeline_show(deck->timeline, &reel->sampler, number, &reel->at, err);

	/* A neighbour stands in for a damaged sample, which must not be asked for again. */
	reel->at.number = MAX(reel->at.number, number);
	if (deck->status.feed != FEED_LIVE)
		deck->status.interval = reel->sampler.interval;
	return result;
}

static int read_ahead(struct deck *deck, struct error *err)
{
	struct reel *front = &deck->front;
	struct extent extent = timeline_extent(deck->timeline);
	int result = play(deck, front, MAX(front->at.number + 1, extent.first.number), err);

	if (result <= 0)
		return result ? result : error_invalid(err, "the recording ends before its index");
	settle_front(deck);
	if (deck->status.feed != FEED_FILE)
		return 1;
	if (front->at.number >= extent.last.number)
		reel_forget(front);
	else if (clock_mono() - deck->drawn_at < PROGRESS_INTERVAL)
		return 0;
	deck->drawn_at = clock_mono();
	return 1;
}

void deck_schedule_play(struct deck *deck)
{
	struct mark next = timeline_at_number(deck->timeline, deck->back.at.number + 1);
	double gap = (double)(next.time.mono - deck->back.at.time.mono) / deck->status.speed;

	deck->play_at = clock_mono() + (int64_t)MIN(gap, LONGEST_GAP);
}

/*
 * Which connections are idle differs from one sample to the next, so each starts afresh. Once the
 * back has held them all, it keeps them, and a step forward costs one sample.
 */
static int abridge(struct deck *deck, uint64_t target, struct error *err)
{
	struct reel *back = &deck->back;
	const struct map *keep = deck->idle_ones_count ? NULL : deck->reach;
	bool begins =
		keep && !back->at.number && deck->front.sampler.tracker.list.len >= ABRIDGED_FROM;

	if (!begins && !deck->back_is_abridged)
		return 0;

	int result = timeline_abridge(deck->timeline, &back->sampler, target, keep, err);

	deck->back_is_abridged = result > 0;
	reel_forget(back);
	back->at.number = 0;
	return result;
}

static int show_wanted(struct deck *deck, struct error *err)
{
	struct reel *back = &deck->back;
	struct extent extent = timeline_extent(deck->timeline);
	size_t rows = MAX(back->sampler.tracker.list.len, deck->front.sampler.tracker.list.len);
	uint64_t lead = MIN(WARM_UP_ROWS / (rows + 1), TREND_POINTS);
	uint64_t target = MIN(MAX(deck->wanted, extent.first.number), extent.last.number);
	uint64_t number = MAX(target - MIN(target, lead), extent.first.number);

	if (deck->wanted < target && deck->status.feed == FEED_LIVE)
		deck_say(deck, "The history no longer reaches back so far.");
	deck->wanted = target;

	int result = abridge(deck, target, err);

	if (result < 0)
		return result;
	result = 1;
	if (!deck->back_is_stale && back->at.number < target && back->at.number + 1 >= number)
		number = MAX(back->at.number + 1, extent.first.number);
	else if (number == back->at.number + 1 && number > extent.first.number)
		number--; /* one step on would keep what the old query found */
	deck->back_is_stale = false;
	for (; result > 0 && number <= target; number = back->at.number + 1)
		if ((result = play(deck, back, number, err)) > 0)
			settle(back);
	if (result <= 0)
		return result ? result : error_invalid(err, "the history has lost a sample");
	back->scene.left_out = timeline_left_out(deck->timeline, &back->sampler);
	if (deck->wanted == target) {
		deck->wanted = back->at.number;
		deck->status.sought = 0;
	}
	if (deck->wanted)
		deck->status.scene = &back->scene;

	deck_schedule_play(deck);
	return 1;
}

/* A player that cannot keep up with its speed takes several samples for one picture. */
static int play_on(struct deck *deck, struct error *err)
{
	int64_t late = (int64_t)((double)(clock_mono() - deck->play_at) * deck->status.speed);
	struct mark next = timeline_at_number(deck->timeline, deck->back.at.number + 1);

	if (next.number <= deck->back.at.number) {
		deck->status.paused = true;
		deck_say(deck, "This is the end of the recording.");
		return 1;
	}
	count_sample(deck, &deck->back);
	deck->wanted =
		MAX(timeline_at_time(deck->timeline, next.time.mono + late).number, next.number);
	return show_wanted(deck, err);
}

static int await_replay(struct deck *deck, int fd, int64_t deadline, struct error *err)
{
	struct pollfd fds[] = { { .fd = fd, .events = POLLIN },
				{ .fd = timeline_fd(deck->timeline), .events = POLLIN } };
	struct error failure;

	if (poll_until(fds, ARRAY_LEN(fds), deadline ? deadline : -1) <= 0 || !fds[1].revents)
		return 0;
	if (timeline_receive(deck->timeline, &failure) < 0)
		fail_later(deck, &failure);
	note_extent(deck);
	deck->status.ended = timeline_fd(deck->timeline) < 0;
	return deck->status.ended;
}

static int run_replay(struct deck *deck, int fd, int64_t deadline, struct error *err)
{
	bool playing = deck->status.feed == FEED_FILE && !deck->status.paused;

	if (playing && clock_mono() >= deck->play_at && deck->front_had_turn) {
		deck->front_had_turn = false;
		return play_on(deck, err);
	}
	deck->front_had_turn = true;
	if (deck->front.at.number < timeline_extent(deck->timeline).last.number)
		return read_ahead(deck, err);
	if (playing)
		deadline = deadline ? MIN(deadline, deck->play_at) : deck->play_at;
	return await_replay(deck, fd, deadline, err);
}

static int run_live(struct deck *deck, int fd, int64_t deadline, struct error *err)
{
	struct sampler *sampler = &deck->front.sampler;
	int64_t due = sampler->due;

	sampler->due = deadline ? MIN(deadline, due) : due;

	int result = sampler_wait(sampler, fd, err);

	sampler->due = due;
	if (result < 0)
		return result;
	return clock_mono() >= due ? take_live(deck, err) : 0;
}

/* A second copy of every socket is too much to keep for the next pause. */
static void release_back(struct deck *deck)
{
	reel_forget(&deck->back);
	timeline_release(deck->timeline, &deck->back.sampler);
	deck->back.at.number = 0;
	deck->back.scene.left_out = 0;
	deck->back_is_abridged = false;
	malloc_trim(0);
}

int deck_run(struct deck *deck, int fd, int64_t deadline, struct error *err)
{
	bool live = deck->status.feed == FEED_LIVE;

	if (deck->seeking_finding)
		deck_seek_finding(deck, true);
	if (!deck->wanted && deck->back.at.number)
		release_back(deck);

	/* However fast keys come, live samples are not put off for them. */
	bool owes_sample = live && !deck->front_had_turn && clock_mono() >= deck->front.sampler.due;
	bool behind = deck->wanted != deck->back.at.number || deck->back_is_stale ||
		      deck->status.sought || deck->status.scene != &deck->back.scene ||
		      (deck->back.scene.left_out && !deck->reach);

	if (deck->wanted && behind && !owes_sample) {
		deck->front_had_turn = false;
		return show_wanted(deck, err);
	}
	if (!live)
		return run_replay(deck, fd, deadline, err);
	deck->front_had_turn = true;
	return run_live(deck, fd, deadline, err);
}

void deck_requery(struct deck *deck, bool restart)
{
	deck->back_is_stale = true;
	if (deck->status.feed == FEED_LIVE) {
		deck->front.sampler.due = clock_mono();
		if (restart)
			reel_forget(&deck->front);
	} else if (deck->status.feed == FEED_FILE) {
		journal_free(&deck->journal);
		deck->front.at.number = 0;
		deck->status.scanned = 0;
	}
}
