#include "counters.h"

#include "watch.h"

#define FOLLOW_TIME MSEC(10000)

static const struct counter {
	const char *name, *ipv6_name, *label;
	bool trouble;
} known[] = {
	{ "TcpExtListenOverflows", NULL, "listen overflows", true },
	{ "TcpExtTCPReqQFullDrop", NULL, "SYN queue drops", true },
	{ "TcpExtSyncookiesSent", NULL, "SYN cookies", true },
	{ "TcpRetransSegs", NULL, "retransmits", true },
	{ "TcpExtTCPTimeouts", NULL, "timeouts", true },
	{ "TcpAttemptFails", NULL, "failed connects", true },
	{ "TcpEstabResets", NULL, "resets", true },
	{ "TcpInErrs", NULL, "bad segments", true },
	{ "TcpExtTCPMemoryPressures", NULL, "TCP memory pressure", true },
	{ "TcpExtTCPAbortOnMemory", NULL, "aborts for memory", true },
	{ "TcpExtTCPBacklogDrop", NULL, "backlog drops", true },
	{ "UdpRcvbufErrors", "Udp6RcvbufErrors", "UDP receive drops", true },
	{ "UdpSndbufErrors", "Udp6SndbufErrors", "UDP send drops", true },
	{ "UdpNoPorts", "Udp6NoPorts", "UDP to closed ports", true },
	{ "TcpActiveOpens", NULL, "connects", false },
	{ "TcpPassiveOpens", NULL, "accepts", false },
};

enum {
	LISTEN_OVERFLOWS = 0
};

struct reading {
	int64_t time;
	uint64_t values[ARRAY_LEN(known)];
	uint32_t answered; /* bits */
};

struct netns_counters {
	uint32_t netns;
	struct reading older, newer, latest;
};

static bool add_counter(uint64_t *sum, struct host *host, uint32_t netns, const char *name)
{
	const char *answer = name ? host_ask_named(host, FACT_COUNTER, netns, name) : NULL;

	if (answer)
		*sum += strtoull(answer, NULL, 10);
	return answer;
}

static struct reading take_reading(struct host *host, uint32_t netns, int64_t now)
{
	struct reading reading = { .time = now };

	for (size_t i = 0; i < ARRAY_LEN(known); i++) {
		if (add_counter(&reading.values[i], host, netns, known[i].name))
			reading.answered |= BIT(i);
		add_counter(&reading.values[i], host, netns, known[i].ipv6_name);
	}
	return reading;
}

static struct netns_counters *find(const struct counters *counters, uint32_t netns)
{
	for (size_t i = 0; i < counters->followed.len; i++)
		if (counters->followed.items[i].netns == netns)
			return &counters->followed.items[i];
	return NULL;
}

void counters_follow(struct counters *counters, struct host *host, uint32_t netns, int64_t now)
{
	struct netns_counters *own = find(counters, netns);

	if (own && own->latest.time == now)
		return;

	struct reading reading = take_reading(host, netns, now);

	if (!own) {
		*VEC_PUSH(&counters->followed) =
			(struct netns_counters){ netns, reading, reading, reading };
		return;
	}
	if (own->latest.time - own->newer.time >= TALLY_SPAN) {
		own->older = own->newer;
		own->newer = own->latest;
	}
	own->latest = reading;
}

static double rate_of(const struct netns_counters *own, size_t i)
{
	const struct reading *from = &own->older, *to = &own->latest;

	if (!(from->answered & to->answered & BIT(i)) || to->values[i] < from->values[i])
		return 0;
	return ratio((double)(to->values[i] - from->values[i]) * USEC_PER_SEC,
		     (double)(to->time - from->time));
}

double counters_overflow_rate(const struct counters *counters, uint32_t netns)
{
	return rate_of(find(counters, netns), LISTEN_OVERFLOWS);
}

void counters_conclude(struct counters *counters, int64_t now)
{
	size_t kept = 0;

	counters->moved.len = 0;
	for (size_t at = 0; at < counters->followed.len; at++) {
		const struct netns_counters *own = &counters->followed.items[at];

		for (size_t i = 0; i < ARRAY_LEN(known) && own->latest.time == now; i++)
			if (rate_of(own, i) > 0)
				*VEC_PUSH(&counters->moved) =
					(struct counter_rate){ known[i].name, known[i].label,
							       rate_of(own, i), own->netns,
							       known[i].trouble };
		if (now - own->latest.time < FOLLOW_TIME)
			counters->followed.items[kept++] = *own;
	}
	counters->followed.len = kept;
}

void counters_free(struct counters *counters)
{
	free(counters->followed.items);
	free(counters->moved.items);
	*counters = (struct counters){ 0 };
}
