/* Folds the verdicts of sockets into findings, and follows each from its beginning to its end. */
#include "diagnosis.h"

#include "words.h"

enum {
	/* With more causes for one verdict than this, the rest share a finding. */
	FINDINGS_PER_VERDICT = 10
};

/* A new attempt to connect takes up to this long to count as unanswered. */
#define NEXT_ATTEMPT MSEC(2000)

static const struct tracked *culprit(const struct claim *claim)
{
	enum blame blame = claim->standing->rule->blame;

	return blame == BLAME_SELF   ? claim->subject
	       : blame == BLAME_PEER ? entry_peer(claim->subject)
				     : NULL;
}

static uint64_t service_key(uint64_t seed, const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	if (sock->table != TABLE_UNIX)
		return hash_u64(seed + entry_service_port(entry));

	struct str name = sock_unix_name(entry->listener ? &entry->listener->row.sock : sock);

	return name.len ? hash_bytes(seed, name.ptr, name.len) : seed;
}

/* One cause is a program and its service if that is at fault, and else a destination. */
static uint64_t cause_key(const struct claim *claim)
{
	enum blame blame = claim->standing->rule->blame;
	const struct tracked *peer = blame == BLAME_PEER ? entry_peer(claim->subject) : NULL;
	const struct tracked *entry = peer ? peer : claim->subject;
	bool blamed = peer || blame == BLAME_SELF;
	const struct sock *sock = &entry->row.sock;
	uint64_t seed = hash_u64((uint64_t)sock->netns << 32 | sock->table << 8 |
				 claim->standing->rule->verdict);

	if (claim->crowd && !claim->crowd->unclosed)
		return hash_u64(seed + claim->crowd->key);
	if (!blamed && sock->table != TABLE_UNIX && !entry_is_accepted(entry))
		return address_hash(seed, end_address(sock, END_PEER));

	const struct holder *holder = entry_holder(entry);

	if (holder)
		seed = hash_bytes(seed, holder->name, strlen(holder->name));
	/* A service and its clients share the port, and without root no name tells them apart. */
	return service_key(hash_u64(seed + entry_is_accepted(entry)), entry);
}

static struct dossier *find_dossier(const struct diagnosis *diagnosis, uint64_t fold)
{
	uint32_t at = map_get(&diagnosis->by_fold, fold);

	return at == MAP_NONE ? NULL : diagnosis->dossiers.items[at];
}

static struct dossier *open_dossier(struct diagnosis *diagnosis, const struct claim *claim)
{
	const struct standing *standing = claim->standing;
	struct dossier *dossier = MEM_NEW(struct dossier);

	*dossier = (struct dossier){
		.finding = { .id = ++diagnosis->last_id,
			     .verdict = standing->rule->verdict,
			     .since_is_bound = standing->since_is_bound },
		.fold = standing->fold,
		.onset = standing->rule->onset,
		.since = standing->since,
		.seen_at = standing->seen_at,
		.mixed = standing->fold == standing->rule->verdict,
	};
	map_set(&diagnosis->by_fold, dossier->fold, (uint32_t)diagnosis->dossiers.len);
	*VEC_PUSH(&diagnosis->dossiers) = dossier;
	return dossier;
}

/* A socket stays with the finding that it first joined, so that findings do not trade members. */
static struct dossier *dossier_for(struct diagnosis *diagnosis, const struct claim *claim,
				   unsigned *open)
{
	struct standing *standing = claim->standing;
	enum verdict verdict = standing->rule->verdict;

	if (!standing->fold)
		standing->fold = cause_key(claim);

	struct dossier *dossier = find_dossier(diagnosis, standing->fold);

	if (!dossier && open[verdict] >= FINDINGS_PER_VERDICT) {
		standing->fold = verdict;
		dossier = find_dossier(diagnosis, standing->fold);
	}
	if (dossier)
		return dossier;
	open[verdict]++;
	return open_dossier(diagnosis, claim);
}

static bool is_better_example(const struct claim *claim, const struct claim *than)
{
	const struct standing *a = claim->standing, *b = than->standing;

	if (a->seen_at != b->seen_at)
		return a->seen_at > b->seen_at;
	if (a->certain != b->certain)
		return a->certain;
	return a->since < b->since;
}

static void count_claim(struct dossier *dossier, const struct claim *claim)
{
	const struct sock *sock = &claim->entry->row.sock;

	if (!dossier->example || is_better_example(claim, dossier->example))
		dossier->example = claim;
	dossier->seen_at = MAX(dossier->seen_at, claim->standing->seen_at);
	if (!dossier->announced)
		dossier->since = MIN(dossier->since, claim->standing->since);
	/* A listener stands for its queue, whose sockets may be filtered out or have no rows. */
	if (sock->state == STATE_LISTEN)
		dossier->claim_count += sock->recv_q;
	else if (!entry_is_queued(claim->entry) || !claim->subject->selected)
		dossier->claim_count++;
}

static const struct dossier *worst_of(const struct diagnosis *diagnosis,
				      const struct tracked *entry)
{
	uint32_t place = entry ? map_get(&diagnosis->worst, entry->id) : MAP_NONE;

	return place == MAP_NONE ? NULL : diagnosis->filled.items[place];
}

/* For the rare socket that is in several dossiers. True if this one is new to it. */
static bool note_membership(struct diagnosis *diagnosis, const struct dossier *dossier,
			    const struct tracked *entry)
{
	return map_add(&diagnosis->enrolled, dossier->finding.id << 32 | entry->id, 0) == MAP_NONE;
}

static void enrol(struct diagnosis *diagnosis, struct dossier *dossier, const struct tracked *entry,
		  bool at_fault)
{
	if (!entry)
		return;

	const struct dossier *other = worst_of(diagnosis, entry);

	if (other == dossier || (other && !note_membership(diagnosis, dossier, entry)))
		return;
	*VEC_PUSH(&dossier->members) = (struct member){ &entry->row, entry->key, at_fault };
	/* Each direction of a connection can have a finding, and the socket shows the worse. */
	if (other &&
	    verdict_severity(other->finding.verdict) >= verdict_severity(dossier->finding.verdict))
		return;
	if (other)
		note_membership(diagnosis, other, entry);
	map_set(&diagnosis->worst, entry->id, dossier->place);
}

static void enrol_claim(struct diagnosis *diagnosis, struct dossier *dossier,
			const struct claim *claim)
{
	const struct tracked *blamed = culprit(claim), *peer = entry_peer(claim->entry);

	if (claim->crowd) {
		enrol(diagnosis, dossier, claim->entry, true);
		return;
	}
	enrol(diagnosis, dossier, claim->subject, claim->subject == blamed);
	enrol(diagnosis, dossier, claim->entry, claim->entry == blamed);
	enrol(diagnosis, dossier, peer, peer == blamed);
}

static void settle(struct dossier *dossier, struct diagnosis *diagnosis)
{
	struct finding *finding = &dossier->finding;
	int64_t to_wall = diagnosis->time.wall - diagnosis->time.mono;

	finding->members = dossier->members.items;
	finding->member_count = dossier->members.len;
	if (!dossier->example)
		return;
	/* The two clocks drift, and a start that wavers would reorder the findings. */
	if (!dossier->announced)
		finding->since = dossier->since + to_wall;
	if (!dossier->announced || dossier->seen_at == diagnosis->time.mono)
		finding->until = MAX(dossier->seen_at + to_wall, finding->since);
	finding->count = MAX(dossier->claim_count, 1);
	finding->key = finding->members[0].key;
	finding->netns = finding->members[0].row->sock.netns;
	finding->certain = dossier->example->standing->certain;
	dossier_word(dossier, diagnosis);
}

void dossiers_fill(struct diagnosis *diagnosis)
{
	const struct claim *claims = diagnosis->claims.items;
	unsigned open[VERDICT_COUNT] = { 0 };

	diagnosis->filled.len = 0;
	map_clear(&diagnosis->worst);
	map_clear(&diagnosis->enrolled);
	diagnosis->claims_selected = 0;
	for (size_t i = 0; i < diagnosis->dossiers.len; i++) {
		struct dossier *dossier = diagnosis->dossiers.items[i];

		dossier->members.len = dossier->claim_count = 0;
		dossier->example = NULL;
		open[dossier->finding.verdict]++;
	}
	for (size_t i = 0; i < diagnosis->claims.len; i++) {
		if (!claim_is_selected(&claims[i]))
			continue;
		diagnosis->claims_selected++;
		count_claim(dossier_for(diagnosis, &claims[i], open), &claims[i]);
	}
	for (size_t i = 0; i < diagnosis->dossiers.len; i++) {
		struct dossier *dossier = diagnosis->dossiers.items[i];

		dossier->place = (uint32_t)i;
		*VEC_PUSH(&diagnosis->filled) = dossier;
		if (dossier->example)
			enrol_claim(diagnosis, dossier, dossier->example);
	}
	for (size_t i = 0; i < diagnosis->claims.len; i++) {
		if (!claim_is_selected(&claims[i]))
			continue;

		struct dossier *dossier = find_dossier(diagnosis, claims[i].standing->fold);

		if (dossier->example != &claims[i])
			enrol_claim(diagnosis, dossier, &claims[i]);
	}
	for (size_t i = 0; i < diagnosis->dossiers.len; i++)
		settle(diagnosis->dossiers.items[i], diagnosis);
}

static void dossier_free(struct dossier *dossier)
{
	arena_free(&dossier->words);
	free(dossier->members.items);
	free(dossier);
}

static void free_ended(struct diagnosis *diagnosis)
{
	while (diagnosis->ended.len)
		dossier_free(diagnosis->ended.items[--diagnosis->ended.len]);
}

void dossiers_free(struct diagnosis *diagnosis)
{
	free_ended(diagnosis);
	for (size_t i = 0; i < diagnosis->dossiers.len; i++)
		dossier_free(diagnosis->dossiers.items[i]);
	free(diagnosis->dossiers.items);
	free(diagnosis->ended.items);
	free(diagnosis->findings.items);
	free(diagnosis->lapsed.items);
	free(diagnosis->events.items);
	map_free(&diagnosis->by_fold);
	free(diagnosis->filled.items);
	map_free(&diagnosis->worst);
	map_free(&diagnosis->enrolled);
}

static bool closed_in_trouble(const struct dossier *dossier, const struct diagnosis *diagnosis)
{
	const struct tracked *entry = tracker_find(diagnosis->tracker, dossier->finding.key);

	return dossier->was_matching && (!entry || entry->sighting == SIGHTING_CLOSED);
}

static const char *ending(struct dossier *dossier, const struct diagnosis *diagnosis)
{
	struct words words = { .arena = &dossier->words };
	const struct finding *finding = &dossier->finding;
	const struct tracked *entry = tracker_find(diagnosis->tracker, finding->key);
	const struct finding *next = entry ? diagnosis_finding_of(diagnosis, entry) : NULL;
	const char *span = as_span(&words, finding->until - finding->since);

	if (next && verdict_severity(next->verdict) >=
			    MIN(verdict_severity(finding->verdict), SEVERITY_SLOW))
		return text(&words, "became %s after %s", verdict_names[next->verdict], span);
	if (closed_in_trouble(dossier, diagnosis))
		return text(&words, "closed after %s", span);
	return text(&words, "%s after %s",
		    verdict_severity(finding->verdict) == SEVERITY_INFO ? "ended" : "recovered",
		    span);
}

/* Returns whether the dossier stays open. */
static bool follow(struct diagnosis *diagnosis, struct dossier *dossier)
{
	const struct finding *finding = &dossier->finding;
	int64_t now = diagnosis->time.mono;

	if (finding->member_count) {
		if (!dossier->announced)
			*VEC_PUSH(&diagnosis->events) =
				(struct finding_event){ TURN_BEGAN, diagnosis->time.wall,
							dossier->onset, finding };
		dossier->announced = true;
		dossier->was_matching = dossier->seen_at == now;
		*VEC_PUSH(&diagnosis->findings) = finding;
		return true;
	}
	if (dossier->announced && finding->verdict == VERDICT_CONNECT_UNANSWERED &&
	    closed_in_trouble(dossier, diagnosis) &&
	    now - dossier->seen_at < verdict_hold(finding->verdict) + NEXT_ATTEMPT) {
		*VEC_PUSH(&diagnosis->lapsed) = finding;
		return true;
	}
	/* Where connections are short, the next one with the same trouble may not have come yet. */
	if (dossier->announced && now - dossier->seen_at < verdict_hold(finding->verdict))
		return true;
	if (dossier->announced)
		*VEC_PUSH(&diagnosis->events) =
			(struct finding_event){ TURN_ENDED, finding->until,
						ending(dossier, diagnosis), finding,
						closed_in_trouble(dossier, diagnosis) };
	return false;
}

static int compare_findings(const void *a, const void *b)
{
	return finding_compare(*(const struct finding *const *)a,
			       *(const struct finding *const *)b);
}

static void follow_all(struct diagnosis *diagnosis)
{
	size_t kept = 0;

	free_ended(diagnosis);
	diagnosis->findings.len = diagnosis->lapsed.len = diagnosis->events.len = 0;
	map_clear(&diagnosis->by_fold);
	for (size_t i = 0; i < diagnosis->dossiers.len; i++) {
		struct dossier *dossier = diagnosis->dossiers.items[i];

		if (follow(diagnosis, dossier)) {
			map_set(&diagnosis->by_fold, dossier->fold, (uint32_t)kept);
			diagnosis->dossiers.items[kept++] = dossier;
		} else {
			*VEC_PUSH(&diagnosis->ended) = dossier;
		}
	}
	diagnosis->dossiers.len = kept;
	if (diagnosis->findings.len)
		qsort(diagnosis->findings.items, diagnosis->findings.len,
		      sizeof(*diagnosis->findings.items), compare_findings);
	if (diagnosis->lapsed.len)
		qsort(diagnosis->lapsed.items, diagnosis->lapsed.len,
		      sizeof(*diagnosis->lapsed.items), compare_findings);
}

const struct conclusions *diagnosis_conclude(struct diagnosis *diagnosis)
{
	struct conclusions *conclusions = &diagnosis->conclusions;
	size_t selected = 0;

	if (diagnosis->concluded || diagnosis->tracker->time.mono != diagnosis->time.mono)
		return conclusions;
	diagnosis->concluded = true;
	for (size_t i = 0; i < diagnosis->claims.len; i++)
		selected += claim_is_selected(&diagnosis->claims.items[i]);
	if (selected != diagnosis->claims_selected)
		dossiers_fill(diagnosis);
	follow_all(diagnosis);
	*conclusions = (struct conclusions){
		diagnosis->findings.items,
		diagnosis->findings.len,
		diagnosis->events.items,
		diagnosis->events.len,
		diagnosis->counters.moved.items,
		diagnosis->counters.moved.len,
		diagnosis->time.wall,
		.lapsed = diagnosis->lapsed.items,
		.lapsed_count = diagnosis->lapsed.len,
		.counts_idle = diagnosis->counts_idle,
	};
	TRACKER_FOR_EACH(entry, diagnosis->tracker) {
		const struct sock *sock = &entry->row.sock;

		if (!entry->selected || entry->sighting == SIGHTING_CLOSED)
			continue;
		conclusions->judged++;
		conclusions->nameless += sock->inode && !entry->past.owner.pid;
		conclusions->unknown += sock->table == TABLE_TCP &&
					sock->state == STATE_ESTABLISHED &&
					!sock_has_part(sock, PART_TCP_INFO);
	}
	return conclusions;
}

const struct finding *diagnosis_finding_of(const struct diagnosis *diagnosis,
					   const struct tracked *entry)
{
	const struct dossier *dossier = worst_of(diagnosis, entry);

	return dossier ? &dossier->finding : NULL;
}
