/*
 * struct tcp_info as the newest kernel has it. The system's headers may be older than the running
 * kernel, or newer, so a member is present if it lies within the length that was sent.
 */
#pragma once

#include "model/sock.h"

struct tcp_stats {
	uint8_t state, ca_state, retransmits, probes, backoff, options;
	uint8_t wscales;    /* snd_wscale:4, rcv_wscale:4 */
	uint8_t rate_flags; /* delivery_rate_app_limited:1, fastopen_client_fail:2 */
	uint32_t rto, ato, snd_mss, rcv_mss;
	uint32_t unacked, sacked, lost, retrans, fackets;
	uint32_t last_data_sent, last_ack_sent, last_data_recv, last_ack_recv; /* ms */
	uint32_t pmtu, rcv_ssthresh, rtt, rttvar, snd_ssthresh, snd_cwnd, advmss, reordering;
	uint32_t rcv_rtt, rcv_space, total_retrans;
	uint64_t pacing_rate, max_pacing_rate, bytes_acked, bytes_received;
	uint32_t segs_out, segs_in, notsent_bytes, min_rtt, data_segs_in, data_segs_out;
	uint64_t delivery_rate, busy_time, rwnd_limited, sndbuf_limited;
	uint32_t delivered, delivered_ce;
	uint64_t bytes_sent, bytes_retrans;
	uint32_t dsack_dups, reord_seen, rcv_ooopack, snd_wnd, rcv_wnd, rehash;
	uint16_t total_rto, total_rto_recoveries;
	uint32_t total_rto_time; /* ms */
	uint32_t received_ce;
	uint32_t delivered_e1_bytes, delivered_e0_bytes, delivered_ce_bytes;
	uint32_t received_e1_bytes, received_e0_bytes, received_ce_bytes;
	uint32_t ecn_flags; /* ecn_mode:2, accecn_opt_seen:2, accecn_fail_mode:4, options2:24 */
};

_Static_assert(sizeof(struct tcp_stats) == 280, "the layout is the kernel's");

#define TCP_STATS_END(member) \
	(offsetof(struct tcp_stats, member) + sizeof(((struct tcp_stats *)0)->member))

enum tcp_option {
	TCP_OPTION_TIMESTAMPS = 1,
	TCP_OPTION_SACK = 2,
	TCP_OPTION_WSCALE = 4,
	TCP_OPTION_ECN = 8,
	TCP_OPTION_ECN_SEEN = 16,
	TCP_OPTION_SYN_DATA = 32,
	TCP_OPTION_USEC_TIMESTAMPS = 64,
};

/* idiag_timer */
enum tcp_timer {
	TIMER_NONE,
	TIMER_RETRANSMIT,
	TIMER_KEEPALIVE,
	TIMER_TIME_WAIT,
	TIMER_PERSIST,
	TIMER_DELAYED_ACK,
	TIMER_UNKNOWN,
};

/* Copies a part into a structure, zeroing what the kernel did not send. Returns the bytes sent. */
static inline size_t sock_read_part(const struct sock *sock, enum part part, void *to, size_t size)
{
	struct str bytes = sock_part(sock, part);

	if (bytes.len >= size) {
		memcpy(to, bytes.ptr, size);
	} else {
		memset(to, 0, size);
		if (bytes.len)
			memcpy(to, bytes.ptr, bytes.len);
	}
	return bytes.len;
}

/* The SK_MEMINFO_* array, in bytes but for drops. */
struct skmem {
	uint32_t rmem, rcvbuf, wmem_alloc, sndbuf, fwd_alloc, wmem_queued, optmem, backlog, drops;
};
