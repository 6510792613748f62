/*
 * The receiver holds the sender back: it has stopped reading, reads slowly, or offers too little.
 */
#include "words.h"

/*
 * A reader is called slow only while it is seen to read; else it may be about to count as stopped.
 */
#define READING_PAUSE MSEC(400)
/* Longer than a stray line ending. */
#define REQUEST_MIN 3
#define MOSTLY 0.7
/* The flow moves this much of the window in each round trip when the window is its limit. */
#define WINDOW_USED 0.5
/* Autotuning keeps a receiver's window at twice what arrives in a round trip. */
#define OWN_WINDOW_USED 0.7
/* Autotuning needs this many round trips to open the window of a new transfer. */
#define TUNING_ROUND_TRIPS 20

/* Not the persist timer, which a healthy paced or corked sender has too. */
static bool window_is_closed(const struct side *self)
{
	const struct tcp_stats *tcp = &self->tcp;

	if (!self->sock->send_q || self->unsent_for < STALL_TIME ||
	    self->sock->state == STATE_SYN_SENT)
		return false;
	if (!SIDE_HAS(self, snd_wnd))
		return self->timer == TIMER_PERSIST;
	/* A receiver that is out of memory drops what is in flight, and takes its window back. */
	if (tcp->unacked)
		return !tcp->snd_wnd &&
		       MSEC(tcp->last_ack_recv) <= MSEC(tcp->last_data_sent) + STALL_TIME;
	return tcp->snd_wnd < MIN(tcp->snd_mss, self->sock->send_q);
}

static struct match match_closed_window(const struct side *self)
{
	bool certain = SIDE_HAS(self, snd_wnd);

	if (self->tcp_len && !self->tcp.unacked && self->unsent_for == self->watched_for)
		return match_since(certain, MSEC(self->tcp.last_data_sent));
	return match_seen(certain, self->unsent_for);
}

static void say_sender_waits(struct words *words, const struct facts *facts)
{
	const char *call = entry_blocked_sending(facts->self.entry);

	if (call)
		SUMMARY(words, "%s is blocked in %s", who(words, facts->self.entry), call);
	else
		SUMMARY(words, "%s cannot send", who(words, facts->self.entry));
	SUMMARY(words, " with %s waiting.", as_bytes(words, facts->self.sock->send_q));
}

static void advise_on_reader(struct words *words, const struct tracked *reader, const char *doing)
{
	say_doing(words, reader);
	NEXT(words, "See what %s does %s; a bigger buffer would only put the problem off.",
	     brief(words, reader), doing);
	suggest_watching(words, reader, NULL);
}

static struct match test_reader_stopped(const struct facts *facts)
{
	const struct side *peer = &facts->peer;

	if (!window_is_closed(&facts->self) || !is_local_reader(peer) ||
	    peer->unread_for < STALL_TIME)
		return NO_MATCH;

	struct match match = match_closed_window(&facts->self);

	if (peer->watch && peer->watch->was_read)
		match.age = peer->unread_for;
	return match;
}

static void word_reader_stopped(struct words *words, const struct facts *facts)
{
	PHRASE(words, "%s is not reading (zero window)", brief_peer(words, facts));
	SUMMARY(words, "%s %sstopped reading %s ago, so ", who_peer(words, facts), probably(words),
		as_span(words, words->age));
	say_sender_waits(words, facts);
	SUMMARY(words, " The receive buffer is full with %s unread; the network is not the cause.",
		as_bytes(words, facts->peer.sock->recv_q));
	cite_field(words, F_recv_q, facts->peer.entry);
	cite_field(words, F_send_q, facts->self.entry);
	cite_field(words, F_snd_wnd, facts->self.entry);
	advise_on_reader(words, facts->peer.entry, "instead of reading");
	note_may_resume(words, facts, false);
}

const struct rule rule_reader_stopped = {
	.verdict = VERDICT_READER_STOPPED,
	.blame = BLAME_PEER,
	.stage = STAGE_READER,
	.onset = "stalled: zero window",
	.needs_peer = true,
	.test = test_reader_stopped,
	.word = word_reader_stopped,
};

static struct match test_own_reader_stopped(const struct facts *facts)
{
	const struct side *self = &facts->self;
	bool certain = SIDE_HAS(self, rcv_wnd);

	if (!receives_from_elsewhere(facts) || self->unread_for < STALL_TIME || !self->mem.rcvbuf ||
	    self->mem.rmem < self->mem.rcvbuf / 2 || MSEC(self->tcp.last_data_recv) < STALL_TIME)
		return NO_MATCH;
	/* Recv-Q leaves out the overhead, so it is the memory that reaches the limit. */
	if (certain ? self->tcp.rcv_wnd >= self->tcp.rcv_mss
		    : self->mem.rmem < self->mem.rcvbuf / 4 * 3)
		return NO_MATCH;
	return match_since(certain, self->watch->was_read ? self->unread_for
							  : MSEC(self->tcp.last_data_recv));
}

static void word_own_reader_stopped(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	PHRASE(words, "%s is not reading (zero window)", brief(words, self));
	SUMMARY(words,
		"%s %sstopped reading %s ago. Its receive buffer is full with %s unread, so %s "
		"cannot send.",
		who(words, self), probably(words), as_span(words, words->age),
		as_bytes(words, self->row.sock.recv_q), who_peer(words, facts));
	cite_field(words, F_recv_q, self);
	cite_field(words, F_recv_fill, self);
	cite_field(words, F_rcv_wnd, self);
	advise_on_reader(words, self, "instead of reading");
	note_may_resume(words, facts, true);
}

const struct rule rule_own_reader_stopped = {
	.verdict = VERDICT_READER_STOPPED,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "stalled: zero window",
	.test = test_own_reader_stopped,
	.word = word_own_reader_stopped,
};

/* Servers only: clients leave session tickets and goodbyes unread on idle connections. */
static struct match test_request_unread(const struct facts *facts)
{
	const struct side *self = &facts->self;
	const struct tcp_stats *tcp = &self->tcp;
	int64_t wait = self->watch->was_read ? self->unread_for
					     : MAX(self->unread_for, MSEC(tcp->last_data_recv));
	/* A collector that never answers may read in batches. */
	bool answers = tcp->data_segs_out || tcp->bytes_received == self->sock->recv_q;

	if (self->sock->state != STATE_ESTABLISHED || !self->sock->inode ||
	    !entry_is_accepted(self->entry) || self->sock->recv_q < REQUEST_MIN || !answers ||
	    self->unread_for < STALL_TIME || wait < REQUEST_WAIT)
		return NO_MATCH;
	/*
	 * A server that is sending has a reason not to read, and a blocked client has its own rule.
	 */
	if (self->sock->send_q || MSEC(tcp->last_data_sent) + STALL_TIME < wait ||
	    (facts->peer.entry && facts->peer.tcp.notsent_bytes))
		return NO_MATCH;
	return match_since(false, wait);
}

static void word_request_unread(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	words->certain |= entry_is_stopped(self);
	PHRASE(words, "%s leaves a request unread", brief(words, self));
	SUMMARY(words,
		"%s has %sstopped serving %s: a request of %s has lain unread for %s, and "
		"nothing was sent meanwhile.",
		who(words, self), probably(words), who_peer(words, facts),
		as_bytes(words, self->row.sock.recv_q), as_span(words, words->age));
	cite_field(words, F_recv_q, self);
	cite_field(words, F_last_data_recv, self);
	cite_field(words, F_last_data_sent, self);
	say_doing(words, self);
	NEXT(words,
	     "See what %s does instead: it may be stuck in another request, or out of workers.",
	     brief(words, self));
	suggest_watching(words, self, NULL);
}

const struct rule rule_request_unread = {
	.verdict = VERDICT_READER_STOPPED,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "stalled: a request lies unread",
	.test = test_request_unread,
	.word = word_request_unread,
};

static struct match test_zero_window(const struct facts *facts)
{
	const struct side *peer = &facts->peer;

	/* Unread data at a local peer is for the rules about readers and listeners. */
	if (!window_is_closed(&facts->self) || (peer->entry && peer->sock->recv_q))
		return NO_MATCH;
	return match_closed_window(&facts->self);
}

static void word_zero_window(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;

	PHRASE(words, "peer is not reading (zero window)");
	SUMMARY(words, "%s has %soffered a zero window for %s, so ", who_peer(words, facts),
		probably(words), as_span(words, words->age));
	say_sender_waits(words, facts);
	SUMMARY(words, " The application there has stopped reading or reads very slowly, or its "
		       "host is out of TCP memory.");
	cite_field(words, F_snd_wnd, self);
	cite_field(words, F_send_q, self);
	cite_field(words, F_last_data_sent, self);
	NEXT(words, "The cause is at the other end: look for a full Recv-Q there.");
	suggest_asking_peer(words, self);
	note_may_resume(words, facts, false);
}

const struct rule rule_zero_window = {
	.verdict = VERDICT_ZERO_WINDOW,
	.blame = BLAME_PEER,
	.stage = STAGE_WINDOW,
	.onset = "stalled: zero window",
	.test = test_zero_window,
	.word = word_zero_window,
};

static bool reads_slowly(const struct side *reader)
{
	double rate = side_rate(reader, SUM_READ);

	return side_is_measured(reader) && rate > 0 && rate < FAST_RATE &&
	       reader->unread_for < READING_PAUSE;
}

static struct match test_reader_slow(const struct facts *facts)
{
	const struct side *self = &facts->self, *peer = &facts->peer;

	if (!is_local_reader(peer) || !side_is_measured(self) || !reads_slowly(peer) ||
	    !reader_lags(self, peer))
		return NO_MATCH;

	/* BBR paces itself to the reader, and then seldom counts the window as its limit. */
	bool sender_waits = side_is_window_limited(self) ||
			    (side_time_share(self, SUM_BUSY) >= MOSTLY && self->tcp.notsent_bytes);

	/* One full queue is no sign: a healthy bulk transfer has them all the time. */
	if (sender_waits && side_sign_share(peer, SIGN_BACKLOG) >= MOSTLY)
		return match_recent(true, self);
	if (side_time_share(self, SUM_RWND_LIMITED) >= MOSTLY &&
	    side_sign_share(peer, SIGN_UNREAD) >= MOSTLY)
		return match_recent(true, self);
	return NO_MATCH;
}

static void cite_window_share(struct words *words, const struct side *sender)
{
	cite(words, "rwnd_limited_pct", TYPE_PERCENT,
	     100 * side_time_share(sender, SUM_RWND_LIMITED));
}

static void say_reads_slowly(struct words *words, const struct side *reader, const char *sender)
{
	double rate = side_rate(reader, SUM_READ);

	PHRASE(words, "%s reads slowly (%s)", brief(words, reader->entry), as_rate(words, rate));
	SUMMARY(words, "%s reads only %s, which holds %s back. Data waits about %s in its buffer.",
		who(words, reader->entry), as_rate(words, rate), sender,
		as_usec(words, ratio(side_mean(reader, SUM_RECV_Q) * USEC_PER_SEC, rate)));
	cite(words, "read_rate", TYPE_BYTE_RATE, rate);
	cite_field(words, F_recv_q, reader->entry);
	cite_field(words, F_recv_fill, reader->entry);
}

static void word_reader_slow(struct words *words, const struct facts *facts)
{
	say_reads_slowly(words, &facts->peer, who(words, facts->self.entry));
	cite_window_share(words, &facts->self);
	advise_on_reader(words, facts->peer.entry, "between reads");
}

const struct rule rule_reader_slow = {
	.verdict = VERDICT_READER_SLOW,
	.blame = BLAME_PEER,
	.stage = STAGE_READER,
	.onset = "slowed: the reader does not keep up",
	.needs_peer = true,
	.test = test_reader_slow,
	.word = word_reader_slow,
};

static struct match test_own_reader_slow(const struct facts *facts)
{
	const struct side *self = &facts->self;

	/* With nothing arriving, it may be working through all that there is. */
	if (!receives_from_elsewhere(facts) || !reads_slowly(self) ||
	    side_sum(self, SUM_RECEIVED) <= 0 || side_sign_share(self, SIGN_BACKLOG) < MOSTLY ||
	    !reader_lags(self, self))
		return NO_MATCH;
	return match_recent(true, self);
}

static void word_own_reader_slow(struct words *words, const struct facts *facts)
{
	say_reads_slowly(words, &facts->self, who_peer(words, facts));
	advise_on_reader(words, facts->self.entry, "between reads");
}

const struct rule rule_own_reader_slow = {
	.verdict = VERDICT_READER_SLOW,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "slowed: the reader does not keep up",
	.test = test_own_reader_slow,
	.word = word_own_reader_slow,
};

static double window_ceiling(const struct side *side, uint32_t window)
{
	return ratio((double)window * USEC_PER_SEC, side_min_rtt(side));
}

/* The window, and not a pause at the receiver, explains the rate. */
static bool window_is_the_ceiling(const struct side *self)
{
	double rtt = MAX(side_mean(self, SUM_RTT), side_min_rtt(self));

	return side_min_rtt(self) >= LONG_PATH && !side_is_at_pacing_limit(self) &&
	       self->tcp.busy_time >= (uint64_t)TUNING_ROUND_TRIPS * side_min_rtt(self) &&
	       side_rate(self, SUM_ACKED) * rtt >= WINDOW_USED * self->tcp.snd_wnd * USEC_PER_SEC;
}

static struct match test_rcvbuf_small(const struct facts *facts)
{
	const struct side *self = &facts->self, *peer = &facts->peer;

	if (!is_local_reader(peer) || !side_is_measured(self) || !side_is_window_limited(self) ||
	    self->unsent_for >= READING_PAUSE || !window_is_the_ceiling(self) ||
	    reader_lags(self, peer))
		return NO_MATCH;
	return match_recent(true, self);
}

static void say_rcvbuf_small(struct words *words, const struct side *reader,
			     const struct side *timed, uint32_t window)
{
	double rate = side_rate(reader, SUM_RECEIVED), ceiling = window_ceiling(timed, window);

	PHRASE(words, "receive buffer too small (%s)", as_bytes(words, reader->mem.rcvbuf));
	SUMMARY(words,
		"%s keeps up, but its receive buffer of %s is %stoo small for the path. A window "
		"of %s every %s allows at most %s, and it gets %s.",
		who(words, reader->entry), as_bytes(words, reader->mem.rcvbuf), probably(words),
		as_bytes(words, window), as_usec(words, side_min_rtt(timed)),
		as_rate(words, ceiling), as_rate(words, rate));
	cite_field(words, F_rcvbuf, reader->entry);
	cite_field(words, F_min_rtt, timed->entry);
	cite(words, "rx_rate", TYPE_BYTE_RATE, rate);
	cite(words, "ceiling", TYPE_BYTE_RATE, ceiling);
	suggest_buffer(words, reader->entry, "net.ipv4.tcp_rmem", "SO_RCVBUF", reader->mem.rcvbuf);
}

/* The most that it offers, whatever is queued just now. */
static uint32_t full_window(const struct side *reader)
{
	return MAX(reader->tcp.rcv_wnd, reader->tcp.rcv_ssthresh);
}

static void word_rcvbuf_small(struct words *words, const struct facts *facts)
{
	cite_window_share(words, &facts->self);
	say_rcvbuf_small(words, &facts->peer, &facts->self, full_window(&facts->peer));
}

const struct rule rule_rcvbuf_small = {
	.verdict = VERDICT_RCVBUF_SMALL,
	.blame = BLAME_PEER,
	.stage = STAGE_RECEIVE_BUFFER,
	.onset = "slowed: receive buffer too small",
	.needs_peer = true,
	.test = test_rcvbuf_small,
	.word = word_rcvbuf_small,
};

static struct match test_own_rcvbuf_small(const struct facts *facts)
{
	const struct side *self = &facts->self;
	double rate = side_rate(self, SUM_RECEIVED);

	if (!receives_from_elsewhere(facts) || !side_is_measured(self) ||
	    side_min_rtt(self) < LONG_PATH || !full_window(self) || reader_lags(self, self) ||
	    rate < OWN_WINDOW_USED * window_ceiling(self, full_window(self)))
		return NO_MATCH;
	return match_recent(false, self);
}

static void word_own_rcvbuf_small(struct words *words, const struct facts *facts)
{
	say_rcvbuf_small(words, &facts->self, &facts->self, full_window(&facts->self));
}

const struct rule rule_own_rcvbuf_small = {
	.verdict = VERDICT_RCVBUF_SMALL,
	.blame = BLAME_SELF,
	.stage = STAGE_RECEIVE_BUFFER,
	.inbound = true,
	.onset = "slowed: receive buffer too small",
	.test = test_own_rcvbuf_small,
	.word = word_own_rcvbuf_small,
};

static struct match test_peer_window(const struct facts *facts)
{
	const struct side *self = &facts->self;
	double rate = side_rate(self, SUM_ACKED);

	if (facts->peer.entry || !side_is_measured(self) || !side_is_window_limited(self) ||
	    self->unsent_for >= READING_PAUSE || rate <= 0)
		return NO_MATCH;
	if (!window_is_the_ceiling(self) &&
	    (side_time_share(self, SUM_RWND_LIMITED) < MOSTLY || rate >= FAST_RATE))
		return NO_MATCH;
	return match_recent(true, self);
}

static void word_peer_window(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	const char *rate = as_rate(words, side_rate(self, SUM_ACKED));

	PHRASE(words, "held to %s by the peer's window", rate);
	SUMMARY(words, "The window that %s offers holds %s to %s. ", who_peer(words, facts),
		who(words, self->entry), rate);
	if (side_min_rtt(self) < LONG_PATH)
		SUMMARY(words, "The path is too short for a small buffer to matter much, so the "
			       "application there probably reads slowly.");
	else
		SUMMARY(words, "Either the application there reads slowly or its receive buffer is "
			       "too small; this end cannot tell which.");
	cite_window_share(words, self);
	cite(words, "tx_rate", TYPE_BYTE_RATE, side_rate(self, SUM_ACKED));
	cite_field(words, F_snd_wnd, self->entry);
	cite_field(words, F_min_rtt, self->entry);
	if (window_is_the_ceiling(self) && self->tcp.snd_wnd)
		cite(words, "ceiling", TYPE_BYTE_RATE, window_ceiling(self, self->tcp.snd_wnd));
	NEXT(words, "At the other end, a full Recv-Q means a slow reader and an empty one a small "
		    "buffer.");
	suggest_asking_peer(words, self->entry);
}

const struct rule rule_peer_window = {
	.verdict = VERDICT_PEER_WINDOW,
	.blame = BLAME_PEER,
	.stage = STAGE_WINDOW,
	.onset = "slowed: limited by the peer's window",
	.test = test_peer_window,
	.word = word_peer_window,
};
