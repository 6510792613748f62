/* The payload of INET_ATTR_TRACE. The BPF program includes this too, so it stays freestanding. */
#pragma once

#include <linux/types.h>

enum trace_kind {
	TRACE_STATE,
	TRACE_RETRANSMIT,
	TRACE_RESET,
	TRACE_CWND,
	TRACE_ACK,
	TRACE_KIND_COUNT,
};

enum trace_flags {
	TRACE_HAS_SOCKET = 1, /* not so for a reset that answers a packet to a closed port */
	TRACE_HAS_SEGMENT = 2,
	TRACE_RECEIVED = 4, /* of a reset: it came from the peer */
};

#define TRACE_UNKNOWN_TIME (~0ULL)

/* Recordings store this, so members are only ever added at its end. */
struct trace_event {
	/*
	 * A struct holder: the first process that was seen using the socket. pid is 0 if none was.
	 */
	__u32 pid, tid;
	__s32 fd;
	char comm[16];
	__u8 kind;  /* enum trace_kind */
	__u8 flags; /* enum trace_flags */
	__u8 old_state;
	__u8 unused;
	__u64 time;	  /* microseconds since 1970 */
	__u64 state_time; /* microseconds in old_state, or TRACE_UNKNOWN_TIME */
	__u64 age;	  /* likewise, since the socket opened */
	__u64 bytes_acked, bytes_received;
	__u32 cwnd, ssthresh, snd_wnd, rcv_wnd, rtt, mss, total_retrans;
	__u32 snd_una, snd_nxt, rcv_nxt;
	__u32 seq, length, segments; /* of what was received or retransmitted */
	__u32 unused2;
};

/* As --trace and the event field spell them; NULL ends the list. */
extern const char *const trace_kind_names[TRACE_KIND_COUNT + 1];
