/* The counters of a namespace as rates. They catch what lives and dies between samples. */
#pragma once

#include "diagnose/diagnose.h"

/* Zeroed is empty. */
struct counters {
	VEC(struct netns_counters) followed;
	VEC(struct counter_rate) moved;
};

/* Reads the namespace's counters unless this sample has, and keeps them for a while. */
void counters_follow(struct counters *counters, struct host *host, uint32_t netns, int64_t now);
/* Of a namespace that has been followed in this sample; 0 until there is a rate. */
double counters_overflow_rate(const struct counters *counters, uint32_t netns);
/* Fills `moved`, and forgets the namespaces that have not been asked for lately. */
void counters_conclude(struct counters *counters, int64_t now);
void counters_free(struct counters *counters);
