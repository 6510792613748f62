#include "track/highlights.h"

#include "base/escape.h"
#include "field/endpoint.h"
#include "field/field.h"
#include "model/tcp_info.h"
#include "model/trace.h"

enum {
	TRACE_RATE_MSEC = 100,
	NAME_LIMIT = 256,
	/* Of a trace's connections, whose end may never be seen. */
	SCORES_MAX = 1 << 20,
};

#define SCORE_OF_A_QUEUE 1e-9F

static const enum field_id story_fields[STORY_CURVES] = {
	[STORY_RECV_Q] = F_recv_q,
	[STORY_SEND_Q] = F_send_q,
	[STORY_TX_RATE] = F_tx_rate,
	[STORY_RX_RATE] = F_rx_rate,
	[STORY_CWND] = F_cwnd,
	[STORY_SSTHRESH] = F_ssthresh,
	[STORY_RTT] = F_rtt,
	[STORY_MIN_RTT] = F_min_rtt,
	[STORY_RETRANS_RATE] = F_retrans_rate,
	[STORY_DROP_RATE] = F_drop_rate,
};

static void story_free(struct story *story)
{
	struct buf *names[] = { &story->local,	      &story->peer,  &story->process,
				&story->peer_process, &story->netns, &story->cc };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		buf_free(names[i]);
	free(story);
}

static void take_name(struct buf *name, enum field_id id, const struct row *row)
{
	struct value value = name->len ? VALUE_ABSENT : field_get(id, row);

	if (value.present)
		escape_text(name, (struct str){ value.text.ptr, MIN(value.text.len, NAME_LIMIT) },
			    0);
}

/* What is known of a socket grows, and at its end it shrinks again. */
static void learn_names(struct story *story, const struct row *row)
{
	const struct sock *sock = &row->sock;

	if (!story->local.len || story->state == STATE_SYN_SENT) {
		story->local.len = 0;
		story->peer.len = 0;
		endpoint_put(&story->local, row, END_LOCAL, 0);
		if (sock->dport)
			endpoint_put(&story->peer, row, END_PEER, 0);
	}
	if (!story->pid)
		story->pid = (uint32_t)field_number(F_pid, row);
	take_name(&story->process, F_process, row);
	take_name(&story->peer_process, F_peer_process, row);
	take_name(&story->cc, F_cc, row);
	if (sock->netns)
		take_name(&story->netns, F_netns, row);
	story->proto = sock_netid(sock).ptr;
	story->state = sock->state;
}

static double per_second(uint64_t now, uint64_t before, int64_t elapsed)
{
	return now > before ? (double)(now - before) * USEC_PER_SEC / (double)elapsed : 0;
}

/* Trace events carry totals, and come too close together for a rate between any two. */
static void rate_totals(struct story *story, const struct row *row)
{
	struct totals before = story->rated;
	struct totals now = { field_get(F_bytes_acked, row).u, field_get(F_bytes_received, row).u,
			      field_get(F_total_retrans, row).u, row->time };
	int64_t elapsed = now.time - before.time;

	if (!field_get(F_bytes_acked, row).present || elapsed < TRACE_RATE_MSEC * USEC_PER_MSEC)
		return;
	story->rated = now;
	if (!before.time)
		return;
	curve_add(&story->curves[STORY_TX_RATE], now.time,
		  per_second(now.acked, before.acked, elapsed));
	curve_add(&story->curves[STORY_RX_RATE], now.time,
		  per_second(now.received, before.received, elapsed));
	curve_add(&story->curves[STORY_RETRANS_RATE], now.time,
		  per_second(now.retransmits, before.retransmits, elapsed));
}

static bool is_telling(enum story_curve curve, const struct sock *sock)
{
	if (sock->state == STATE_LISTEN)
		return curve == STORY_RECV_Q || curve == STORY_SEND_Q || curve == STORY_DROP_RATE;
	/* A TCP connection counts window probes and duplicates as drops. */
	return curve != STORY_DROP_RATE || sock->table != TABLE_TCP;
}

static void draw(struct story *story, const struct row *row, double retransmits)
{
	story->first = MIN(story->first, row->time);
	story->last = row->time;
	story->retransmits += retransmits;
	for (enum story_curve curve = 0; curve < STORY_CURVES; curve++) {
		enum field_id id = story_fields[curve];
		struct value value = field_get(id, row);

		if (value.present && is_telling(curve, &row->sock))
			curve_add(&story->curves[curve], row->time,
				  value_number(fields[id]->type, value));
	}
}

static void tell(struct story *story, const struct row *row, double retransmits)
{
	learn_names(story, row);
	if (verdict_severity(row->verdict) > verdict_severity(story->verdict))
		story->verdict = row->verdict;
	draw(story, row, retransmits);
	if (row->sock.origin == ORIGIN_TRACE)
		rate_totals(story, row);
}

static float score_of(const struct league *league, uint64_t key)
{
	uint32_t bits = map_get(&league->scores, key);
	float score = 0;

	if (bits != MAP_NONE)
		memcpy(&score, &bits, sizeof(score));
	return score;
}

static void set_score(struct league *league, uint64_t key, float score)
{
	if (league->scores.len >= SCORES_MAX && map_get(&league->scores, key) == MAP_NONE)
		map_clear(&league->scores);
	map_set(&league->scores, key, load_u32(&score));
}

/* A free place, or that of a story with a lower score; else STORIES_MAX. */
static size_t win_place(struct league *league, enum ranking_kind kind, float score)
{
	size_t weakest = 0;

	if (league->count < STORIES_MAX)
		return league->count++;
	if (score <= league->weakest)
		return STORIES_MAX;
	for (size_t i = 1; i < STORIES_MAX; i++)
		if (league->stories[i]->scores[kind] < league->stories[weakest]->scores[kind])
			weakest = i;
	/* A margin, or many equal sockets would keep taking each other's places. */
	league->weakest = league->stories[weakest]->scores[kind] * 1.25F;
	if (score <= league->weakest)
		return STORIES_MAX;
	map_remove(&league->places, league->stories[weakest]->key);
	story_free(league->stories[weakest]);
	return weakest;
}

static struct story *story_of(const struct league *league, uint64_t key)
{
	uint32_t place = map_get(&league->places, key);

	return place == MAP_NONE ? NULL : league->stories[place];
}

/* A socket that turns bad keeps the story of its good times, if the busiest have it. */
static struct story *begin_story(const struct highlights *highlights, uint64_t key, int64_t time)
{
	const struct story *known = story_of(&highlights->leagues[RANKING_BUSIEST], key);
	struct story *story = MEM_NEW(struct story);

	story->key = key;
	story->first = known ? known->first : time;
	if (known) {
		story->retransmits = known->retransmits;
		story->rated = known->rated;
		memcpy(story->curves, known->curves, sizeof(story->curves));
	}
	return story;
}

/* gains are by enum ranking_kind. */
static void follow(struct highlights *highlights, const struct row *row, uint64_t key,
		   const double *gains, double retransmits)
{
	float scores[RANKING_KINDS];

	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		scores[kind] = score_of(&highlights->leagues[kind], key) + (float)gains[kind];
		if (gains[kind] > 0)
			set_score(&highlights->leagues[kind], key, scores[kind]);
	}
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		struct league *league = &highlights->leagues[kind];
		struct story *story = story_of(league, key);
		size_t place = !story && gains[kind] > 0 ? win_place(league, kind, scores[kind])
							 : STORIES_MAX;

		if (place < STORIES_MAX) {
			story = begin_story(highlights, key, row->time);
			league->stories[place] = story;
			map_set(&league->places, key, (uint32_t)place);
		}
		if (!story)
			continue;
		for (enum ranking_kind each = 0; each < RANKING_KINDS; each++)
			story->scores[each] = MAX(story->scores[each], scores[each]);
		tell(story, row, retransmits);
	}
}

static void note_end(struct highlights *highlights, uint64_t key)
{
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		struct story *story = story_of(&highlights->leagues[kind], key);

		if (story)
			story->closed = true;
		map_remove(&highlights->leagues[kind].scores, key);
	}
}

/* Returns its drops per second. */
static double add_entry(struct highlights *highlights, const struct tracked *entry,
			struct traffic traffic, double interval)
{
	static const double pains[] = {
		[SEVERITY_INFO] = 0.01, [SEVERITY_SLOW] = 100, [SEVERITY_STUCK] = 10000
	};
	const struct row *row = &entry->row;
	double drops = is_telling(STORY_DROP_RATE, &row->sock) ? field_number(F_drop_rate, row) : 0;
	double gains[RANKING_KINDS] = {
		[RANKING_WORST] = pains[verdict_severity(row->verdict)] * interval +
				  MIN(traffic.retransmits + drops * interval, 50 * interval),
		[RANKING_BUSIEST] = traffic.sent + traffic.received,
	};

	/* Trouble begins with a queue, so its story is taken up before there is a verdict. */
	if ((row->sock.recv_q || (row->sock.send_q && row->sock.state != STATE_LISTEN)) &&
	    score_of(&highlights->leagues[RANKING_WORST], entry->key) <= 0)
		gains[RANKING_WORST] += SCORE_OF_A_QUEUE;
	follow(highlights, row, entry->key, gains, traffic.retransmits);
	return drops;
}

static void add_levels(double *totals, const struct row *row)
{
	totals[TOTAL_SOCKETS]++;
	totals[TOTAL_TROUBLED] += verdict_severity(row->verdict) >= SEVERITY_SLOW;
	if (row->sock.state != STATE_LISTEN) {
		totals[TOTAL_RECV_Q] += row->sock.recv_q;
		totals[TOTAL_SEND_Q] += row->sock.send_q;
	}
}

void highlights_add_sample(struct highlights *highlights, const struct tracker *tracker)
{
	double interval = tracker->elapsed > 0 ? (double)tracker->elapsed / USEC_PER_SEC : 1e-3;
	double totals[TOTAL_CURVES] = { 0 };

	occasion_add(&highlights->occasion, tracker->host, tracker->time);
	TRACKER_FOR_EACH(entry, tracker) {
		struct traffic traffic = meter_read(&highlights->meter, tracker, entry);

		if (entry->sighting == SIGHTING_CLOSED)
			note_end(highlights, entry->key);
		if (!entry->selected)
			continue;
		openings_add(&highlights->openings, entry);
		totals[TOTAL_TX_RATE] += traffic.sent / interval;
		totals[TOTAL_RX_RATE] += traffic.received / interval;
		totals[TOTAL_RETRANS_RATE] += traffic.retransmits / interval;
		highlights->acked += traffic.sent;
		highlights->received += traffic.received;
		highlights->retransmits += traffic.retransmits;
		if (entry->sighting != SIGHTING_CLOSED)
			add_levels(totals, &entry->row);
		if (entry->sighting == SIGHTING_SEEN)
			totals[TOTAL_DROP_RATE] += add_entry(highlights, entry, traffic, interval);
	}
	totals[TOTAL_OPEN_RATE] = openings_take(&highlights->openings) / interval;
	highlights->most_sockets = MAX(highlights->most_sockets, (uint64_t)totals[TOTAL_SOCKETS]);
	for (enum total_curve curve = 0; curve < TOTAL_EVENT_RATE; curve++)
		if (tracker->elapsed > 0 || curve < TOTAL_TX_RATE)
			curve_add(&highlights->totals[curve], tracker->time.wall, totals[curve]);
}

static void count_event(struct highlights *highlights, int64_t time, bool is_retransmit)
{
	int64_t elapsed = time - highlights->counting_since;

	if (elapsed >= TRACE_RATE_MSEC * USEC_PER_MSEC) {
		if (highlights->counting_since) {
			curve_add(&highlights->totals[TOTAL_EVENT_RATE], time,
				  per_second(highlights->events, 0, elapsed));
			curve_add(&highlights->totals[TOTAL_RETRANS_RATE], time,
				  per_second(highlights->retransmit_events, 0, elapsed));
		}
		highlights->counting_since = time;
		highlights->events = 0;
		highlights->retransmit_events = 0;
	}
	highlights->events++;
	highlights->retransmit_events += is_retransmit;
}

void highlights_add_event(struct highlights *highlights, const struct row *row)
{
	struct trace_event event;
	uint64_t key = sock_key(&row->sock);

	sock_read_part(&row->sock, PART_TRACE, &event, sizeof(event));

	double moved = field_number(F_bytes_acked, row) + field_number(F_bytes_received, row);
	double retransmits = event.kind == TRACE_RETRANSMIT ? MAX(event.segments, 1) : 0;
	double gains[RANKING_KINDS] = {
		[RANKING_WORST] = retransmits + (event.kind == TRACE_RESET),
		[RANKING_BUSIEST] =
			MAX(moved - score_of(&highlights->leagues[RANKING_BUSIEST], key), 0),
	};
	int64_t time = MAX(MIN(row->time, INT64_MAX / 4), highlights->occasion.last.wall);
	struct row timely = *row;

	timely.time = time;
	highlights->is_trace = true;
	highlights->retransmits += retransmits;
	occasion_add(&highlights->occasion, row->host, (struct moment){ time, time });
	count_event(highlights, time, retransmits > 0);
	if (event.flags & TRACE_HAS_SOCKET)
		follow(highlights, &timely, key, gains, retransmits);
	if (event.kind == TRACE_STATE && row->sock.state == STATE_CLOSE)
		note_end(highlights, key);
}

static int rank_stories(const void *left, const void *right, void *kind)
{
	float a = (*(struct story *const *)left)->scores[*(enum ranking_kind *)kind];
	float b = (*(struct story *const *)right)->scores[*(enum ranking_kind *)kind];

	return (a < b) - (a > b);
}

void highlights_finish(struct highlights *highlights)
{
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		struct league *league = &highlights->leagues[kind];

		qsort_r(league->stories, league->count, sizeof(struct story *), rank_stories,
			&kind);
		while (league->count &&
		       league->stories[league->count - 1]->scores[kind] <= SCORE_OF_A_QUEUE)
			story_free(league->stories[--league->count]);
	}
}

void highlights_rewind(struct highlights *highlights)
{
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		for (size_t i = 0; i < highlights->leagues[kind].count; i++) {
			struct story *story = highlights->leagues[kind].stories[i];

			story->retransmits = 0;
			memset(story->curves, 0, sizeof(story->curves));
		}
	}
}

static void retell(struct story *story, const struct tracked *entry)
{
	if (entry && entry->sighting == SIGHTING_SEEN)
		draw(story, &entry->row,
		     field_number(F_retrans_rate, &entry->row) * (double)entry->past.elapsed /
			     USEC_PER_SEC);
}

void highlights_retell(struct highlights *highlights, const struct tracker *tracker)
{
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		const struct league *league = &highlights->leagues[kind];

		for (size_t i = 0; i < league->count; i++)
			retell(league->stories[i], tracker_find(tracker, league->stories[i]->key));
	}
}

void highlights_free(struct highlights *highlights)
{
	meter_free(&highlights->meter);
	for (enum ranking_kind kind = 0; kind < RANKING_KINDS; kind++) {
		struct league *league = &highlights->leagues[kind];

		for (size_t i = 0; i < league->count; i++)
			story_free(league->stories[i]);
		map_free(&league->scores);
		map_free(&league->places);
	}
}
