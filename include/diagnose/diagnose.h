/* What is stuck or slow in the samples of a tracker, and whose fault it is. */
#pragma once

#include "track/tracker.h"

/* Sets row.peer and listener on every entry of the latest sample, to NULL where there is none. */
void diagnose_join(struct tracker *tracker, const struct breather *breather);

struct diagnosis *diagnosis_new(void);
void diagnosis_free(struct diagnosis *diagnosis);

/* Once a sample, after the join and the owners: sets row.verdict on the selected entries. */
void diagnosis_update(struct diagnosis *diagnosis, struct tracker *tracker,
		      const struct breather *breather);
