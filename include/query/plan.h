/* What to ask a source for, so that a query and the fields in use can be answered. */
#pragma once

#include "query/query.h"

struct plan {
	struct request request;
	struct buf bytecode;
};

/* Replaces the selection, needs and bytecode of plan->request. needs is that of the output. */
int plan_make(struct plan *plan, const struct query *query, uint32_t needs, struct error *err);
void plan_free(struct plan *plan);
