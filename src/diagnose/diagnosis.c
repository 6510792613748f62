/* One sample: watch the active sockets, apply the rules, and note whom each verdict applies to. */
#include "diagnosis.h"

#include "words.h"

enum {
	/* Each reads /proc. Suspects that have been confirmed are not asked about again. */
	BLOCKED_QUESTIONS_MAX = 256
};

struct diagnosis *diagnosis_new(void)
{
	struct diagnosis *diagnosis = MEM_NEW(struct diagnosis);

	diagnosis->concluded = true;
	return diagnosis;
}

static void release(struct diagnosis *diagnosis)
{
	for (size_t i = 0; i < diagnosis->marks.len; i++)
		free(diagnosis->marks.items[i].watch);
	free(diagnosis->marks.items);
	free(diagnosis->active.items);
	free(diagnosis->claims.items);
	crowds_free(&diagnosis->crowds);
	counters_free(&diagnosis->counters);
	dossiers_free(diagnosis);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	if (diagnosis)
		release(diagnosis);
	free(diagnosis);
}

void diagnosis_set_elsewhere(struct diagnosis *diagnosis)
{
	diagnosis->elsewhere = true;
}

static void start_afresh(struct diagnosis *diagnosis)
{
	release(diagnosis);
	*diagnosis = (struct diagnosis){
		.elsewhere = diagnosis->elsewhere,
		.last_id = diagnosis->last_id,
		.concluded = true,
	};
}

static void drop_watch(struct mark *mark)
{
	free(mark->watch);
	mark->watch = NULL;
}

static bool is_of_interest(const struct tracked *entry)
{
	const struct tracked *peer = entry_peer(entry);

	/* A datagram receiver does not know its senders, so it cannot know if one is selected. */
	return entry->selected || (peer && peer->selected) ||
	       entry->row.sock.state == STATE_LISTEN || entry->row.sock.proto == PROTO_UNIX_DGRAM;
}

static void observe(struct diagnosis *diagnosis, struct tracked *entry)
{
	struct mark *mark = diagnosis_mark(diagnosis, entry);
	bool open = entry->sighting != SIGHTING_CLOSED;
	bool wanted = open && is_of_interest(entry);
	bool active = wanted && entry_is_active(entry);

	mark->crowd = open && entry->selected ? crowds_add(&diagnosis->crowds, entry) : MAP_NONE;
	if (mark->watch && (!wanted || entry->first_sample == diagnosis->tracker->sample))
		drop_watch(mark);
	if (entry->sighting == SIGHTING_SEEN && (active || mark->watch)) {
		if (!mark->watch)
			mark->watch = watch_new(entry, diagnosis->tracker);
		mark->watch->longest_ms = 0;
		watch_observe(mark->watch, entry, diagnosis->time.mono);
		if (!active && watch_is_spent(mark->watch))
			drop_watch(mark);
	}
	if (open && (mark->watch || entry_is_queued(entry)))
		*VEC_PUSH(&diagnosis->active) = entry;
}

/* Nothing is sent on a connection before it is accepted, so last_data_sent is its wait. */
static void note_wait(const struct diagnosis *diagnosis, const struct tracked *queued)
{
	struct watch *listener = diagnosis_watch(diagnosis, queued->listener);
	struct tcp_stats tcp;

	sock_read_part(&queued->row.sock, PART_TCP_INFO, &tcp, sizeof(tcp));
	if (listener)
		listener->longest_ms = MAX(listener->longest_ms, tcp.last_data_sent);
}

static void ask_host(struct diagnosis *diagnosis, struct facts *facts, size_t *questions)
{
	const struct side *self = &facts->self;
	const struct standing *standing = &self->watch->standing;

	if (self->sock->state == STATE_LISTEN) {
		if (side_sum(self, SUM_DROPS) <= 0)
			return;
		counters_follow(&diagnosis->counters, self->entry->row.host, self->sock->netns,
				diagnosis->time.mono);
		facts->overflow_rate =
			counters_overflow_rate(&diagnosis->counters, self->sock->netns);
	} else if (self->sock->table == TABLE_UNIX && unix_may_be_blocked(facts)) {
		facts->blocked_sending =
			(standing->rule == &rule_unix_reader_stopped &&
			 diagnosis->time.mono - standing->seen_at <= self->unsent_for) ||
			((*questions)++ < BLOCKED_QUESTIONS_MAX &&
			 entry_blocked_sending(self->entry));
	}
}

static void judge(struct diagnosis *diagnosis, const struct tracked *entry, size_t *questions)
{
	struct watch *watch = diagnosis_watch(diagnosis, entry);
	struct facts facts;
	struct match match;

	diagnosis_facts(&facts, diagnosis, entry);
	ask_host(diagnosis, &facts, questions);

	const struct rule *rule = rules_apply(&facts, &match);
	bool stalled = rule && verdict_severity(rule->verdict) == SEVERITY_STUCK &&
		       entry->row.sock.table == TABLE_TCP && entry->row.sock.state != STATE_LISTEN;

	/* The interval in which a stall ends still holds part of it. */
	if (watch->was_stalled && !stalled)
		rule = NULL;
	if (watch->was_stalled || stalled)
		watch_forget(watch);
	watch->was_stalled = stalled;
	standing_update(&watch->standing, rule, match, watch->from_start, diagnosis->time.mono);
	watch->from_start &= rule || facts.self.watched_for < 2 * TALLY_SPAN;
}

/* The listener's verdict, if it is the reason why this connection waits. */
static struct standing *listener_standing(const struct diagnosis *diagnosis,
					  const struct tracked *entry)
{
	struct watch *watch = diagnosis_watch(diagnosis, entry->listener);

	if (!watch || !watch->standing.rule)
		return NULL;
	if (entry_is_queued(entry) || (entry->row.sock.state == STATE_SYN_SENT &&
				       watch->standing.rule->verdict == VERDICT_ACCEPT_QUEUE_FULL))
		return &watch->standing;
	return NULL;
}

static void claim_active(struct diagnosis *diagnosis, struct tracked *entry)
{
	struct standing *shared = listener_standing(diagnosis, entry);
	struct watch *watch = diagnosis_watch(diagnosis, entry);

	if (shared)
		*VEC_PUSH(&diagnosis->claims) = (struct claim){ entry, entry->listener, shared };
	else if (watch && watch->standing.rule)
		*VEC_PUSH(&diagnosis->claims) = (struct claim){ entry, entry, &watch->standing };
}

static void claim_crowded(struct diagnosis *diagnosis, struct tracked *entry)
{
	uint32_t at = diagnosis_mark(diagnosis, entry)->crowd;
	const struct crowd *crowd = at == MAP_NONE ? NULL : &diagnosis->crowds.list.items[at];

	if (!crowd || !crowd->memory || !crowd->memory->standing.rule)
		return;

	bool concerned = crowd_concerns(crowd, entry);

	diagnosis->counts_idle |=
		entry->row.sock.state == STATE_ESTABLISHED && (concerned || entry->still);
	if (concerned)
		*VEC_PUSH(&diagnosis->claims) =
			(struct claim){ entry, (struct tracked *)crowd->first,
					&crowd->memory->standing, crowd };
}

static void judge_all(struct diagnosis *diagnosis, const struct breather *breather)
{
	struct tracked **active = diagnosis->active.items;
	size_t steps = 0, questions = 0;

	for (size_t i = 0; i < diagnosis->active.len; i++)
		if (entry_is_queued(active[i]))
			note_wait(diagnosis, active[i]);
	for (size_t i = 0; i < diagnosis->active.len; i++) {
		breathe_seldom(breather, &steps);
		if (active[i]->sighting == SIGHTING_SEEN && diagnosis_watch(diagnosis, active[i]))
			judge(diagnosis, active[i], &questions);
	}
	crowds_judge(&diagnosis->crowds, diagnosis->tracker);
}

static void set_verdict(const struct diagnosis *diagnosis, struct tracked *entry)
{
	const struct finding *finding = diagnosis_finding_of(diagnosis, entry);
	uint8_t table = entry->row.sock.table;

	if (finding)
		entry->row.verdict = (uint8_t)finding->verdict;
	else if (entry->selected &&
		 (table == TABLE_TCP || table == TABLE_UDP || table == TABLE_UNIX))
		entry->row.verdict = VERDICT_OK;
	else
		entry->row.verdict = VERDICT_UNJUDGED;
}

/* No breath is taken here: from the first line to the last, the conclusions are not whole. */
static void publish(struct diagnosis *diagnosis, struct tracker *tracker)
{
	diagnosis->claims.len = 0;
	for (size_t i = 0; i < diagnosis->active.len; i++)
		claim_active(diagnosis, diagnosis->active.items[i]);
	if (diagnosis->crowds.memories.len) {
		TRACKER_FOR_EACH(entry, tracker)
			claim_crowded(diagnosis, entry);
	}
	dossiers_fill(diagnosis);
	TRACKER_FOR_EACH(entry, tracker)
		if (entry->sighting != SIGHTING_CLOSED)
			set_verdict(diagnosis, entry);
	for (size_t i = 0; i < diagnosis->dossiers.len; i++)
		counters_follow(&diagnosis->counters, tracker->host,
				diagnosis->dossiers.items[i]->finding.netns, tracker->time.mono);
	counters_conclude(&diagnosis->counters, tracker->time.mono);
	diagnosis->conclusions.counters = diagnosis->counters.moved.items;
	diagnosis->conclusions.counter_count = diagnosis->counters.moved.len;
	diagnosis->concluded = false;
}

void diagnosis_update(struct diagnosis *diagnosis, struct tracker *tracker,
		      const struct breather *breather)
{
	size_t steps = 0;

	if (tracker->sample == 1 || tracker != diagnosis->tracker)
		start_afresh(diagnosis);
	diagnosis->tracker = tracker;
	diagnosis->time = tracker->time;
	/* A breather that asks now must not conclude from the claims of an earlier sample. */
	diagnosis->concluded = true;
	while (diagnosis->marks.len < tracker->id_limit)
		*VEC_PUSH(&diagnosis->marks) = (struct mark){ 0 };
	diagnosis->active.len = 0;
	crowds_begin(&diagnosis->crowds);
	diagnosis->counts_idle = false;
	counters_follow(&diagnosis->counters, tracker->host, 0, tracker->time.mono);
	TRACKER_FOR_EACH(entry, tracker) {
		breathe_seldom(breather, &steps);
		observe(diagnosis, entry);
	}
	judge_all(diagnosis, breather);
	publish(diagnosis, tracker);
}
