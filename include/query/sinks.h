/* Stages between the sockets and a format. Each owns `next`, and starts afresh after a flush. */
#pragma once

#include "query/field_list.h"
#include "query/order.h"

/*
 * Passes rows on in order, and at most `top` of them unless that is 0. It keeps no more than that.
 */
struct sink *sort_new(const struct order *order, uint64_t top, struct sink *next);

/* Passes on the first `top` rows: of each flush if `renewed`, else of all. */
struct sink *limit_new(uint64_t top, bool renewed, struct sink *next);

struct grouping {
	struct field_list keys;	  /* with none there is always one group, which may be empty */
	struct field_list totals; /* each as field_summary() says */
	struct order order;	  /* by keys and totals only */
	uint64_t top;		  /* 0 for all groups */
	bool queues_in_bytes;	  /* else a group of listeners alone counts connections in them */
};

/* Passes on one row of cells for each group. */
struct sink *group_new(const struct grouping *grouping, struct sink *next);

/* Takes one row and asks for no more. */
struct sink *quiet_new(bool *matched);
