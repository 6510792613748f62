/* What is particular to netlink, packet, vsock, TIPC, SCTP and MPTCP sockets and /proc rows. */
#pragma once

#include "model/sock.h"

/* As ss spells them. NULL if the number has no name. */
const char *netlink_protocol_name(unsigned protocol);
const char *ether_protocol_name(unsigned protocol);
/* Letter case is free. -1 if there is no such name. */
int netlink_protocol_number(const char *name);
int ether_protocol_number(const char *name);

/* The netlink protocol, or the Ethernet protocol of a packet socket. */
unsigned sock_link_protocol(const struct sock *sock);

/* The context id of a vsock end, or the node of a TIPC end. */
uint32_t sock_node(const struct sock *sock, enum end end);

/* The payload of a TIPC_NLA_SOCK_* attribute. */
struct str sock_tipc_attr(const struct sock *sock, unsigned type);

/* The states of an association, up to a NULL. */
extern const char *const sctp_state_names[];
const char *sctp_state_name(uint32_t state);

/* An attribute's number, or 0 if the payload is too short for one. */
static inline uint32_t payload_u32(struct str payload)
{
	return payload.len >= 4 ? load_u32(payload.ptr) : 0;
}

/* The same for a number of any width. */
static inline uint64_t payload_number(struct str payload)
{
	if (payload.len >= 4)
		return payload.len >= 8 ? load_u64(payload.ptr) : load_u32(payload.ptr);
	return payload.len >= 2 ? load_u16(payload.ptr) : payload.len ? (uint8_t)*payload.ptr : 0;
}

/* The kernel's mptcp_info, which has grown beyond what older headers declare. */
struct mptcp_stats {
	uint8_t subflows, add_addr_signal, add_addr_accepted;
	uint8_t subflows_max, add_addr_signal_max, add_addr_accepted_max;
	uint32_t flags, token;
	uint64_t write_seq, snd_una, rcv_nxt;
	uint8_t local_addr_used, local_addr_max, csum_enabled;
	uint32_t retransmits;
	uint64_t bytes_retrans, bytes_sent, bytes_received, bytes_acked;
	uint8_t subflows_total, endp_laminar_max, endp_fullmesh_max, reserved;
	uint32_t last_data_sent, last_data_recv, last_ack_recv; /* milliseconds ago */
};

_Static_assert(sizeof(struct mptcp_stats) == 96, "the layout is the kernel's");

enum mptcp_flag {
	MPTCP_FALLBACK = 1,
	MPTCP_REMOTE_KEY = 2,
};

/* Attributes of our own, for what /proc/net says and no attribute of the kernel's can. */
enum {
	PROC_ATTR_TCP = 1001,
	PROC_ATTR_QUEUES,
};

struct proc_tcp {
	uint32_t rto, ato;   /* milliseconds */
	uint32_t quick_acks; /* twice their number, plus one in ping-pong mode */
	uint32_t cwnd;
	int32_t ssthresh; /* -1 if unset */
};

struct proc_queues {
	uint32_t recv_q, send_q;
};
