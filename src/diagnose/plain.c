/* What a socket is doing when nothing is wrong with it, and what sets its pace. */
#include "diagnosis.h"

#include "words.h"

#define LIMITING_SHARE 0.3
#define BUSY_SHARE 0.9
/* Traffic is an exchange if neither direction has this many times the segments of the other. */
#define EXCHANGE_FACTOR 4

/* A delayed ACK also keeps a sender busy, but with nothing left to send. */
static enum stage sending_limit(const struct side *sender, const struct side *receiver)
{
	if (side_time_share(sender, SUM_RWND_LIMITED) >= LIMITING_SHARE) {
		if (!receiver->entry)
			return STAGE_WINDOW;
		return reader_lags(sender, receiver) ? STAGE_READER : STAGE_RECEIVE_BUFFER;
	}
	if (side_is_at_pacing_limit(sender))
		return STAGE_WRITER;
	if (side_time_share(sender, SUM_SNDBUF_LIMITED) >= LIMITING_SHARE)
		return STAGE_SEND_BUFFER;
	return side_time_share(sender, SUM_BUSY) >= BUSY_SHARE && sender->tcp.notsent_bytes
		       ? STAGE_NETWORK
		       : STAGE_WRITER;
}

static const struct rule *rule_in_force(const struct side *side)
{
	return side->watch ? side->watch->standing.rule : NULL;
}

static bool is_inbound(const struct facts *facts)
{
	const struct side *self = &facts->self;
	double in = side_sum(self, SUM_RECEIVED), out = side_sum(self, SUM_ACKED);

	if (in > 0 || out > 0)
		return in > out;
	if (self->sock->send_q || self->sock->recv_q)
		return self->sock->state == STATE_LISTEN || self->sock->recv_q > self->sock->send_q;
	return self->tcp.bytes_received > self->tcp.bytes_acked;
}

struct bottleneck diagnosis_bottleneck(const struct diagnosis *diagnosis,
				       const struct tracked *entry)
{
	struct facts facts;

	diagnosis_facts(&facts, diagnosis, entry);

	const struct rule *own = rule_in_force(&facts.self), *peers = rule_in_force(&facts.peer);
	bool inbound = own ? own->inbound : peers ? !peers->inbound : is_inbound(&facts);
	const struct side *sender = inbound ? &facts.peer : &facts.self;
	const struct side *receiver = inbound ? &facts.self : &facts.peer;
	struct bottleneck found = { sender->entry, receiver->entry, STAGE_NONE };

	if (own || peers)
		found.stage = (own ? own : peers)->stage;
	else if (entry->listener && diagnosis_finding_of(diagnosis, entry) &&
		 diagnosis_finding_of(diagnosis, entry) ==
			 diagnosis_finding_of(diagnosis, entry->listener))
		found.stage = STAGE_READER;
	else if (sender->entry && side_sum(sender, SUM_ACKED) > 0)
		found.stage = sending_limit(sender, receiver);
	return found;
}

static void put_limit(struct buf *out, const struct side *sender, const struct side *receiver,
		      bool own)
{
	static const char *const limits[] = {
		[STAGE_SEND_BUFFER] = "the send buffer",
		[STAGE_NETWORK] = "the network",
		[STAGE_WINDOW] = "the peer's window",
		[STAGE_RECEIVE_BUFFER] = "the receive buffer",
		[STAGE_READER] = "the reader",
	};
	enum stage stage = sending_limit(sender, receiver);

	if (stage != STAGE_WRITER)
		buf_printf(out, ", limited by %s", limits[stage]);
	else if (side_is_at_pacing_limit(sender))
		buf_printf(out, ", at %s pacing limit", own ? "its" : "the sender's");
	else
		buf_printf(out, ", limited by the %sapplication", own ? "" : "sending ");
}

static void put_traffic(struct buf *out, struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self, *peer = &facts->peer;
	double segs_in = side_rate(self, SUM_SEGS_IN), segs_out = side_rate(self, SUM_SEGS_OUT);
	const char *sent = as_rate(words, side_rate(self, SUM_ACKED));
	const char *received = as_rate(words, side_rate(self, SUM_RECEIVED));

	if (MIN(segs_in, segs_out) * EXCHANGE_FACTOR > MAX(segs_in, segs_out)) {
		if (self->tcp.notsent_bytes < self->tcp.snd_mss)
			buf_printf(out, "%s exchanges/s, ",
				   as_number(words, MIN(segs_in, segs_out)));
		buf_printf(out, "sending %s, receiving %s", sent, received);
	} else if (side_sum(self, SUM_ACKED) >= side_sum(self, SUM_RECEIVED)) {
		buf_printf(out, "sending %s", sent);
		put_limit(out, self, peer, true);
	} else {
		buf_printf(out, "receiving %s", received);
		if (peer->entry && side_sum(peer, SUM_ACKED) > 0)
			put_limit(out, peer, self, false);
	}
}

/* A one-way log shipper looks just like a request that waits, so this is never an alarm. */
static void put_silence(struct buf *out, struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	const char *span = as_span(words, side_silence(self));

	if (self->sock->send_q)
		buf_printf(out, "%s not yet delivered", as_bytes(words, self->sock->send_q));
	else if (self->sock->recv_q > 1)
		buf_printf(out, "%s unread, idle for %s", as_bytes(words, self->sock->recv_q),
			   span);
	else if (!awaits_answer(facts))
		buf_printf(out, "idle for %s%s", span,
			   last_speaker(facts) == SPEAKER_UNKNOWN
				   ? "; cannot tell if an answer is due"
				   : "");
	else if (entry_is_accepted(self->entry))
		buf_printf(out, "request read %s ago, not answered yet", span);
	else
		buf_printf(out, "request delivered %s ago, nothing back yet", span);
}

static const char *tcp_state_phrase(const struct side *self)
{
	switch (self->sock->state) {
	case STATE_SYN_SENT:
		return "connecting";
	case STATE_SYN_RECV:
		return "in the handshake";
	case STATE_TIME_WAIT:
		return "closed, in TIME-WAIT";
	case STATE_CLOSE:
		return "not connected";
	case STATE_FIN_WAIT_2:
		return self->sock->inode ? NULL : "closed, waiting for the peer to close too";
	default:
		return entry_is_queued(self->entry) ? "waiting to be accepted" : NULL;
	}
}

static void put_tcp(struct buf *out, struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (tcp_state_phrase(self)) {
		buf_puts(out, tcp_state_phrase(self));
		return;
	}
	if (self->sock->state == STATE_CLOSE_WAIT)
		buf_puts(out, "the peer has closed; ");
	if (!self->tcp_len)
		buf_puts(out, self->sock->send_q || self->sock->recv_q ? "data is queued"
								       : "nothing queued");
	else if (side_moves_data(self))
		put_traffic(out, words, facts);
	else
		put_silence(out, words, facts);
}

void diagnosis_put_plain(struct buf *out, const struct diagnosis *diagnosis,
			 const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	struct arena arena = { 0 };
	struct words words = { .arena = &arena };
	struct facts facts;

	diagnosis_facts(&facts, diagnosis, entry);
	if (entry->sighting == SIGHTING_CLOSED)
		buf_puts(out, "closed");
	else if (sock->state == STATE_LISTEN && sock->recv_q)
		buf_printf(out, "listening, %u waiting", sock->recv_q);
	else if (sock->state == STATE_LISTEN)
		buf_puts(out, "listening");
	else if (sock->table == TABLE_TCP)
		put_tcp(out, &words, &facts);
	else if (sock->recv_q)
		buf_printf(out, "%s unread", as_bytes(&words, sock->recv_q));
	else
		buf_puts(out, sock->send_q ? "sent data is still queued" : "nothing queued");
	arena_free(&arena);
}
