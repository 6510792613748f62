/* How a sample was taken. */
#pragma once

#include "model/request.h"

struct about {
	int64_t interval;
	uint32_t protos, states; /* as in struct selection */
	uint64_t lost, skipped;	 /* as in struct source, since the recording began */
	uint32_t trace_kinds;	 /* bits of enum trace_kind */
	bool all_netns;
	bool filtered;	  /* a filter chose among those sockets */
	bool closes_shed; /* close events were too many to listen to */
};
