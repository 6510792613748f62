#include "query_job.h"

#include <stdatomic.h>

#include "base/thread.h"
#include "lookup/live_host.h"

struct query_job {
	struct query_text text;
	const char *line;
	struct query query;
	struct error err;
	int result;
	atomic_int users; /* the caller, and the thread until it has its result */
};

void query_job_free(struct query_job *job)
{
	if (!job || --job->users)
		return;
	query_free(&job->query);
	free((void *)job->line);
	free(job);
}

/* A host serves one thread only. */
static void *work(void *context)
{
	struct query_job *job = context;
	struct host *host = live_host_new(&(struct live_host_options){ 0 });

	job->text.host = host;
	job->result = query_parse(&job->query, &job->text, &job->err);
	host->free(host);
	query_job_free(job);
	return NULL;
}

struct query_job *query_job_start(const struct query_text *text)
{
	struct query_job *job = MEM_NEW(struct query_job);
	pthread_t thread;

	job->line = mem_strdup(text->words[0]);
	job->text = *text;
	job->text.words = &job->line;
	job->users = 2;
	if (thread_start(&thread, work, job))
		pthread_detach(thread);
	else
		work(job);
	return job;
}

int query_job_result(struct query_job *job, struct query *query, struct error *err)
{
	if (job->users > 1)
		return -EINPROGRESS;
	*query = job->query;
	*err = job->err;
	job->query = (struct query){ 0 };
	return job->result;
}
