/* Which sockets a run wants, and what it needs to know about them. */
#pragma once

#include "model/sock.h"

enum need {
	/* From the kernel */
	NEED_INFO = 1 << 0, /* tcp_info and its kin, with MD5 and ULP data */
	NEED_CC = 1 << 1,   /* the congestion control's name and state */
	NEED_SKMEM = 1 << 2,
	NEED_TOS = 1 << 3,
	NEED_UID = 1 << 4,     /* where it costs extra: unix */
	NEED_DETAILS = 1 << 5, /* what -e shows of the families other than inet */
	NEED_PACKET_FILTER = 1 << 6,
	/* From the host */
	NEED_OWNERS = 1 << 8,
	NEED_THREADS = 1 << 9,
	NEED_HOSTNAMES = 1 << 10,
	/* From tracking */
	NEED_PAST = 1 << 12,  /* an earlier sample */
	NEED_PEERS = 1 << 13, /* the other end and the listener, selected or not */
	NEED_VERDICT = 1 << 14,
	NEED_CLOSES = 1 << 15, /* close events between samples */
	/* A filter tests what only netlink can answer, so /proc text will not do. */
	NEED_NETLINK = 1 << 16,
	/* A filter holds a test that only the kernel's bytecode can answer: autobound on inet. */
	NEED_BYTECODE = 1 << 17,
};

#define NEEDS_DIAGNOSIS \
	(NEED_VERDICT | NEED_PAST | NEED_PEERS | NEED_OWNERS | NEED_INFO | NEED_CC | NEED_SKMEM)
/* What is known only once a dump has ended. */
#define NEEDS_LATE (NEED_OWNERS | NEED_PAST | NEED_PEERS | NEED_VERDICT)

struct selection {
	uint32_t protos; /* bits of enum proto */
	uint32_t named;	 /* those among them that the user asked for by name */
	uint32_t states; /* bits of enum state */
	bool ipv4, ipv6;
};

static inline bool selection_has(const struct selection *selection, const struct sock *sock)
{
	uint32_t states = BIT(sock->state);

	if (sock->origin == ORIGIN_CLOSED)
		states = STATES_ALL;
	else if (sock->state == STATE_CLOSE && sock->table == TABLE_TCP)
		states |= BIT(STATE_BOUND_INACTIVE);
	if ((sock->family == AF_INET && !selection->ipv4) ||
	    (sock->family == AF_INET6 && !selection->ipv6))
		return false;
	/* The kernel sends an SCTP association with its endpoint, whatever the state of either. */
	return selection->protos & BIT(sock->proto) &&
	       (selection->states & states || sock->table == TABLE_SCTP);
}

/* A socket as a source has seen it without fetching its message. */
struct glimpse {
	uint64_t key;	 /* as of sock_key() */
	uint64_t digest; /* the same while only the message's clocks change; 0 if there is none */
	struct moment time;
	uint32_t clock; /* in ms: last_data_recv, or what is left of TIME-WAIT */
	bool may_stand; /* else the message follows in any case */
};

/* Lets a source leave out the messages that their receiver has kept. */
struct recall {
	/* Returns whether the kept message stands for the one that would follow. */
	bool (*offer)(void *context, const struct glimpse *glimpse);
	void *context;
};

/* A source yields at least what this selects. It may yield more. */
struct request {
	struct selection selection;
	uint32_t needs;
	/*
	 * For inet tables; may be empty. With NEED_PEERS it also passes the other ends, and the
	 * source adds every listener.
	 */
	struct str bytecode;
	bool ordered; /* IPv4 before IPv6, listeners first */
	bool thrifty; /* as in sampling, where processor time matters more than delay: no threads */
	bool takes_repeats;	     /* the receiver knows a socket that it has had already */
	const struct recall *recall; /* may be NULL; needs takes_repeats */
	/* With --bpf-maps or --bpf-map-id: which socket storage to ask for. No id means all. */
	bool bpf_storage;
	const uint32_t *bpf_map_ids;
	size_t bpf_map_count;
};
