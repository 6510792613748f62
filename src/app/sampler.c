#include "app/sampler.h"

#include "app/stop.h"
#include "name_questions.h"

enum {
	/* Listening taxes every close on the machine; docs/performance.md has the measurement. */
	CLOSES_PER_SEC_MAX = 2000,
	CLOSES_RETRY_SEC = 30,
	/* Letting close events gather saves a wake-up for each. */
	CLOSES_GATHER_MSEC = 20,
	ENTRIES_PER_BREATH = 4096,
	LOOKUPS_PER_BREATH = 256,
	/* A shorter run would not earn what it costs a source to begin leaving sockets out. */
	SAMPLES_TO_RECALL = 16,
};

void sampler_init(struct sampler *sampler, struct session *session)
{
	session->plan.request.thrifty = true;
	*sampler = (struct sampler){
		.source = session->source,
		.host = session->host,
		.query = &session->query,
		.request = &session->plan.request,
		.interval = session->options->interval,
		.elsewhere = session->options->netns,
		.due = clock_mono(),
		.events_fd = -1,
	};
}

static void unsubscribe(struct sampler *sampler)
{
	if (sampler->events_fd >= 0 && sampler->source->unsubscribe)
		sampler->source->unsubscribe(sampler->source);
	sampler->events_fd = -1;
}

void sampler_free(struct sampler *sampler)
{
	unsubscribe(sampler);
	if (sampler->diagnosis)
		diagnosis_free(sampler->diagnosis);
	tracker_clear(&sampler->tracker);
	batch_store_free(&sampler->closes);
}

static void shed_closes(struct sampler *sampler)
{
	unsubscribe(sampler);
	sampler->closes_shed = true;
	sampler->retry_closes_at = clock_mono() + CLOSES_RETRY_SEC * USEC_PER_SEC;
}

/* Close events only add detail, so sampling goes on without them. */
static void subscribe(struct sampler *sampler)
{
	struct source *source = sampler->source;
	struct error ignored;

	if (!(sampler->request->needs & NEED_CLOSES) || sampler->events_fd >= 0 ||
	    source->advance || !source->subscribe || clock_mono() < sampler->retry_closes_at ||
	    !(sampler->request->selection.protos & (BIT(PROTO_TCP) | BIT(PROTO_UDP))))
		return;
	sampler->events_fd = source->subscribe(source, sampler->request, &ignored);
	sampler->closes_shed = false;
	if (sampler->events_fd < 0)
		shed_closes(sampler);
}

static int keep_closes(void *context, const struct batch *batch, struct error *err)
{
	struct sampler *sampler = context;

	BATCH_FOR_EACH(msg, batch)
		sampler->close_count++;
	batch_store_add(&sampler->closes, batch);
	return 0;
}

static int drain_closes(struct sampler *sampler, struct error *err)
{
	if (sampler->events_fd < 0)
		return 0;

	uint64_t lost = sampler->source->lost;
	int result = sampler->source->drain(sampler->source, keep_closes, sampler, err);
	int64_t now = clock_mono();

	if (sampler->close_count > CLOSES_PER_SEC_MAX || sampler->source->lost != lost)
		shed_closes(sampler);
	if (now - sampler->counting_since >= USEC_PER_SEC) {
		sampler->counting_since = now;
		sampler->close_count = 0;
	}
	return MIN(result, 0);
}

int sampler_wait(struct sampler *sampler, int fd, struct error *err)
{
	bool gathering = false;

	while (!sampler->source->advance) {
		struct pollfd fds[] = {
			{ .fd = fd, .events = POLLIN },
			{ .fd = gathering ? -1 : sampler->events_fd, .events = POLLIN },
		};
		int64_t gathered = clock_mono() + CLOSES_GATHER_MSEC * USEC_PER_MSEC;
		int ready =
			poll_until(fds, 2, gathering ? MIN(gathered, sampler->due) : sampler->due);

		if (ready == -EINTR || fds[0].revents)
			return WAKE_EARLY;
		if (ready < 0)
			return error_set(err, -ready, "cannot wait for the next sample");
		gathering = fds[1].revents;
		if (gathering && (ready = drain_closes(sampler, err)) < 0)
			return ready;
		if (clock_mono() >= sampler->due)
			return WAKE_DUE;
	}
	return stop_requested() ? WAKE_EARLY : WAKE_DUE;
}

/* A socket is new to a replay after a jump, or when it comes to match the recorder's filter. */
static void take_recorded_age(struct tracked *entry, const struct batch *batch)
{
	entry->past.age = batch->born < 0 ? -1 : batch->time.mono - batch->born;
	if (entry->past.age)
		entry->row.event = EVENT_NONE;
}

static void count_work(struct sampler *sampler, size_t bytes)
{
	if ((sampler->since_breath += bytes) > ENTRIES_PER_BREATH * 64) {
		sampler->since_breath = 0;
		breathe(&sampler->breather);
	}
}

static bool track_glimpse(void *context, const struct glimpse *glimpse)
{
	struct sampler *sampler = context;

	count_work(sampler, sizeof(struct tracked));
	return tracker_glimpse(&sampler->tracker, glimpse);
}

static int track_batch(void *context, const struct batch *batch, struct error *err)
{
	struct sampler *sampler = context;

	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result)
			return result;
		if (!selection_has(&sampler->request->selection, &sock))
			continue;

		struct tracked *fresh = tracker_add(&sampler->tracker, &sock, batch->time);

		if (fresh && batch->born && sampler->tracker.knows_age)
			take_recorded_age(fresh, batch);
	}
	count_work(sampler, batch->len);
	return 0;
}

static int track_closes(struct sampler *sampler, struct error *err)
{
	int result = drain_closes(sampler, err);

	if (!result)
		result = batch_store_emit(&sampler->closes, track_batch, sampler, err);
	batch_store_clear(&sampler->closes);
	return result;
}

/* A dump is no snapshot, so one absence is not a close. */
static int settle_missing(struct sampler *sampler, struct error *err)
{
	struct source *source = sampler->source;
	struct tracker *tracker = &sampler->tracker;
	size_t lookups = 0;

	for (size_t i = 0; i < tracker->list.len; i++) {
		struct tracked *entry = tracker->list.items[i];
		int presence = PRESENCE_UNKNOWN;

		if (entry->dumped || entry->sighting == SIGHTING_CLOSED)
			continue;
		if (source->find && !entry->close_heard)
			presence = source->find(source, sampler->request, &entry->row.sock,
						track_batch, sampler, err);
		if (presence < 0)
			return presence;
		/* Found but not tracked means that it has left the selected states. */
		tracker_settle(tracker, entry, presence != PRESENCE_UNKNOWN);
		if (++lookups % LOOKUPS_PER_BREATH == 0)
			breathe(&sampler->breather);
	}
	return 0;
}

static int track_sample(struct sampler *sampler, struct moment time, struct error *err)
{
	struct tracker *tracker = &sampler->tracker;
	struct request request = *sampler->request;
	struct recall recall = { track_glimpse, sampler };

	request.takes_repeats = true;
	request.recall = sampler->brief ? NULL : &recall;
	tracker->host = sampler->host;
	tracker->knows_age = sampler->request->selection.states & BIT(STATE_ESTABLISHED);
	tracker_begin(tracker, time);

	int result = track_closes(sampler, err);

	if (!result)
		result =
			sampler->source->dump(sampler->source, &request, track_batch, sampler, err);
	if (!result)
		result = track_closes(sampler, err);
	if (!result)
		result = settle_missing(sampler, err);
	tracker_end(tracker);
	return result;
}

typedef bool filter_test(const struct filter *filter, const struct row *row);

static void select_entries(struct sampler *sampler, filter_test *passes, bool narrowing)
{
	const struct query *query = sampler->query;
	size_t done = 0;

	sampler->some_unselected = false;
	TRACKER_FOR_EACH(entry, &sampler->tracker) {
		/* The last row of a socket has no rates left to test. */
		if (entry->sighting == SIGHTING_CLOSED && entry->was_selected)
			entry->selected = true;
		else if (!narrowing || entry->selected)
			entry->selected = selection_has(&query->selection, &entry->row.sock) &&
					  (!query->filter || passes(query->filter, &entry->row));
		sampler->some_unselected |= !entry->selected;
		if (++done % ENTRIES_PER_BREATH == 0)
			breathe(&sampler->breather);
	}
}

struct owned {
	VEC(uint32_t) inodes;
	struct map related; /* the ids of those that are there for another's sake */
};

static bool may_have_owner(const struct tracked *entry)
{
	return entry->row.sock.inode && entry->sighting == SIGHTING_SEEN;
}

static void want_owner(struct owned *owned, const struct tracked *entry)
{
	if (may_have_owner(entry))
		*VEC_PUSH(&owned->inodes) = entry->row.sock.inode;
}

static void remember_owners(struct tracker *tracker, struct host *host)
{
	TRACKER_FOR_EACH(entry, tracker) {
		if (!may_have_owner(entry))
			continue;

		struct holders holders = host->holders(host, entry->row.sock.inode);

		if (holders.count)
			entry->past.owner = holders.items[0];
	}
}

static void want_related_owners(struct owned *owned, const struct tracked *entry)
{
	struct relatives related = tracked_relatives(entry);

	for (size_t i = 0; i < ARRAY_LEN(related.items); i++)
		if (related.items[i] && !related.items[i]->selected &&
		    map_add(&owned->related, related.items[i]->id, 0) == MAP_NONE)
			want_owner(owned, related.items[i]);
}

/* The receiver of unix datagrams has no peer of its own through which to find its senders. */
static bool sends_to_selected(const struct tracked *entry)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);

	return peer && peer->selected && !peer->row.peer;
}

static int find_owners(struct sampler *sampler, struct error *err)
{
	struct host *host = sampler->host;
	struct owned owned = { 0 };
	int result = 0;

	TRACKER_FOR_EACH(entry, &sampler->tracker) {
		if (entry->selected || sends_to_selected(entry))
			want_owner(&owned, entry);
		if (entry->selected && sampler->some_unselected)
			want_related_owners(&owned, entry);
	}

	struct owner_search search = { owned.inodes.items, owned.inodes.len,
				       sampler->request->needs & NEED_THREADS, &sampler->breather };

	if (search.count && host->find_owners)
		result = host->find_owners(host, &search, err);
	if (search.count && !result)
		remember_owners(&sampler->tracker, host);
	free(owned.inodes.items);
	map_free(&owned.related);
	return result;
}

static void resolve_names(struct sampler *sampler)
{
	struct name_questions names = { 0 };

	TRACKER_FOR_EACH(entry, &sampler->tracker)
		if (entry->selected)
			name_questions_add(&names, &entry->row.sock);
	name_questions_settle(&names, sampler->host);
}

static int interpret_sample(struct sampler *sampler, struct error *err)
{
	uint32_t needs = sampler->request->needs;
	uint32_t late_tests = filter_needs(sampler->query->filter) & NEEDS_LATE;

	if (needs & NEED_PEERS)
		diagnose_join(&sampler->tracker, &sampler->breather);
	select_entries(sampler, late_tests ? filter_may_match : filter_matches, false);

	int result = needs & NEED_OWNERS ? find_owners(sampler, err) : 0;

	if (result)
		return result;
	if (late_tests && !(late_tests & NEED_VERDICT))
		select_entries(sampler, filter_matches, true);
	if (needs & NEED_VERDICT) {
		if (!sampler->diagnosis)
			sampler->diagnosis = diagnosis_new();
		if (sampler->elsewhere)
			diagnosis_set_elsewhere(sampler->diagnosis);
		diagnosis_update(sampler->diagnosis, &sampler->tracker, &sampler->breather);
	}
	if (late_tests & NEED_VERDICT)
		select_entries(sampler, filter_matches, true);
	if (needs & NEED_HOSTNAMES)
		resolve_names(sampler);
	return 0;
}

/* Ticks stay on their grid: those that a slow sample overran are skipped. */
static void schedule_next(struct sampler *sampler, int64_t now)
{
	if (now >= sampler->due)
		sampler->due += ((now - sampler->due) / sampler->interval + 1) * sampler->interval;
}

int sampler_take(struct sampler *sampler, struct error *err)
{
	struct source *source = sampler->source;
	struct moment time;

	if (source->advance) {
		int more = source->advance(source, &time, err);

		if (more <= 0)
			return more;
	} else {
		subscribe(sampler);
		time = clock_now();
		if (!sampler->tracker.sample)
			sampler->due = time.mono;
		schedule_next(sampler, time.mono);
	}
	if (sampler->host->refresh)
		sampler->host->refresh(sampler->host);

	int result = track_sample(sampler, time, err);

	if (!result)
		result = interpret_sample(sampler, err);
	/* A sample that overran its interval must not be followed at once by another. */
	if (!source->advance)
		schedule_next(sampler, clock_mono());
	return result < 0 ? result : 1;
}

int sampler_run(struct sampler *sampler, struct sampler_limits limits, sample_fn *each,
		void *context, struct error *err)
{
	bool own_clock = sampler->source->advance;
	int64_t end = INT64_MAX;

	sampler->brief =
		(limits.samples && limits.samples < SAMPLES_TO_RECALL) ||
		(limits.duration && limits.duration / SAMPLES_TO_RECALL < sampler->interval);
	if (each)
		stop_signals_catch();
	for (uint64_t taken = 0; !limits.samples || taken < limits.samples;) {
		int result = sampler_wait(sampler, -1, err);

		if (result < 0 || stop_requested())
			return MIN(result, 0);
		if (result == WAKE_EARLY)
			continue;
		result = sampler_take(sampler, err);
		if (result <= 0)
			return result;
		if (!taken++ && limits.duration)
			end = sampler->tracker.time.mono + limits.duration;
		result = each ? each(context, sampler, err) : 0;
		if (result)
			return MIN(result, 0);
		if (own_clock ? sampler->tracker.time.mono + sampler->tracker.elapsed / 2 >= end
			      : sampler->due > end)
			break;
	}
	return 0;
}

int sampler_emit(const struct sampler *sampler, struct sink *sink, struct error *err)
{
	TRACKER_FOR_EACH(entry, &sampler->tracker) {
		if (!entry->selected || entry->sighting != SIGHTING_SEEN)
			continue;

		int result = sink->add(sink, &entry->row, err);

		if (result)
			return MIN(result, 0);
	}
	return 0;
}
