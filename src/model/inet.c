#include "decode.h"
#include "model/host.h"
#include "model/trace.h"

/* PART_HEAD, which is 0, stands for an attribute without a part. */
static const uint8_t part_of_attr[] = {
	[INET_DIAG_INFO] = PART_TCP_INFO,     [INET_DIAG_VEGASINFO] = PART_VEGAS,
	[INET_DIAG_CONG] = PART_CC_NAME,      [INET_DIAG_SKMEMINFO] = PART_SKMEM,
	[INET_DIAG_SHUTDOWN] = PART_SHUTDOWN, [INET_DIAG_DCTCPINFO] = PART_DCTCP,
	[INET_DIAG_MARK] = PART_MARK,	      [INET_DIAG_BBRINFO] = PART_BBR,
	[INET_DIAG_MD5SIG] = PART_MD5,	      [INET_DIAG_ULP_INFO] = PART_ULP,
	[INET_DIAG_CGROUP_ID] = PART_CGROUP,
};

/* The INFO attribute holds a different structure in each table. */
static void retype_info(struct sock *sock)
{
	if (sock->table == TABLE_TCP || sock->table == TABLE_DCCP)
		return;
	if (sock->table == TABLE_MPTCP)
		sock->parts[PART_MPTCP_INFO] = sock->parts[PART_TCP_INFO];
	sock->parts[PART_TCP_INFO] = (struct span){ 0 };
}

_Static_assert(offsetof(struct trace_event, comm) == offsetof(struct holder, name) &&
		       offsetof(struct trace_event, kind) == sizeof(struct holder),
	       "a trace event starts with a holder");

static bool is_trace_event(struct str payload)
{
	return payload.len >= sizeof(struct trace_event) &&
	       !payload.ptr[offsetof(struct trace_event, kind) - 1];
}

bool decode_inet(struct sock *sock)
{
	const struct inet_diag_msg *head = sock_head(sock);
	struct attr_walk walk = { .rest = sock_part(sock, PART_ATTRS) };

	sock->proto = (uint8_t)__builtin_ctz(table_info[sock->table].protos);
	sock->family = head->idiag_family;
	sock->state = head->idiag_state;
	sock->sport = ntohs(head->id.idiag_sport);
	sock->dport = ntohs(head->id.idiag_dport);
	sock->ifindex = head->id.idiag_if;
	sock->inode = head->idiag_inode;
	sock->uid = head->idiag_uid;
	/* Without an inode (TIME-WAIT, not yet accepted, closed), uid 0 means unknown. */
	sock->has = HAS_DPORT | (sock->inode || sock->uid ? HAS_UID : 0);
	sock_set_cookie(sock, head->id.idiag_cookie);
	if (sock->origin != ORIGIN_CLOSED) {
		sock->recv_q = head->idiag_rqueue;
		sock->send_q = head->idiag_wqueue;
		sock->has |= HAS_QUEUES;
	}
	while (attr_next(&walk)) {
		if (walk.type < sizeof(part_of_attr) && part_of_attr[walk.type])
			sock_set_part(sock, part_of_attr[walk.type], walk.payload);
		else if (walk.type == INET_ATTR_TRACE && is_trace_event(walk.payload))
			sock_set_part(sock, PART_TRACE, walk.payload);
	}
	retype_info(sock);
	return !walk.rest.len && (sock->family == AF_INET || sock->family == AF_INET6);
}

struct str raw_netid(const struct sock *sock)
{
	if (sock->origin == ORIGIN_PROC)
		return str_of("raw");
	switch (sock->sport) {
	case IPPROTO_ICMPV6:
		return str_of("icmp6");
	case IPPROTO_UDP:
		return str_of("udp");
	case IPPROTO_TCP:
		return str_of("tcp");
	case IPPROTO_SCTP:
		return str_of("sctp");
	case IPPROTO_DCCP:
		return str_of("dccp");
	default:
		return str_of("???");
	}
}

bool sock_is_sctp_association(const struct sock *sock)
{
	return sock->table == TABLE_SCTP && sock_attr(sock, INET_DIAG_PEERS).ptr;
}
