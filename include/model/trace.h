/* The payload of INET_ATTR_TRACE. The BPF program includes this too, so it stays freestanding. */
#pragma once

#include <linux/types.h>

/* Recordings store these numbers. */
enum trace_kind {
	TRACE_STATE,
	TRACE_RETRANSMIT,
	TRACE_RESET_SENT,
	TRACE_RESET_RECEIVED,
	TRACE_CWND,
	TRACE_ACK,
	TRACE_KIND_COUNT,
};

/* As --trace spells them; NULL ends the list. */
extern const char *const trace_kind_names[];
