/* The numbers that rates and rules compare between samples: all that is kept of the earlier one. */
#pragma once

#include "model/sock.h"

enum vitals_has {
	VITALS_BYTES = 1,  /* bytes_acked and bytes_received */
	VITALS_TCP = 2,	   /* tcp_info up to data_segs_out */
	VITALS_LIMITS = 4, /* busy_time and its two shares */
	VITALS_SKMEM = 8,
};

/* Named as the fields are. What the kernel did not send reads 0. */
struct vitals {
	uint64_t bytes_acked, bytes_received, bytes_sent;
	uint64_t busy_time, rwnd_limited, sndbuf_limited;
	uint32_t recv_q, send_q;
	uint32_t total_retrans, dsack_dups, data_segs_out, data_segs_in;
	uint32_t notsent_bytes, unacked, rtt, snd_wnd;
	uint32_t rmem, wmem_alloc, wmem_queued, drops;
	uint8_t state;
	uint8_t has; /* enum vitals_has */
};

void vitals_read(struct vitals *vitals, const struct sock *sock);

/* The kernel resets its counters when a socket disconnects, so a fall is no traffic. */
static inline double counter_rise(uint64_t now, uint64_t before)
{
	return now > before ? (double)(now - before) : 0;
}

/* 32-bit counters wrap; a step of half their range is a reset. */
static inline double counter_rise32(uint32_t now, uint32_t before)
{
	return now - before < INT32_MAX ? now - before : 0;
}
