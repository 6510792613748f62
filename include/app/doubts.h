/* A filter that tests owners has no answer for a socket whose owner is hidden from us. */
#pragma once

#include "track/tracker.h"

struct session;

/* Of a listing, or of the latest sample. */
struct doubts {
	bool asked;	 /* whether the hidden processes are ones that the filter cares about */
	bool raised;	 /* they are, and some socket may be theirs */
	bool sure_match; /* another socket matches in any case */
};

/* Whether the row is in doubt. Its owners must have been looked for. */
bool doubts_weigh_row(struct session *session, const struct row *row);
/* Says so if there are doubts. The run then fails where its status or one number is the answer. */
void doubts_tell(struct session *session);
/* Both of these, afresh, for a whole sample. */
void doubts_weigh_sample(struct session *session, const struct tracker *tracker);
/* The same, for a sample of another host than the session's. */
void doubts_weigh_sample_of(struct session *session, struct host *host,
			    const struct tracker *tracker);
