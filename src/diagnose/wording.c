/* The words of a finding: those of its rule for one example, and what a crowd adds to them. */
#include "diagnosis.h"

#include "words.h"

/* A cause comes before its effect, but slowness is dated no better than this. */
#define ONSET_SLACK (2 * TALLY_SPAN)

static const char *name_subject(struct words *words, const struct facts *facts,
				const struct rule *rule)
{
	const struct tracked *self = facts->self.entry;
	const struct sock *sock = facts->self.sock;
	bool serves =
		sock->state == STATE_LISTEN ||
		(sock->table == TABLE_UDP ? !sock->dport : facts->crowd && entry_is_accepted(self));

	if (serves && (sock->table == TABLE_UNIX || !entry_holder(self)))
		return text(words, "%s%s%s", name_of(words, self), entry_holder(self) ? " " : "",
			    endpoint_of(words, self, END_LOCAL));
	if (serves)
		return text(words, "%s :%u", name_of(words, self), sock->sport);
	if (facts->crowd)
		return text(words, "%s -> %s",
			    entry_holder(self) ? name_of(words, self)
					       : address_of(words, self, END_LOCAL),
			    endpoint_of(words, self, END_PEER));
	if (rule->inbound)
		return text(words, "%s -> %s", brief_peer(words, facts), brief(words, self));
	return text(words, "%s -> %s", brief(words, self), brief_peer(words, facts));
}

/* Boyer and Moore's vote, which finds a majority in two passes and no memory. */
struct vote {
	uint64_t choice;
	const struct tracked *voter;
	uint32_t count;
};

static void vote_for(struct vote *vote, uint64_t choice, const struct tracked *voter)
{
	if (!vote->count)
		*vote = (struct vote){ choice, voter, 1 };
	else if (choice == vote->choice)
		vote->count++;
	else
		vote->count--;
}

static uint64_t destination_of(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	return sock->table == TABLE_UNIX ? 0 : address_hash(0, end_address(sock, END_PEER));
}

static const struct tracked *counted_entry(const struct dossier *dossier, const struct claim *claim)
{
	return claim->standing->fold == dossier->fold && claim_is_selected(claim) ? claim->entry
										  : NULL;
}

static void say_how_many(struct words *words, const struct dossier *dossier,
			 const struct diagnosis *diagnosis)
{
	const struct claim *claims = diagnosis->claims.items;
	uint32_t count = dossier->finding.count, agreeing = 0;
	struct vote vote = { 0 };
	const struct tracked *entry;

	for (size_t i = 0; i < diagnosis->claims.len; i++)
		if ((entry = counted_entry(dossier, &claims[i])))
			vote_for(&vote, destination_of(entry), entry);
	for (size_t i = 0; i < diagnosis->claims.len; i++)
		if ((entry = counted_entry(dossier, &claims[i])))
			agreeing += destination_of(entry) == vote.choice;
	SUMMARY(words, " This is one of %u %s", count,
		dossier->mixed ? "with this verdict and various causes" : "like it");
	if (!vote.choice || !vote.voter->row.sock.dport || vote.voter->row.peer ||
	    agreeing <= count / 2)
		SUMMARY(words, ".");
	else if (agreeing >= count)
		SUMMARY(words, "; all go to %s.", address_of(words, vote.voter, END_PEER));
	else
		SUMMARY(words, "; %u of %u go to %s.", agreeing, count,
			address_of(words, vote.voter, END_PEER));
}

/* A rule about the sender, which finds that the other end does not take its data. */
static bool blames_receiver(const struct rule *rule)
{
	return rule->blame == BLAME_PEER && !rule->inbound;
}

/* Of the connections on which the process cannot send, the one that began nearest to `since`. */
static const struct claim *find_downstream(const struct diagnosis *diagnosis, uint32_t pid,
					   int64_t since)
{
	const struct claim *nearest = NULL;

	for (size_t i = 0; i < diagnosis->claims.len; i++) {
		const struct claim *claim = &diagnosis->claims.items[i];
		const struct tracked *reader = entry_peer(claim->entry);

		if (claim->entry->past.owner.pid != pid ||
		    !blames_receiver(claim->standing->rule) ||
		    (reader && reader->past.owner.pid == pid) ||
		    claim->standing->since > since + ONSET_SLACK)
			continue;
		if (!nearest ||
		    llabs(claim->standing->since - since) < llabs(nearest->standing->since - since))
			nearest = claim;
	}
	return nearest;
}

/* A proxy stops reading when its own client does, and so does a server with one thread. */
static void say_downstream(struct words *words, const struct diagnosis *diagnosis,
			   const struct tracked *blamed, int64_t since)
{
	const struct holder *holder = entry_holder(blamed);
	const struct claim *claim = holder ? find_downstream(diagnosis, holder->pid, since) : NULL;
	struct facts facts;

	if (!claim || entry_is_stopped(blamed))
		return;
	diagnosis_facts(&facts, diagnosis, claim->entry);
	SUMMARY(words, " It may only be passing this on: %s is itself held back by %s.",
		name_of(words, blamed), who_peer(words, &facts));

	const char *otherwise = text(words, "%s", buf_cstr(&words->next));

	words->next.len = 0;
	NEXT(words, "Look at %s first. %s", who_peer(words, &facts), otherwise);
}

static void say_netns(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry, *peer = facts->peer.entry;
	bool crosses = peer && peer->row.sock.netns != self->row.sock.netns;

	if (self->row.sock.netns || crosses)
		cite_field(words, F_netns, self);
	if (crosses)
		cite_text(words, "peer_netns",
			  host_ask(peer->row.host, FACT_NETNS_NAME, peer->row.sock.netns, 0));
}

static const char *keep_sentences(struct words *words, struct buf *buf)
{
	const char *sentences = buf_cstr(buf);

	sentences = text(words, "%s", sentences + (sentences[0] == ' '));
	buf_free(buf);
	return sentences;
}

void dossier_word(struct dossier *dossier, struct diagnosis *diagnosis)
{
	const struct claim *example = dossier->example;
	struct standing *standing = example->standing;
	const struct rule *rule = standing->rule;
	struct finding *finding = &dossier->finding;
	int64_t now = diagnosis->time.mono;
	struct facts facts;

	/* While a verdict is merely held, the numbers no longer show it. */
	if (standing->seen_at != now && finding->summary)
		return;
	if (example->crowd)
		crowd_facts(&facts, example->crowd, now);
	else
		diagnosis_facts(&facts, diagnosis, example->subject);

	struct match match = rule->test(&facts);
	struct words words = {
		.finding = finding,
		.arena = &dossier->words,
		.tracker = diagnosis->tracker,
		.age = match.belief ? match.age : standing->seen_at - standing->since,
		.certain = finding->certain,
		.elsewhere = diagnosis->elsewhere,
	};
	const struct tracked *blamed =
		rule->blame == BLAME_PEER && facts.peer.entry ? facts.peer.entry : facts.self.entry;

	arena_free(&dossier->words);
	finding->evidence_count = 0;
	finding->command = "";
	finding->may_resume = false;
	finding->explains_stalls = rule->explains_stalls;
	finding->process = name_of(&words, blamed);
	finding->subject = name_subject(&words, &facts, rule);
	/* Its other end has closed since the rule matched, and the words may need it. */
	if (rule->needs_peer && !facts.peer.entry) {
		finding->phrase = rule->onset;
		SUMMARY(&words, "%s: %s.", finding->subject, rule->onset);
	} else {
		rule->word(&words, &facts);
	}
	standing->certain = finding->certain = words.certain;
	finding->by_example =
		finding->count > 1 &&
		(dossier->mixed || (!example->crowd && facts.self.sock->state != STATE_LISTEN));
	if (finding->by_example)
		say_how_many(&words, dossier, diagnosis);
	if (rule->stage == STAGE_READER && (rule->blame == BLAME_SELF || facts.peer.entry))
		say_downstream(&words, diagnosis, blamed, standing->since);
	say_netns(&words, &facts);
	if (!strncmp(buf_cstr(&words.summary), "the owner of ", 13))
		words.summary.data[0] = 'T';
	finding->summary = keep_sentences(&words, &words.summary);
	finding->next = keep_sentences(&words, &words.next);
}
