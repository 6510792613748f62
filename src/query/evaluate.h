/* Running a part of a filter on a row. */
#pragma once

#include "filter.h"

enum outcome {
	NO,
	YES,
	MAYBE,	/* left to late data, or settled by the kernel */
	ABSENT, /* the socket lacks what is tested; counts as NO, also for != */
};

/* One test, before its "not" or its != is applied. */
enum outcome node_test(const struct node *node, const struct row *row);

/* Whether a test cannot be decided for this row, and so comes out as MAYBE. */
typedef bool node_doubt(const struct node *test, const struct row *row);

/* is_open may be NULL. Never ABSENT. */
enum outcome node_evaluate(const struct node *node, const struct row *row, node_doubt *is_open);
