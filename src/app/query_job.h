/* Parsing a filter on a thread of its own, because its host names may take long to look up. */
#pragma once

#include "query/query.h"

struct query_job;

/* Copies the text, which has one word. Its host is not used. */
struct query_job *query_job_start(const struct query_text *text);
/* -EINPROGRESS until it has ended; then the result of query_parse(), once. */
int query_job_result(struct query_job *job, struct query *query, struct error *err);
/* Does not wait: a job that still runs frees itself. Takes NULL. */
void query_job_free(struct query_job *job);
