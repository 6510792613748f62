/* A server does not accept its connections in time. */
#include "words.h"

#define ACCEPT_WAIT MSEC(1000)
/* Where waiting connections have no age, a queue must be seen this often without shrinking. */
#define QUEUE_SIGHTINGS 4
/* Of the limit. The very last descriptors may be files, or sockets that were filtered out. */
#define LAST_DESCRIPTORS 0.95

static int64_t longest_wait(const struct side *self)
{
	return MSEC(self->watch->longest_ms);
}

/* The queue holds one more than the backlog. /proc does not give the backlog. */
static bool queue_is_full(const struct side *self)
{
	return self->sock->origin != ORIGIN_PROC && self->sock->recv_q > self->sock->send_q;
}

static struct match match_wait(const struct side *self, bool certain)
{
	return longest_wait(self) >= ACCEPT_WAIT ? match_since(true, longest_wait(self))
						 : match_seen(certain, self->unread_for);
}

/* A busy server with a short backlog is full for an instant now and then, and loses nothing. */
static struct match test_accept_queue_full(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!queue_is_full(self))
		return NO_MATCH;
	if (longest_wait(self) >= ACCEPT_WAIT || side_sum(self, SUM_DROPS) > 0 ||
	    (!self->tcp_len && self->unread_for >= STALL_TIME))
		return match_wait(self, true);
	return NO_MATCH;
}

static void cite_queue(struct words *words, const struct side *self)
{
	cite_field(words, F_accept_q, self->entry);
	cite_field(words, F_backlog, self->entry);
	if (longest_wait(self))
		cite(words, "longest_wait", TYPE_USEC, (double)longest_wait(self));
	if (side_sum(self, SUM_DROPS) > 0)
		cite(words, "drop_rate", TYPE_EVENT_RATE, side_rate(self, SUM_DROPS));
}

/*
 * The kernel gives out the lowest free descriptor, so a high one means that all below were taken.
 */
static bool say_out_of_descriptors(struct words *words, const struct tracked *listener)
{
	unsigned long limit = entry_fd_limit(listener), used = 0;

	if (!limit || entry_is_stopped(listener))
		return false;

	uint32_t pid = entry_holder(listener)->pid;

	TRACKER_FOR_EACH(entry, words->tracker)
		if (entry->past.owner.pid == pid && entry->sighting != SIGHTING_CLOSED)
			used = MAX(used, (unsigned long)entry->past.owner.fd + 1);
	if ((double)used < LAST_DESCRIPTORS * (double)limit)
		return false;
	SUMMARY(words,
		" It has probably run out of descriptors: it holds number %lu, and its limit is "
		"%lu.",
		used - 1, limit);
	PHRASE(words, "probably out of descriptors, %u waiting", listener->row.sock.recv_q);
	cite(words, "fd_limit", TYPE_NUMBER, (double)limit);
	NEXT(words,
	     "Raise the limit of %s (LimitNOFILE, or prlimit while it runs), or find what leaks. "
	     "The command counts its descriptors.",
	     name_of(words, listener));
	words->finding->command = text(words, "ls /proc/%u/fd | wc -l", pid);
	return true;
}

/* True if it has also said why, and what to do. */
static bool say_not_accepting(struct words *words, const struct side *self)
{
	uint32_t waiting = self->sock->recv_q;

	SUMMARY(words, "%s is %snot accepting", who(words, self->entry), probably(words));
	if (entry_holder(self->entry))
		SUMMARY(words, " on %s", endpoint_of(words, self->entry, END_LOCAL));
	SUMMARY(words, "%s: %u connection%s",
		entry_is_stopped(self->entry) ? "" : ", or too slowly", waiting,
		waiting == 1 ? " waits" : "s wait");
	if (longest_wait(self))
		SUMMARY(words, ", the oldest for %s", as_span(words, longest_wait(self)));
	SUMMARY(words, ".");
	cite_queue(words, self);
	return say_out_of_descriptors(words, self->entry);
}

static void advise_on_server(struct words *words, const struct side *self, bool explained)
{
	say_doing(words, self->entry);
	if (explained)
		return;
	NEXT(words,
	     "See what %s does instead of accepting: it may be stuck in one request, or out of "
	     "workers or descriptors.",
	     brief(words, self->entry));
	suggest_watching(words, self->entry, NULL);
}

static void word_accept_queue_full(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	PHRASE(words, "accept queue full, %u waiting", self->sock->recv_q);

	bool explained = say_not_accepting(words, self);

	SUMMARY(words, " The queue is full (backlog %u), so new clients %s.", self->sock->send_q,
		self->sock->table == TABLE_UNIX ? "block or fail in connect"
						: "get no answer to their SYN");
	cite_sysctl(words, self->entry, "net.core.somaxconn");
	advise_on_server(words, self, explained);
}

const struct rule rule_accept_queue_full = {
	.verdict = VERDICT_ACCEPT_QUEUE_FULL,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "not accepting: queue full",
	.test = test_accept_queue_full,
	.word = word_accept_queue_full,
};

static struct match test_accept_stalled(const struct facts *facts)
{
	const struct side *self = &facts->self;
	/* Not the recent sightings, which are too few at an interval of a second or more. */
	double sightings = 1 + ratio((double)self->unread_for, (double)self->entry->past.elapsed);
	bool stands_still = !longest_wait(self) && self->unread_for >= TALLY_SPAN &&
			    (int)(sightings + 0.5) >= QUEUE_SIGHTINGS;

	/* A full queue that fails its own rule would pass this one a moment later. */
	if (!self->sock->recv_q || queue_is_full(self) ||
	    (longest_wait(self) < ACCEPT_WAIT && !stands_still))
		return NO_MATCH;
	return match_wait(self, false);
}

static void word_accept_stalled(struct words *words, const struct facts *facts)
{
	words->certain |= entry_is_stopped(facts->self.entry);
	PHRASE(words, "not accepting, %u waiting", facts->self.sock->recv_q);

	bool explained = say_not_accepting(words, &facts->self);

	if (!explained)
		SUMMARY(words, " To %s connected.",
			facts->self.sock->recv_q == 1 ? "its client it looks"
						      : "the clients they look");
	advise_on_server(words, &facts->self, explained);
}

const struct rule rule_accept_stalled = {
	.verdict = VERDICT_ACCEPT_STALLED,
	.blame = BLAME_SELF,
	.stage = STAGE_READER,
	.inbound = true,
	.onset = "not accepting",
	.test = test_accept_stalled,
	.word = word_accept_stalled,
};

/* A listener's drops also count other things, so the namespace must have counted overflows. */
static struct match test_accept_bursts(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (side_sum(self, SUM_DROPS) <= 0 || facts->overflow_rate <= 0)
		return NO_MATCH;
	return match_recent(false, self);
}

static void word_accept_bursts(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	PHRASE(words, "accept queue overflows in bursts");
	SUMMARY(words,
		"The accept queue of %s on %s probably overflows between samples (backlog %u). "
		"Each client that it turns away waits a second or more to try again.",
		who(words, self->entry), endpoint_of(words, self->entry, END_LOCAL),
		self->sock->send_q);
	cite_queue(words, self);
	if (cite_sysctl(words, self->entry, "net.core.somaxconn") == self->sock->send_q)
		NEXT(words, "net.core.somaxconn caps the backlog: raise it, then restart %s.",
		     brief(words, self->entry));
	else
		NEXT(words, "Raise the backlog that %s passes to listen, or accept sooner.",
		     brief(words, self->entry));
}

const struct rule rule_accept_bursts = {
	.verdict = VERDICT_ACCEPT_QUEUE_FULL,
	.blame = BLAME_SELF,
	.stage = STAGE_RECEIVE_BUFFER,
	.inbound = true,
	.onset = "accept queue overflows",
	.test = test_accept_bursts,
	.word = word_accept_bursts,
};
