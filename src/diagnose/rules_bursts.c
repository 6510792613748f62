/*
 * A reader that limits its rate by sleeping between bursts. In a pause it looks as if it stopped.
 */
#include "words.h"

/* Longer than a healthy transfer waits for a window update. */
#define NEXT_PAUSE MSEC(300)
/* The pauses of one reader vary with the size of its bursts. */
#define PAUSE_GROWTH 2

/* It came back from a stall, and has paused again before it caught up. */
static struct match match_bursts(const struct bursts *bursts)
{
	if (!bursts->longest || bursts->pause < NEXT_PAUSE ||
	    bursts->pause > MAX(USUAL_PAUSE_MAX, PAUSE_GROWTH * bursts->longest))
		return NO_MATCH;
	return match_seen(true, bursts->span + bursts->pause);
}

/* A steady reader that was slow and then stops leaves the same history, so it proves nothing. */
static bool has_resumed_before(const struct facts *facts, bool inbound)
{
	const struct side *self = &facts->self;

	if (inbound)
		return self->tcp.bytes_received >= 2 * (uint64_t)self->sock->recv_q;
	return self->tcp.rwnd_limited >= (uint64_t)(MSEC(self->tcp.last_data_sent) + STALL_TIME);
}

void note_may_resume(struct words *words, const struct facts *facts, bool inbound)
{
	const struct tracked *reader = inbound ? facts->self.entry : facts->peer.entry;

	words->finding->may_resume = words->age < USUAL_PAUSE_MAX &&
				     has_resumed_before(facts, inbound) &&
				     !(reader && entry_is_stopped(reader));
}

/* Returns the mean rate. */
static const char *say_bursts(struct words *words, const struct bursts *bursts,
			      const char *rate_name, const char *sender)
{
	int64_t span = bursts->span + bursts->pause, longest = MAX(bursts->longest, bursts->pause);
	double rate = ratio((double)bursts->bytes * USEC_PER_SEC, (double)span);

	SUMMARY(words,
		" in bursts with pauses of up to %s, which has held %s to %s over the last %s.",
		as_span(words, longest), sender, as_rate(words, rate), as_span(words, span));
	cite(words, rate_name, TYPE_BYTE_RATE, rate);
	cite(words, "longest_pause", TYPE_USEC, (double)longest);
	return as_rate(words, rate);
}

static void say_reads_in_bursts(struct words *words, const struct side *reader, const char *sender)
{
	SUMMARY(words, "%s reads", who(words, reader->entry));

	const char *rate = say_bursts(words, &reader->watch->reading, "read_rate", sender);

	PHRASE(words, "%s reads in bursts (%s)", brief(words, reader->entry), rate);
	cite_field(words, F_recv_q, reader->entry);
	say_doing(words, reader->entry);
	NEXT(words,
	     "A rate limit in %s looks like this. If it has none, see what it does between bursts.",
	     brief(words, reader->entry));
	suggest_watching(words, reader->entry, NULL);
}

static struct match test_reader_bursts(const struct facts *facts)
{
	if (!is_local_reader(&facts->peer) || !facts->peer.watch ||
	    !facts->self.watch->sending.pause)
		return NO_MATCH;
	return match_bursts(&facts->peer.watch->reading);
}

static void word_reader_bursts(struct words *words, const struct facts *facts)
{
	say_reads_in_bursts(words, &facts->peer, who(words, facts->self.entry));
}

const struct rule rule_reader_bursts = {
	.verdict = VERDICT_READER_SLOW,
	.blame = BLAME_PEER,
	.stage = STAGE_READER,
	.onset = "slowed: the reader reads in bursts",
	.needs_peer = true,
	.explains_stalls = true,
	.test = test_reader_bursts,
	.word = word_reader_bursts,
};

static struct match test_own_reader_bursts(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!receives_from_elsewhere(facts) || self->tcp.rcv_wnd >= self->tcp.rcv_mss)
		return NO_MATCH;
	return match_bursts(&self->watch->reading);
}

static void word_own_reader_bursts(struct words *words, const struct facts *facts)
{
	say_reads_in_bursts(words, &facts->self, who_peer(words, facts));
}

const struct rule rule_own_reader_bursts = {
	.verdict = VERDICT_READER_SLOW,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "slowed: the reader reads in bursts",
	.explains_stalls = true,
	.test = test_own_reader_bursts,
	.word = word_own_reader_bursts,
};

static struct match test_peer_bursts(const struct facts *facts)
{
	return facts->peer.entry ? NO_MATCH : match_bursts(&facts->self.watch->sending);
}

static void word_peer_bursts(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	SUMMARY(words, "%s takes data", who_peer(words, facts));

	const char *rate =
		say_bursts(words, &self->watch->sending, "tx_rate", who(words, self->entry));

	PHRASE(words, "peer reads in bursts (%s)", rate);
	SUMMARY(words, " The application there reads slowly, or limits its rate.");
	cite_field(words, F_snd_wnd, self->entry);
	cite_field(words, F_send_q, self->entry);
	NEXT(words, "The cause is at the other end.");
	suggest_asking_peer(words, self->entry);
}

const struct rule rule_peer_bursts = {
	.verdict = VERDICT_PEER_WINDOW,
	.blame = BLAME_PEER,
	.stage = STAGE_WINDOW,
	.onset = "slowed: the peer reads in bursts",
	.explains_stalls = true,
	.test = test_peer_bursts,
	.word = word_peer_bursts,
};
