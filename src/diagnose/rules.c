/* The order of the rules, and the tests that several of them share. */
#include "rule.h"

/* BBR shows only 42% under a window that holds cubic back all the time. */
#define WINDOW_LIMITED_SHARE 0.3
#define BUSY_SHARE 0.5
#define NEAR_PACING_LIMIT 0.8

/* A stall would pass for several kinds of slowness, and a full buffer also causes loss. */
static const struct rule *const connection_rules[] = {
	&rule_connect_unanswered,
	&rule_local_drop,
	&rule_probes_unanswered,
	&rule_reader_bursts,
	&rule_peer_bursts,
	&rule_reader_stopped,
	&rule_zero_window,
	&rule_mtu_blackhole,
	&rule_peer_silent,
	&rule_own_reader_bursts,
	&rule_own_reader_stopped,
	&rule_request_unread,
	&rule_reader_slow,
	&rule_rcvbuf_small,
	&rule_peer_window,
	&rule_own_reader_slow,
	&rule_own_rcvbuf_small,
	&rule_sndbuf_small,
	&rule_loss,
	&rule_nagle_delay,
	&rule_local_queue,
	&rule_path_queue,
	&rule_tiny_writes,
	NULL,
};

static const struct rule *const listener_rules[] = { &rule_accept_queue_full, &rule_accept_stalled,
						     &rule_accept_bursts, NULL };
static const struct rule *const unix_rules[] = { &rule_unix_reader_stopped, &rule_unix_reader_slow,
						 NULL };
static const struct rule *const udp_rules[] = { &rule_udp_drops, &rule_dns_unanswered, NULL };
static const struct rule *const crowd_rules[] = { &rule_close_wait_leak, &rule_ports_exhausted,
						  &rule_churn, NULL };

static const struct rule *const *rules_for(const struct facts *facts)
{
	const struct sock *sock = facts->self.sock;

	if (facts->crowd)
		return crowd_rules;
	if (sock->state == STATE_LISTEN)
		return listener_rules;
	if (sock->table == TABLE_UNIX)
		return unix_rules;
	return sock->table == TABLE_UDP ? udp_rules : connection_rules;
}

const struct rule *rules_apply(const struct facts *facts, struct match *match)
{
	for (const struct rule *const *rule = rules_for(facts); *rule; rule++) {
		*match = (*rule)->test(facts);
		if (match->belief)
			return *rule;
	}
	return NULL;
}

bool is_local_reader(const struct side *peer)
{
	return peer->entry && !entry_is_queued(peer->entry);
}

/* After the peer's FIN, nobody is kept waiting by a full buffer. */
bool receives_from_elsewhere(const struct facts *facts)
{
	uint8_t state = facts->self.sock->state;

	return !facts->peer.entry && facts->self.sock->inode &&
	       (state == STATE_ESTABLISHED || state == STATE_FIN_WAIT_1 ||
		state == STATE_FIN_WAIT_2);
}

bool side_is_measured(const struct side *side)
{
	double span = side_sum(side, SUM_SPAN);

	/* A listing has only its two samples to go by. */
	return span >= (side->entry->past.elapsed >= STALL_TIME ? STALL_TIME : TALLY_SPAN);
}

bool side_is_window_limited(const struct side *side)
{
	return side_time_share(side, SUM_BUSY) >= BUSY_SHARE &&
	       side_sum(side, SUM_RWND_LIMITED) >= WINDOW_LIMITED_SHARE * side_sum(side, SUM_BUSY);
}

bool side_is_at_pacing_limit(const struct side *side)
{
	return side->tcp.max_pacing_rate &&
	       side_rate(side, SUM_ACKED) >= NEAR_PACING_LIMIT * (double)side->tcp.max_pacing_rate;
}

/* By Little's law, the mean queue is the rate times the wait. */
bool reader_lags(const struct side *sender, const struct side *receiver)
{
	return side_mean(receiver, SUM_RECV_Q) * USEC_PER_SEC >
	       side_rate(receiver, SUM_READ) * side_min_rtt(sender);
}

void standing_update(struct standing *standing, const struct rule *rule, struct match match,
		     bool from_start, int64_t now)
{
	const struct rule *held = standing->rule;
	enum severity weight = held ? verdict_severity(held->verdict) : SEVERITY_NONE;
	bool same = rule && held && rule->verdict == held->verdict;

	if (held && !same &&
	    (now - standing->seen_at >= verdict_hold(held->verdict) ||
	     (rule && rule->explains_stalls && verdict_is_reader_stall(held->verdict)))) {
		*standing = (struct standing){ 0 };
		weight = SEVERITY_NONE;
	}
	if (!rule || (!same && verdict_severity(rule->verdict) <= weight))
		return;
	if (!same)
		*standing = (struct standing){ .since = now - match.age,
					       .since_is_bound = match.age_is_seen && from_start };
	standing->rule = rule;
	standing->seen_at = now;
	standing->certain |= match.belief == BELIEF_YES;
}
