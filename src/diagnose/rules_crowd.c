/* Sockets that are harmless alone, and a problem in their hundreds. */
#include "crowds.h"
#include "words.h"

/* A connection pool notices closed peers late, so a small pile that does not grow may be one. */
#define LEAK_CERTAIN 100
/* From here connect() searches long for a port, and the first burst fails. */
#define PORTS_SHARE 0.8
#define PORTS_GONE_SHARE 0.98

static struct match test_close_wait_leak(const struct facts *facts)
{
	const struct crowd *crowd = facts->crowd;

	if (!crowd->unclosed || crowd->lingering < LEAK_MIN)
		return NO_MATCH;
	return match_since(facts->growth > 0 || crowd->lingering >= LEAK_CERTAIN,
			   MSEC(crowd->oldest_ms));
}

static void word_close_wait_leak(struct words *words, const struct facts *facts)
{
	const struct crowd *crowd = facts->crowd;
	const struct tracked *self = facts->self.entry;
	unsigned long descriptors = entry_fd_limit(self);

	PHRASE(words, "CLOSE-WAIT leak: %u never closed", crowd->lingering);
	SUMMARY(words,
		"%s is %sleaking connections %s port %u: %u are in CLOSE-WAIT, closed by their "
		"peers, and %u of them have been silent for between %s and %s.",
		who(words, self), probably(words), entry_is_accepted(self) ? "on" : "to",
		entry_service_port(self), crowd->size, crowd->lingering, as_span(words, LEAK_AGE),
		as_span(words, words->age));
	cite(words, "close_wait", TYPE_NUMBER, crowd->size);
	cite(words, "oldest", TYPE_USEC, (double)words->age);
	if (facts->growth > 0) {
		SUMMARY(words, " The pile grows by %s a second.", as_number(words, facts->growth));
		cite(words, "growth", TYPE_EVENT_RATE, facts->growth);
	}
	if (descriptors) {
		SUMMARY(words, " Its limit is %lu descriptors.", descriptors);
		cite(words, "fd_limit", TYPE_NUMBER, (double)descriptors);
	}
	NEXT(words, "Only the application can close them: find the path that sees the end of the "
		    "stream and does not call close. A restart frees them for now.");
	suggest_watching(words, self, "%network,close");
}

const struct rule rule_close_wait_leak = {
	.verdict = VERDICT_CLOSE_WAIT_LEAK,
	.blame = BLAME_SELF,
	.inbound = true,
	.onset = "leaks connections in CLOSE-WAIT",
	.test = test_close_wait_leak,
	.word = word_close_wait_leak,
};

/* With tcp_tw_reuse at 2, its default, connect() takes over TIME-WAIT on loopback only. */
static uint32_t ports_held(const struct facts *facts)
{
	int reuse = facts->ports.tw_reuse;
	bool reused = reuse == 2 ? end_stays_home(facts->self.sock) : reuse != 0;

	return facts->crowd->size - (reused ? facts->crowd->lingering : facts->crowd->served);
}

static struct match test_ports_exhausted(const struct facts *facts)
{
	double share = ratio(ports_held(facts), facts->ports.count);

	if (facts->crowd->unclosed || share < PORTS_SHARE)
		return NO_MATCH;
	return match_seen(share >= PORTS_GONE_SHARE, 0);
}

static const char *connector(struct words *words, const struct tracked *entry)
{
	/* TIME-WAIT has no owner, and its connections are too short to catch. */
	return entry_holder(entry) ? who(words, entry) : "A process on this host";
}

static void cite_ports(struct words *words, const struct facts *facts)
{
	cite(words, "time_wait", TYPE_NUMBER, facts->crowd->lingering);
	if (facts->ports.count)
		cite(words, "ports_pct", TYPE_PERCENT,
		     MIN(100 * ratio(facts->crowd->size - facts->crowd->served, facts->ports.count),
			 100));
	cite_sysctl(words, facts->self.entry, "net.ipv4.ip_local_port_range");
	cite_sysctl(words, facts->self.entry, "net.ipv4.tcp_tw_reuse");
}

static void word_ports_exhausted(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;
	uint32_t held = ports_held(facts), waiting = facts->crowd->lingering - facts->crowd->served;

	PHRASE(words, "%s ports: %u of %u", words->certain ? "out of" : "short of", held,
	       facts->ports.count);
	SUMMARY(words,
		"%s has taken %u of the %u local ports for %s, %u of them in TIME-WAIT. New "
		"connections there %s with EADDRNOTAVAIL.",
		connector(words, self), held, facts->ports.count,
		endpoint_of(words, self, END_PEER), waiting,
		words->certain ? "fail" : "will probably soon fail");
	cite_ports(words, facts);
	NEXT(words, "Reuse connections, or widen net.ipv4.ip_local_port_range.");
	if (held == facts->crowd->size - facts->crowd->served && waiting > held / 2) {
		NEXT(words,
		     " The command changes a setting, so that connect takes over TIME-WAIT.");
		suggest_in_netns(words, self, "sysctl -w net.ipv4.tcp_tw_reuse=1");
	}
}

const struct rule rule_ports_exhausted = {
	.verdict = VERDICT_PORTS_EXHAUSTED,
	.blame = BLAME_SELF,
	.onset = "runs out of local ports",
	.test = test_ports_exhausted,
	.word = word_ports_exhausted,
};

static struct match test_churn(const struct facts *facts)
{
	if (facts->crowd->unclosed || facts->crowd->lingering < CHURN_MIN)
		return NO_MATCH;
	return match_seen(true, MSEC(facts->crowd->oldest_ms));
}

static void word_churn(struct words *words, const struct facts *facts)
{
	const struct tracked *self = facts->self.entry;
	uint32_t count = facts->crowd->lingering;
	uint32_t fresh = facts->crowd->fresh;
	int64_t span = MAX(fresh ? MIN(words->age, FRESH_TIME) : words->age, USEC_PER_SEC);
	double rate = ratio((double)(fresh ? fresh : count) * USEC_PER_SEC, (double)span);

	PHRASE(words, "%u TIME-WAIT, %s new/s", count, as_number(words, rate));
	SUMMARY(words,
		"%s has made about %s short connections a second to %s over the last %s%s. %u are "
		"in TIME-WAIT.",
		connector(words, self), as_number(words, rate),
		endpoint_of(words, self, entry_server_end(self)), as_span(words, span),
		fresh ? "" : ", though none just now", count);
	cite(words, "connect_rate", TYPE_EVENT_RATE, rate);
	cite_ports(words, facts);
	NEXT(words, "Keep-alive or a connection pool would save the handshakes and the ports.");
}

const struct rule rule_churn = {
	.verdict = VERDICT_CHURN,
	.blame = BLAME_SELF,
	.onset = "opens many short connections",
	.test = test_churn,
	.word = word_churn,
};
