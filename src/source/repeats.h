/* A dump resumes by position, so under churn it can send a socket again. This drops the repeats. */
#pragma once

#include "base/map.h"
#include "tables.h"

/* Set dump, and zero the rest. One serves one dump. */
struct repeats {
	const struct dump *dump;  /* where the rows go */
	struct map recent, older; /* of cookies */
};

/* Its context is a struct repeats. */
batch_fn repeats_drop;

void repeats_free(struct repeats *repeats);
