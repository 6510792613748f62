/* The words of a finding: those of its rule for one example, and what a crowd adds to them. */
#include "diagnosis.h"

#include "words.h"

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
	if (finding->count > 1 &&
	    (dossier->mixed || (!example->crowd && facts.self.sock->state != STATE_LISTEN)))
		say_how_many(&words, dossier, diagnosis);
	say_netns(&words, &facts);
	if (!strncmp(buf_cstr(&words.summary), "the owner of ", 13))
		words.summary.data[0] = 'T';
	finding->summary = keep_sentences(&words, &words.summary);
	finding->next = keep_sentences(&words, &words.next);
}
