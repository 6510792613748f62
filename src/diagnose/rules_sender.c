/* Data flows, but the sender's own settings or the path make it slow. */
#include "words.h"

#define BUSY_SHARE 0.5
/* The kernel's own count stays near 0 under cubic, so the buffer's state is judged as well. */
#define SNDBUF_LIMITED_SHARE 0.2
#define ALL_SENT_SHARE 0.5
/* Overhead takes up to half of a buffer, and a writer wakes only when a third is free. */
#define SNDBUF_USED 0.2

#define LOST_MIN 5
#define LOST_SHARE 0.01
/* A transfer's first overshoot, or one full queue, loses a burst and is then done. */
#define LOSING_TIME MSEC(900)
/* A full queue drops packets too. It takes the blame up to this share, or at this delay. */
#define QUEUE_LOST_SHARE 0.02
#define DEEP_QUEUE_FACTOR 3
#define QUEUE_SHARE 0.6
/* On a short path any queue is deep. No queue excuses this much loss. */
#define HEAVY_LOST_SHARE 0.1

/* The hold is seen in 30% of sightings at eight requests a second. */
#define NAGLE_SHARE 0.2
#define NAGLE_SIGHTINGS 2

#define TINY_SEGMENT 100
#define TINY_SEGMENT_RATE 100
/* Small requests with answers are a conversation, and cannot be merged. */
#define ONE_WAY_FACTOR 4

static double sndbuf_ceiling(const struct side *self)
{
	return ratio((double)self->mem.sndbuf * USEC_PER_SEC, side_min_rtt(self));
}

static struct match test_sndbuf_small(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!side_is_measured(self) || side_time_share(self, SUM_BUSY) < BUSY_SHARE ||
	    side_is_window_limited(self) || side_is_at_pacing_limit(self) ||
	    side_min_rtt(self) < LONG_PATH || !self->mem.sndbuf ||
	    side_rate(self, SUM_ACKED) < SNDBUF_USED * sndbuf_ceiling(self))
		return NO_MATCH;
	if (side_sum(self, SUM_SNDBUF_LIMITED) < SNDBUF_LIMITED_SHARE * side_sum(self, SUM_BUSY) &&
	    side_sign_share(self, SIGN_ALL_SENT) < ALL_SENT_SHARE)
		return NO_MATCH;
	return match_recent(true, self);
}

static void word_sndbuf_small(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	PHRASE(words, "send buffer too small (%s)", as_bytes(words, self->mem.sndbuf));
	SUMMARY(words,
		"%s has a send buffer of %s, too small for the path to %s: all of it is in flight "
		"while the network and the receiver could take more. One buffer every %s allows "
		"at most %s, and it gets %s.",
		who(words, self->entry), as_bytes(words, self->mem.sndbuf), who_peer(words, facts),
		as_usec(words, side_min_rtt(self)), as_rate(words, sndbuf_ceiling(self)),
		as_rate(words, side_rate(self, SUM_ACKED)));
	cite_field(words, F_sndbuf, self->entry);
	cite_field(words, F_min_rtt, self->entry);
	cite(words, "tx_rate", TYPE_BYTE_RATE, side_rate(self, SUM_ACKED));
	cite(words, "ceiling", TYPE_BYTE_RATE, sndbuf_ceiling(self));
	suggest_buffer(words, self->entry, "net.ipv4.tcp_wmem", "SO_SNDBUF", self->mem.sndbuf);
}

const struct rule rule_sndbuf_small = {
	.verdict = VERDICT_SNDBUF_SMALL,
	.blame = BLAME_SELF,
	.stage = STAGE_SEND_BUFFER,
	.onset = "slowed: send buffer too small",
	.test = test_sndbuf_small,
	.word = word_sndbuf_small,
};

static bool stands_in_queue(const struct side *self, enum sign sign)
{
	return side_is_measured(self) && side_sign_share(self, sign) >= QUEUE_SHARE &&
	       side_sum(self, SUM_ACKED) > 0 && !side_is_window_limited(self) &&
	       !side_is_at_pacing_limit(self);
}

static struct match test_loss(const struct facts *facts)
{
	const struct side *self = &facts->self;
	const struct watch *watch = self->watch;
	double share = ratio(watch->lost, watch->sent);

	if (!side_is_measured(self) || watch->lost < LOST_MIN || share < LOST_SHARE ||
	    side_sum(self, SUM_RETRANS) <= 0 || watch->losing_for < LOSING_TIME)
		return NO_MATCH;
	if (share < HEAVY_LOST_SHARE && stands_in_queue(self, SIGN_PATH_QUEUE) &&
	    (share < QUEUE_LOST_SHARE ||
	     side_mean(self, SUM_RTT) >= (double)DEEP_QUEUE_FACTOR * side_min_rtt(self)))
		return NO_MATCH;
	return match_seen(true, (int64_t)(watch->losing_for + watch->since_loss));
}

static void word_loss(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	double percent = MIN(100 * ratio(self->watch->lost, self->watch->sent), 100);

	PHRASE(words, "packet loss (%.1f%%)", percent);
	SUMMARY(words, "%.1f%% of the packets from %s to %s are lost and sent again. It gets %s.",
		percent, who(words, self->entry), who_peer(words, facts),
		as_rate(words, side_rate(self, SUM_ACKED)));
	cite(words, "retrans_pct", TYPE_PERCENT, percent);
	cite(words, "retrans_rate", TYPE_EVENT_RATE, side_rate(self, SUM_RETRANS));
	cite(words, "tx_rate", TYPE_BYTE_RATE, side_rate(self, SUM_ACKED));
	cite_field(words, F_cwnd, self->entry);
	cite_field(words, F_cc, self->entry);
	NEXT(words, "Look for errors and drops on this host's interfaces and in their queues (tc "
		    "-s qdisc), then along the path "
		    "(mtr shows the hop).");
	suggest_in_netns(words, self->entry, "ip -s link");
}

const struct rule rule_loss = {
	.verdict = VERDICT_LOSS,
	.stage = STAGE_NETWORK,
	.onset = "slowed: packet loss",
	.test = test_loss,
	.word = word_loss,
};

static void say_queue(struct words *words, const struct facts *facts, const char *kind,
		      const char *place)
{
	const struct side *self = &facts->self;
	double rtt = side_mean(self, SUM_RTT);
	double lost = ratio(self->watch->lost, self->watch->sent);
	const char *delay = as_usec(words, MAX(rtt - side_min_rtt(self), 0));

	PHRASE(words, "%s queue adds %s", kind, delay);
	SUMMARY(words,
		"%s sends to %s as fast as %s allows, %s. A queue there adds %s to a round trip "
		"of %s.",
		who(words, self->entry), who_peer(words, facts), place,
		as_rate(words, side_rate(self, SUM_ACKED)), delay,
		as_usec(words, side_min_rtt(self)));
	cite(words, "tx_rate", TYPE_BYTE_RATE, side_rate(self, SUM_ACKED));
	cite(words, "rtt", TYPE_USEC, rtt);
	cite_field(words, F_min_rtt, self->entry);
	if (self->watch->lost >= LOST_MIN && lost >= LOST_SHARE) {
		SUMMARY(words, " %.1f%% of the packets are lost, in that queue or elsewhere.",
			MIN(100 * lost, 100));
		cite(words, "retrans_pct", TYPE_PERCENT, MIN(100 * lost, 100));
	}
}

static struct match test_local_queue(const struct facts *facts)
{
	return stands_in_queue(&facts->self, SIGN_LOCAL_QUEUE) ? match_recent(true, &facts->self)
							       : NO_MATCH;
}

static void word_local_queue(struct words *words, const struct facts *facts)
{
	say_queue(words, facts, "local", "this host's interface or its shaper");
	cite_field(words, F_wmem_alloc, facts->self.entry);
	NEXT(words, "If that rate is lower than it should be, look for the qdisc with a backlog.");
	suggest_in_netns(words, facts->self.entry, "tc -s qdisc");
}

const struct rule rule_local_queue = {
	.verdict = VERDICT_LOCAL_QUEUE,
	.stage = STAGE_NETWORK,
	.onset = "fills a queue on this host",
	.test = test_local_queue,
	.word = word_local_queue,
};

static struct match test_path_queue(const struct facts *facts)
{
	return stands_in_queue(&facts->self, SIGN_PATH_QUEUE) ? match_recent(true, &facts->self)
							      : NO_MATCH;
}

static void word_path_queue(struct words *words, const struct facts *facts)
{
	say_queue(words, facts, "path", "the path");
	cite_field(words, F_cc, facts->self.entry);
	NEXT(words, "Every bulk transfer has a bottleneck. If the delay hurts other traffic, find "
		    "the hop where it rises, and put fq_codel there or pace the sender.");
	suggest_in_netns(words, facts->self.entry,
			 text(words, "timeout 30 mtr -rn -c 10 %s",
			      address_of(words, facts->self.entry, END_PEER)));
}

const struct rule rule_path_queue = {
	.verdict = VERDICT_PATH_QUEUE,
	.stage = STAGE_NETWORK,
	.onset = "fills a queue on the path",
	.test = test_path_queue,
	.word = word_path_queue,
};

/* Healthy requests show the same round trip and busy time. Only the unsent rest sets them apart. */
static struct match test_nagle_delay(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!side_is_measured(self) || side_sum(self, SUM_RECEIVED) <= 0 ||
	    side_sum(self, SUM_ACKED) <= 0 || side_sign_share(self, SIGN_NAGLE) < NAGLE_SHARE)
		return NO_MATCH;
	return match_recent(self->recent.signs[SIGN_NAGLE] >= NAGLE_SIGHTINGS, self);
}

static void word_nagle_delay(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;

	PHRASE(words, "Nagle + delayed ACK: 40ms each");
	SUMMARY(words,
		"%s %swrites each message in pieces. Nagle's algorithm holds the last piece until "
		"the first is acknowledged, and %s delays that ACK: about 40 ms an exchange, on a "
		"path of %s.",
		who(words, self->entry), probably(words), who_peer(words, facts),
		as_usec(words, side_min_rtt(self)));
	cite(words, "held_pct", TYPE_PERCENT, 100 * side_sign_share(self, SIGN_NAGLE));
	cite(words, "rtt", TYPE_USEC, side_mean(self, SUM_RTT));
	cite_field(words, F_min_rtt, self->entry);
	NEXT(words, "Set TCP_NODELAY in %s, or write each message with one call.",
	     brief(words, self->entry));
	suggest_watching(words, self->entry, "%network,write,writev");
}

const struct rule rule_nagle_delay = {
	.verdict = VERDICT_NAGLE_DELAY,
	.blame = BLAME_SELF,
	.stage = STAGE_WRITER,
	.onset = "slowed: Nagle waits for delayed ACKs",
	.test = test_nagle_delay,
	.word = word_nagle_delay,
};

static double segment_size(const struct side *self)
{
	return ratio(side_sum(self, SUM_ACKED), side_sum(self, SUM_SEGS_OUT));
}

static struct match test_tiny_writes(const struct facts *facts)
{
	const struct side *self = &facts->self;

	if (!side_is_measured(self) || side_rate(self, SUM_SEGS_OUT) < TINY_SEGMENT_RATE ||
	    segment_size(self) < 1 || segment_size(self) >= TINY_SEGMENT ||
	    side_sum(self, SUM_SEGS_OUT) < ONE_WAY_FACTOR * side_sum(self, SUM_SEGS_IN))
		return NO_MATCH;
	return match_recent(true, self);
}

static void word_tiny_writes(struct words *words, const struct facts *facts)
{
	const struct side *self = &facts->self;
	const char *size = as_bytes(words, segment_size(self));
	double rate = side_rate(self, SUM_SEGS_OUT);

	PHRASE(words, "tiny writes (%s each)", size);
	SUMMARY(words,
		"%s sends %s packets a second to %s with only %s in each, so most of the work "
		"goes into headers and system calls.",
		who(words, self->entry), as_number(words, rate), who_peer(words, facts), size);
	cite(words, "segment_size", TYPE_BYTES, segment_size(self));
	cite(words, "segment_rate", TYPE_EVENT_RATE, rate);
	NEXT(words, "Unless each must leave at once, buffer the writes in %s.",
	     brief(words, self->entry));
	suggest_watching(words, self->entry, "%network,write,writev");
}

const struct rule rule_tiny_writes = {
	.verdict = VERDICT_TINY_WRITES,
	.blame = BLAME_SELF,
	.stage = STAGE_WRITER,
	.onset = "sends tiny packets",
	.test = test_tiny_writes,
	.word = word_tiny_writes,
};
