/* The counts that -s shows, of the calling thread's namespace. */
#pragma once

#include "source/source.h"

enum transport {
	TRANSPORT_RAW,
	TRANSPORT_UDP,
	TRANSPORT_TCP,
	TRANSPORT_FRAG,
	TRANSPORT_COUNT,
};

struct socket_counts {
	uint64_t sockets;
	/* The total is every TCP socket of the namespace; closed are those in no connection. */
	uint64_t tcp_total, tcp_established, tcp_closed, tcp_time_wait;
	uint64_t tcp_orphaned; /* of the whole machine: the kernel has no other count */
	uint64_t ipv4[TRANSPORT_COUNT], ipv6[TRANSPORT_COUNT]; /* in use */
};

/* source gives the TCP sockets that the kernel's counters leave out. */
int socket_counts_read(struct socket_counts *counts, struct source *source, struct error *err);
