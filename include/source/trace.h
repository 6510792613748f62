/* TCP events from the kernel's tracepoints. */
#pragma once

#include "source/source.h"

/* A source that only subscribes and drains. kinds has bits of enum trace_kind. */
int source_trace_new(struct source **source, uint32_t kinds, bool all_netns, struct error *err);
