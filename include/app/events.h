/* Events as they come: closes under -E, or a trace. */
#pragma once

#include "app/session.h"

/*
 * Gives the sink each event that the query selects, until -c, --duration, a stop signal or the end
 * of a recording. It flushes after each run of events, or only at the end if the presentation says
 * so. Returns 0 or -errno.
 */
int events_run(struct session *session, struct sink *sink, struct error *err);
