#include "model/trace.h"

const char *const trace_kind_names[TRACE_KIND_COUNT + 1] = {
	[TRACE_STATE] = "state", [TRACE_RETRANSMIT] = "retransmit",
	[TRACE_RESET] = "reset", [TRACE_CWND] = "cwnd",
	[TRACE_ACK] = "ack",
};
