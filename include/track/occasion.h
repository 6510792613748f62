/* Where and when a run of samples was taken. Zeroed is empty. */
#pragma once

#include "base/clock.h"
#include "model/host.h"

enum {
	HOST_NAME_SIZE = 80
};

struct occasion {
	char node[HOST_NAME_SIZE], kernel[HOST_NAME_SIZE]; /* untrusted; empty if unknown */
	struct moment first, last;
	uint64_t samples;
};

void occasion_add(struct occasion *occasion, struct host *host, struct moment time);

static inline int64_t occasion_length(const struct occasion *occasion)
{
	return occasion->last.mono - occasion->first.mono;
}
