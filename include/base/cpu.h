#pragma once

#include <sched.h>

/* The processors that this thread may run on. */
static inline int cpu_count(void)
{
	cpu_set_t allowed;

	/* It fails only on a machine with more processors than the set holds. */
	return sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed)
								    : CPU_SETSIZE;
}
