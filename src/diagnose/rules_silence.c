/*
 * Packets go unanswered, or never leave. These judge state, since no counter moves between retries.
 */
#include "words.h"

#define SILENCE MSEC(1000)
/* One retry is everyday loss. */
#define RETRIES 2
/* Without tcp_info there is no time to go by; three retries take at least 1.4 s. */
#define BLIND_RETRIES 3
/* A live peer ignores a probe that comes within half a second of the last. */
#define PROBE_SILENCE MSEC(2000)
#define FIRST_SYN_TIMEOUT MSEC(1000)
#define RTO_MAX MSEC(120000)
/* Longer than nearly any round trip. */
#define ANSWER_TIME MSEC(400)
/* Every IPv4 path carries a segment of this size. */
#define SAFE_MSS 536

static struct match test_connect_unanswered(const struct facts *facts)
{
	const struct side *self = &facts->self;
	bool last_try_failed = self->tcp.rto - self->expires >= ANSWER_TIME;

	if (self->sock->state != STATE_SYN_SENT || self->retries < (last_try_failed ? 1 : RETRIES))
		return NO_MATCH;
	/*
	 * The last_* times are garbage before the handshake, and the first retries do not back off.
	 */
	if (SIDE_HAS(self, total_rto_time) && self->tcp.total_rto_time)
		return match_since(true, FIRST_SYN_TIMEOUT + MSEC(self->tcp.total_rto_time));
	return match_seen(true, MAX(self->retries * FIRST_SYN_TIMEOUT, self->watched_for));
}

static void suggest_firewall(struct words *words, const struct tracked *entry)
{
	NEXT(words, "Look for a rule that drops it (iptables-save -c, if nft shows none).");
	suggest_in_netns(words, entry, "nft list ruleset");
}

static void word_connect_unanswered(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	PHRASE(words, "no answer to %u SYNs", facts->self.retries + 1);
	SUMMARY(words, "%s has been trying to connect to %s for %s, with no answer to %u SYNs. ",
		who(words, self), endpoint_of(words, self, END_PEER), as_span(words, words->age),
		facts->self.retries + 1);
	cite_field(words, F_timer_retries, self);
	cite_sysctl(words, self, "net.ipv4.tcp_syn_retries");
	if (facts->peer.entry && facts->peer.sock->state == STATE_SYN_RECV) {
		SUMMARY(words, "The SYN arrives, so it is the reply that is dropped.");
		suggest_firewall(words, self);
	} else if (self->listener) {
		SUMMARY(words,
			"%s listens there and has room in its queue, so a firewall is probably "
			"dropping them.",
			who(words, self->listener));
		suggest_firewall(words, self->listener);
	} else {
		SUMMARY(words, "A firewall drops them, the host is down, or its accept queue is "
			       "full.");
		NEXT(words, "See whether the SYNs leave and anything comes back, then check the "
			    "listener at the other end.");
		suggest_capture(words, self);
	}
}

const struct rule rule_connect_unanswered = {
	.verdict = VERDICT_CONNECT_UNANSWERED,
	.stage = STAGE_NETWORK,
	.onset = "cannot connect: no answer",
	.test = test_connect_unanswered,
	.word = word_connect_unanswered,
};

/* A packet that this host refuses was never sent, so the probe timer runs under an open window. */
static struct match test_local_drop(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (self->timer != TIMER_PERSIST || self->tcp.backoff < RETRIES || self->tcp.unacked ||
	    self->tcp.snd_wnd < self->tcp.snd_mss || !self->sock->send_q ||
	    self->unsent_for < STALL_TIME)
		return NO_MATCH;
	return match_seen(true, self->unsent_for);
}

static void word_local_drop(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	PHRASE(words, "this host drops its packets");
	SUMMARY(words,
		"%s has %s for %s and the window is open, but this host refuses to send the "
		"packets. The usual cause is a firewall rule on output; a lost route does it too.",
		who(words, self), as_bytes(words, self->row.sock.send_q), who_peer(words, facts));
	cite_field(words, F_notsent_bytes, self);
	cite_field(words, F_unacked, self);
	cite_field(words, F_snd_wnd, self);
	cite_field(words, F_backoff, self);
	suggest_firewall(words, self);
}

const struct rule rule_local_drop = {
	.verdict = VERDICT_LOCAL_DROP,
	.blame = BLAME_SELF,
	.stage = STAGE_NETWORK,
	.onset = "stalled: this host drops its packets",
	.test = test_local_drop,
	.word = word_local_drop,
};

static void advise_on_silence(struct words *words, const struct facts *facts)
{
	cite_field(words, F_last_ack_recv, facts->self.entry);
	cite_field(words, F_timer_retries, facts->self.entry);
	cite_field(words, F_send_q, facts->self.entry);
	NEXT(words, "See whether the retries leave and anything comes back. A firewall or NAT that "
		    "forgot the connection looks the same as a dead host.");
	suggest_capture(words, facts->self.entry);
}

/* Not backoff or an old ACK alone: a live peer with a zero window has both. */
static struct match test_probes_unanswered(const struct facts *facts)
{
	const struct side *self = &facts->self;
	int64_t silence = MSEC(MIN(self->tcp.last_ack_recv, self->tcp.last_data_recv));

	if ((self->timer != TIMER_PERSIST && self->timer != TIMER_KEEPALIVE) ||
	    self->retries < RETRIES || silence < PROBE_SILENCE ||
	    (self->timer == TIMER_PERSIST && self->tcp.snd_wnd >= self->tcp.snd_mss))
		return NO_MATCH;
	return match_since(true, silence);
}

static void word_probes_unanswered(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	PHRASE(words, "peer ignores %u probes", self->retries);
	SUMMARY(words,
		"%s has heard nothing from %s for %s, and %u %s probes went unanswered. The peer "
		"or the path to it is gone.",
		who(words, self->entry), who_peer(words, facts), as_span(words, words->age),
		self->retries, self->timer == TIMER_PERSIST ? "window" : "keepalive");
	advise_on_silence(words, facts);
}

const struct rule rule_probes_unanswered = {
	.verdict = VERDICT_PEER_SILENT,
	.stage = STAGE_NETWORK,
	.onset = "stalled: the peer does not answer",
	.test = test_probes_unanswered,
	.word = word_probes_unanswered,
};

/* How long the oldest segment has gone unacknowledged, or 0 if that is no cause for concern. */
static int64_t retrying_for(const struct side *self)
{
	if (self->timer != TIMER_RETRANSMIT || self->retries < RETRIES || !self->sock->send_q ||
	    self->sock->state == STATE_SYN_SENT)
		return 0;
	if (!self->tcp_len)
		return self->retries >= BLIND_RETRIES ? MAX(self->unsent_for, SILENCE) : 0;

	/* The timeouts double, so all the earlier ones add up to nearly the current one. */
	int64_t rto = self->tcp.rto;
	int64_t time = 2 * rto - (rto >> MIN(self->tcp.backoff, 31)) - self->expires;

	if (rto >= RTO_MAX)
		time = MAX(time, MSEC(self->tcp.last_ack_recv));
	return time >= SILENCE ? time : 0;
}

static struct match test_mtu_blackhole(const struct facts *facts)
{
	const struct side *self = &facts->self;
	const struct tcp_stats *tcp = &self->tcp;
	int64_t time = retrying_for(self);

	if (!time || !SIDE_HAS(self, delivered) || tcp->snd_mss <= SAFE_MSS ||
	    self->sock->send_q < (uint64_t)tcp->notsent_bytes + tcp->snd_mss ||
	    ratio(self->sock->send_q - tcp->notsent_bytes, tcp->unacked) < tcp->snd_mss / 2.0)
		return NO_MATCH;

	bool nothing_big_arrived = tcp->bytes_acked <= tcp->snd_mss;
	bool mostly_small = ratio((double)tcp->bytes_acked, tcp->delivered) < tcp->snd_mss / 2.0;
	bool peer_is_alive = tcp->sacked || MSEC(tcp->last_ack_recv) < time / 2;

	return nothing_big_arrived || (mostly_small && peer_is_alive) ? match_since(false, time)
								      : NO_MATCH;
}

static void word_mtu_blackhole(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	uint32_t headers = end_address(self->sock, END_PEER).len == 4 ? 28 : 48;

	PHRASE(words, "big packets vanish (MTU?)");
	SUMMARY(words,
		"Full-sized packets from %s to %s have gone unacknowledged for %s, though small "
		"ones arrived. Probably the path's MTU is below %u and the ICMP that says so is "
		"filtered%s.",
		who(words, self->entry), who_peer(words, facts), as_span(words, words->age),
		self->tcp.pmtu, self->tcp.sacked ? "" : "; a peer that died early looks the same");
	cite_field(words, F_bytes_acked, self->entry);
	cite_field(words, F_send_q, self->entry);
	cite_field(words, F_sacked, self->entry);
	cite_field(words, F_pmtu, self->entry);
	cite_sysctl(words, self->entry, "net.ipv4.tcp_mtu_probing");
	NEXT(words, "If this ping fails and a plain one works, lower the MTU or set "
		    "net.ipv4.tcp_mtu_probing to 1.");
	suggest_in_netns(words, self->entry,
			 text(words, "ping -c 3 -w 5 -M do -s %u %s",
			      MAX(self->tcp.pmtu, headers) - headers,
			      address_of(words, self->entry, END_PEER)));
}

const struct rule rule_mtu_blackhole = {
	.verdict = VERDICT_MTU_BLACKHOLE,
	.stage = STAGE_NETWORK,
	.onset = "stalled: big packets vanish",
	.test = test_mtu_blackhole,
	.word = word_mtu_blackhole,
};

static struct match test_peer_silent(const struct facts *facts)
{
	const struct side *self = &facts->self;
	int64_t time = retrying_for(self);

	/* A receiver that drops data for lack of room still answers it. */
	if (!time || (SIDE_HAS(self, snd_wnd) && !self->tcp.snd_wnd &&
		      self->tcp.last_ack_recv <= self->tcp.last_data_sent))
		return NO_MATCH;
	/* An orphan that repeats its FIN keeps no process waiting and no data. */
	if (!self->sock->inode && self->sock->send_q == 1)
		return NO_MATCH;
	return self->tcp_len ? match_since(true, time) : match_seen(false, time);
}

static void word_peer_silent(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self, *peer = &facts->peer;

	PHRASE(words, "no ACK from peer, %u retries", self->retries);
	SUMMARY(words,
		"%s has had no acknowledgement from %s for %s, after %u retries; the next is in "
		"%s. ",
		who(words, self->entry), who_peer(words, facts), as_span(words, words->age),
		self->retries, as_span(words, self->expires));
	if (!peer->tcp_len && MSEC(self->tcp.last_ack_recv) + SILENCE < words->age)
		SUMMARY(words,
			"Packets from the peer have come since, so it is up, and those to it "
			"are dropped on the way.");
	else if (!peer->tcp_len)
		SUMMARY(words, "The peer is down, or the path drops packets.");
	else if (peer->tcp.bytes_received > self->tcp.bytes_acked &&
		 peer->mem.drops >= self->retries)
		SUMMARY(words, "The peer discards the retries as duplicates, so its ACKs "
			       "are being dropped.");
	else
		SUMMARY(words,
			"The peer's socket is there, so the packets are dropped on the way.");
	advise_on_silence(words, facts);
	cite_sysctl(words, self->entry, "net.ipv4.tcp_retries2");
}

const struct rule rule_peer_silent = {
	.verdict = VERDICT_PEER_SILENT,
	.stage = STAGE_NETWORK,
	.onset = "stalled: no ACK from the peer",
	.test = test_peer_silent,
	.word = word_peer_silent,
};
