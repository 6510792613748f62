/* The kernel's socket tables, the kinds of socket in them, and their states. */
#pragma once

#include "base/str.h"

/* One dump each, in the order of a listing. Recordings store these numbers. */
enum table {
	TABLE_NETLINK,
	TABLE_PACKET,
	TABLE_UNIX,
	TABLE_RAW,
	TABLE_UDP,
	TABLE_TCP,
	TABLE_DCCP,
	TABLE_SCTP,
	TABLE_VSOCK,
	TABLE_TIPC,
	TABLE_XDP,
	TABLE_MPTCP,
	TABLE_COUNT,
};

#define TABLES_INET                                                                             \
	(BIT(TABLE_RAW) | BIT(TABLE_UDP) | BIT(TABLE_TCP) | BIT(TABLE_DCCP) | BIT(TABLE_SCTP) | \
	 BIT(TABLE_MPTCP))

/* What a user can select, and ss counts as a table: finer than a dump for three families. */
enum proto {
	PROTO_NETLINK,
	PROTO_PACKET_RAW,
	PROTO_PACKET_DGRAM,
	PROTO_UNIX_STREAM,
	PROTO_UNIX_DGRAM,
	PROTO_UNIX_SEQPACKET,
	PROTO_RAW,
	PROTO_UDP,
	PROTO_TCP,
	PROTO_DCCP,
	PROTO_SCTP,
	PROTO_VSOCK_STREAM,
	PROTO_VSOCK_DGRAM,
	PROTO_TIPC,
	PROTO_XDP,
	PROTO_MPTCP,
	PROTO_COUNT,
};

#define PROTOS_INET                                                                             \
	(BIT(PROTO_RAW) | BIT(PROTO_UDP) | BIT(PROTO_TCP) | BIT(PROTO_DCCP) | BIT(PROTO_SCTP) | \
	 BIT(PROTO_MPTCP))

struct table_info {
	const char *name;
	uint32_t protos;      /* bits of enum proto */
	uint16_t ip_protocol; /* on inet tables */
	uint8_t family;	      /* AF_INET stands for both IP families */
};

extern const struct table_info table_info[TABLE_COUNT];

/* The tables, as bits, that hold any of these protos. */
uint32_t tables_of_protos(uint32_t protos);

/* "inet", "inet6", "unix", ...; NULL for a family that has no table. */
const char *family_name(int family);

/* The kernel's TCP states, which the other families borrow. */
enum state {
	STATE_UNKNOWN,
	STATE_ESTABLISHED,
	STATE_SYN_SENT,
	STATE_SYN_RECV,
	STATE_FIN_WAIT_1,
	STATE_FIN_WAIT_2,
	STATE_TIME_WAIT,
	STATE_CLOSE,
	STATE_CLOSE_WAIT,
	STATE_LAST_ACK,
	STATE_LISTEN,
	STATE_CLOSING,
	STATE_COUNT,
	/* Only in sets of states: selects TCP sockets that are merely bound, which read CLOSE. */
	STATE_BOUND_INACTIVE = 13,
};

#define STATES_ALL ((BIT(STATE_COUNT) - 1) | BIT(STATE_BOUND_INACTIVE))

/* As the State column spells them; NULL ends the list. */
extern const char *const state_names[STATE_COUNT + 1];
