/* Unix and UDP sockets, which have queues but neither byte counters nor times. */
#include "words.h"

/* A busy queue can have the same length in two or three samples by chance. */
#define STILL_SIGHTINGS 4
/* A slow reader drains a queue over several samples; under a fast one it rises as often as not. */
#define DRAIN_SIGHTINGS 8
#define DRAINING_SHARE 0.6
#define FILLING_SHARE 0.2

#define DROPS_MIN 3
/* With the queue never seen full, a few drops may be bad checksums or a socket filter. */
#define UNEXPLAINED_DROPS_MIN 10

static bool unix_is_still(const struct facts *facts)
{
	const struct side *self = &facts->self, *peer = &facts->peer;

	if (self->unsent_for < STALL_TIME)
		return false;
	if (peer->entry)
		return peer->unread_for >= STALL_TIME;
	/* A stream whose peer has no inode waits to be accepted, which is the listener's fault. */
	return self->sock->send_q && (self->sock->dport || self->sock->proto == PROTO_UNIX_DGRAM);
}

static bool unix_is_full(const struct side *self)
{
	return self->mem.sndbuf && self->sock->send_q >= self->mem.sndbuf;
}

/* Datagram senders also block on the receiver's count of messages, which no dump shows. */
bool unix_may_be_blocked(const struct facts *facts)
{
	const struct side *self = &facts->self;

	return unix_is_still(facts) && !unix_is_full(self) &&
	       (self->sock->proto == PROTO_UNIX_DGRAM || self->sock->send_q > self->mem.sndbuf / 4);
}

static struct match test_unix_reader_stopped(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!unix_is_still(facts) || !(unix_is_full(self) || facts->blocked_sending))
		return NO_MATCH;
	return match_seen(self->recent.sightings >= STILL_SIGHTINGS ||
				  self->unsent_for >= TALLY_SPAN,
			  MIN(self->unsent_for,
			      facts->peer.entry ? facts->peer.unread_for : self->unsent_for));
}

static const char *unix_reader(struct words *words, const struct facts *facts)
{
	const struct tracked *peer = facts->peer.entry;

	if (peer)
		return who(words, peer);
	return text(words, "The reader of %s", endpoint_of(words, facts->self.entry, END_PEER));
}

static void advise_on_unix_reader(struct words *words, const struct facts *facts)
{
	const struct tracked *peer = facts->peer.entry;

	cite_field(words, F_send_q, facts->self.entry);
	cite_field(words, F_sndbuf, facts->self.entry);
	if (facts->self.sock->proto == PROTO_UNIX_DGRAM)
		cite_sysctl(words, facts->self.entry, "net.unix.max_dgram_qlen");
	else if (peer)
		cite_field(words, F_recv_q, peer);
	if (peer) {
		say_doing(words, peer);
		NEXT(words, "See what %s does instead of reading.", brief(words, peer));
		suggest_watching(words, peer, NULL);
	} else {
		NEXT(words, "The reader is in another network namespace, or the sender names it in "
			    "each call. See where the sender writes.");
		suggest_watching(words, facts->self.entry, "%network");
	}
}

static void word_unix_reader_stopped(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry, *peer = facts->peer.entry;
	const char *call = entry_blocked_sending(self);
	bool named = peer && sock_unix_name(&peer->row.sock).len;

	PHRASE(words, "%s is not reading", peer ? brief(words, peer) : "peer");
	SUMMARY(words, "%s has %snot read %s for at least %s, so %s %s%s.",
		unix_reader(words, facts), probably(words),
		named ? endpoint_of(words, peer, END_LOCAL) : "its unix socket",
		as_span(words, words->age), who(words, self),
		call ? "is blocked in " : "cannot send", call ? call : "");
	cite_text(words, "blocked_in", call);
	advise_on_unix_reader(words, facts);
}

const struct rule rule_unix_reader_stopped = {
	.verdict = VERDICT_READER_STOPPED,
	.blame = BLAME_PEER,
	.stage = STAGE_READER,
	.onset = "stalled: the reader stopped",
	.test = test_unix_reader_stopped,
	.word = word_unix_reader_stopped,
};

static struct match test_unix_reader_slow(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!side_is_measured(self) || self->recent.sightings < DRAIN_SIGHTINGS ||
	    side_sign_share(self, SIGN_UNWRITABLE) < 1 ||
	    side_sign_share(self, SIGN_DRAINING) < DRAINING_SHARE ||
	    side_sign_share(self, SIGN_FILLING) > FILLING_SHARE)
		return NO_MATCH;
	return match_recent(false, self);
}

static void word_unix_reader_slow(struct words *words, const struct facts *facts)
{
	PHRASE(words, "%s reads slowly", brief_peer(words, facts));
	SUMMARY(words,
		"%s probably reads too slowly for %s, whose send buffer takes several samples to "
		"drain.",
		unix_reader(words, facts), who(words, facts->self.entry));
	advise_on_unix_reader(words, facts);
}

const struct rule rule_unix_reader_slow = {
	.verdict = VERDICT_READER_SLOW,
	.blame = BLAME_PEER,
	.stage = STAGE_READER,
	.onset = "slowed: the reader does not keep up",
	.test = test_unix_reader_slow,
	.word = word_unix_reader_slow,
};

static struct match test_udp_drops(const struct facts *facts)
{
	const struct side *self = &facts->self;
	bool seen_full = self->recent.signs[SIGN_BACKLOG];

	if (side_sum(self, SUM_DROPS) < (seen_full ? DROPS_MIN : UNEXPLAINED_DROPS_MIN) ||
	    side_sum(self, SUM_SPAN) < STALL_TIME)
		return NO_MATCH;
	return match_recent(seen_full, self);
}

static void word_udp_drops(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	const char *rate = as_number(words, side_rate(self, SUM_DROPS));
	bool steady = side_sign_share(self, SIGN_BACKLOG) > 0.5;

	PHRASE(words, "dropping %s/s: %s", rate, steady ? "reads too slowly" : "bursts?");
	SUMMARY(words, "%s loses %s datagrams a second on %s. ", who(words, self->entry), rate,
		endpoint_of(words, self->entry, END_LOCAL));
	cite(words, "drop_rate", TYPE_EVENT_RATE, side_rate(self, SUM_DROPS));
	cite_field(words, F_recv_fill, self->entry);
	cite_field(words, F_rcvbuf, self->entry);
	cite_sysctl(words, self->entry, "net.core.rmem_max");
	if (steady) {
		SUMMARY(words, "Its receive buffer stays full: it reads more slowly than they "
			       "arrive.");
		say_doing(words, self->entry);
		NEXT(words,
		     "See what %s does between reads; a bigger buffer only helps with bursts.",
		     brief(words, self->entry));
		suggest_watching(words, self->entry, NULL);
	} else {
		SUMMARY(words, "Its buffer is seldom full, so they probably come in bursts; bad "
			       "checksums and a socket filter count as drops too.");
		NEXT(words, "If UdpRcvbufErrors rises, raise SO_RCVBUF, which net.core.rmem_max "
			    "caps.");
		suggest_in_netns(words, self->entry, "nstat -asz 'Udp*Errors'");
	}
}

const struct rule rule_udp_drops = {
	.verdict = VERDICT_UDP_DROPS,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "drops datagrams",
	.test = test_udp_drops,
	.word = word_udp_drops,
};

/* A socket that has ever received keeps some memory reserved, which is the only trace of it. */
static struct match test_dns_unanswered(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (self->sock->dport != DNS_PORT || self->sock->recv_q || !self->mem.rcvbuf ||
	    self->mem.fwd_alloc || self->watched_for < STALL_TIME)
		return NO_MATCH;
	return match_seen(false, self->watched_for);
}

static void word_dns_unanswered(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	PHRASE(words, "probably waiting for DNS");
	SUMMARY(words,
		"%s is probably waiting for a DNS answer from %s: its socket has been open for at "
		"least %s and shows no sign of having received anything.",
		who(words, self), address_of(words, self, END_PEER), as_span(words, words->age));
	cite_field(words, F_recv_q, self);
	cite_field(words, F_fwd_alloc, self);
	NEXT(words, "Ask that server yourself.");
	suggest_in_netns(
		words, self,
		text(words, "dig +time=2 +tries=1 @%s . NS", address_of(words, self, END_PEER)));
}

const struct rule rule_dns_unanswered = {
	.verdict = VERDICT_DNS_UNANSWERED,
	.blame = BLAME_PEER,
	.stage = STAGE_NETWORK,
	.onset = "no DNS answer yet",
	.test = test_dns_unanswered,
	.word = word_dns_unanswered,
};
