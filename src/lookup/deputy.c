#include "deputy.h"

#include <time.h>

#include "base/clock.h"
#include "base/thread.h"
#include "lookup/live_host.h"

enum {
	PATIENCE_USEC = 40 * USEC_PER_MSEC,
	/* With this many reads hanging, /proc is given up until one returns. */
	STUCK_MAX = 16,
};

struct deputy {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct question question;
	char *answer;
	bool busy;
	bool stale; /* its host is due a refresh */
	bool dismissed;
	bool orphaned; /* dismissed while busy, so the thread must free this */
};

static uint32_t pid_of(const struct question *question)
{
	bool of_holder = question->fact == FACT_BLOCKED_IN || question->fact == FACT_SOCKET_CONTEXT;

	return (uint32_t)(of_holder ? question->key >> 32 : question->key);
}

static void destroy(struct deputy *deputy)
{
	pthread_cond_destroy(&deputy->changed);
	pthread_mutex_destroy(&deputy->lock);
	free(deputy->answer);
	free(deputy);
}

/* With a host of its own, since one serves one thread only. */
static void *serve(void *context)
{
	struct deputy *deputy = context;
	struct host *host = live_host_new(&(struct live_host_options){ 0 });

	pthread_mutex_lock(&deputy->lock);
	while (!deputy->dismissed) {
		if (!deputy->busy) {
			pthread_cond_wait(&deputy->changed, &deputy->lock);
			continue;
		}
		if (deputy->stale)
			host->refresh(host);
		deputy->stale = false;
		pthread_mutex_unlock(&deputy->lock);

		const char *answer = host->ask(host, &deputy->question);

		pthread_mutex_lock(&deputy->lock);
		free(deputy->answer);
		deputy->answer = answer ? mem_strdup(answer) : NULL;
		deputy->busy = false;
		pthread_cond_broadcast(&deputy->changed);
	}

	bool orphaned = deputy->orphaned;

	pthread_mutex_unlock(&deputy->lock);
	host->free(host);
	if (orphaned)
		destroy(deputy);
	return NULL;
}

static struct deputy *appoint(void)
{
	struct deputy *deputy = MEM_NEW(struct deputy);

	pthread_mutex_init(&deputy->lock, NULL);
	pthread_cond_init(&deputy->changed, NULL);
	if (thread_start(&deputy->thread, serve, deputy))
		return deputy;
	destroy(deputy);
	return NULL;
}

static void dismiss(struct deputy *deputy)
{
	pthread_t thread = deputy->thread;

	pthread_mutex_lock(&deputy->lock);

	bool busy = deputy->busy;

	deputy->dismissed = true;
	deputy->orphaned = busy;
	pthread_cond_broadcast(&deputy->changed);
	pthread_mutex_unlock(&deputy->lock);
	if (busy) {
		pthread_detach(thread);
	} else {
		pthread_join(thread, NULL);
		destroy(deputy);
	}
}

/* False if it is still at work when patience ends. */
static bool consult(struct deputy *deputy, const struct question *question)
{
	int64_t end = clock_mono() + PATIENCE_USEC;
	const struct timespec deadline = { end / USEC_PER_SEC, (long)(end % USEC_PER_SEC * 1000) };

	pthread_mutex_lock(&deputy->lock);
	deputy->question = *question;
	deputy->busy = true;
	pthread_cond_broadcast(&deputy->changed);
	while (deputy->busy &&
	       !pthread_cond_clockwait(&deputy->changed, &deputy->lock, CLOCK_MONOTONIC, &deadline))
		continue;

	bool done = !deputy->busy;

	pthread_mutex_unlock(&deputy->lock);
	return done;
}

enum deputy_result deputies_ask(struct deputies *deputies, const struct question *question,
				struct buf *answer)
{
	for (size_t i = 0; i < deputies->stuck.len; i++)
		if (i + 1 == STUCK_MAX ||
		    pid_of(&deputies->stuck.items[i]->question) == pid_of(question))
			return DEPUTY_NO_ANSWER;
	if (!deputies->current && !(deputies->current = appoint()))
		return DEPUTY_UNAVAILABLE;
	if (!consult(deputies->current, question)) {
		*VEC_PUSH(&deputies->stuck) = deputies->current;
		deputies->current = NULL;
		return DEPUTY_NO_ANSWER;
	}
	if (!deputies->current->answer)
		return DEPUTY_NO_ANSWER;
	buf_puts(answer, deputies->current->answer);
	return DEPUTY_ANSWERED;
}

void deputies_refresh(struct deputies *deputies)
{
	for (size_t i = deputies->stuck.len; i--;) {
		struct deputy *deputy = deputies->stuck.items[i];

		pthread_mutex_lock(&deputy->lock);

		bool busy = deputy->busy;

		pthread_mutex_unlock(&deputy->lock);
		if (!busy) {
			dismiss(deputy);
			deputies->stuck.items[i] = deputies->stuck.items[--deputies->stuck.len];
		}
	}
	if (deputies->current) {
		pthread_mutex_lock(&deputies->current->lock);
		deputies->current->stale = true;
		pthread_mutex_unlock(&deputies->current->lock);
	}
}

void deputies_free(struct deputies *deputies)
{
	if (deputies->current)
		dismiss(deputies->current);
	for (size_t i = 0; i < deputies->stuck.len; i++)
		dismiss(deputies->stuck.items[i]);
	free(deputies->stuck.items);
}
