#include "deputy.h"

#include <time.h>

#include "base/clock.h"
#include "base/thread.h"
#include "lookup/live_host.h"
#include "memo.h"

enum {
	HANGS_AFTER = 5 * USEC_PER_MSEC,
	WORKERS_MAX = 16, /* with this many reads hanging, the rest wait until one returns */
};

struct errand {
	struct question question;
	uint64_t subject;
	int64_t since; /* it began to run */
	enum {
		ERRAND_QUEUED,
		ERRAND_RUNNING,
		ERRAND_ANSWERED,
		ERRAND_AGEING
	} state;
	char *answer;
};

struct deputy {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	VEC(struct errand *) errands; /* until their answers are fetched */
	unsigned workers, idle;
	uint64_t refreshes;
	bool abandoned; /* the last worker frees all this */
};

struct deputy *deputy_new(void)
{
	struct deputy *deputy = MEM_NEW(struct deputy);

	pthread_mutex_init(&deputy->lock, NULL);
	pthread_cond_init(&deputy->changed, NULL);
	return deputy;
}

static void drop(struct deputy *deputy, size_t position)
{
	struct errand *errand = deputy->errands.items[position];

	deputy->errands.items[position] = deputy->errands.items[--deputy->errands.len];
	free((void *)errand->question.name);
	free(errand->answer);
	free(errand);
}

static void unlock_for_good(struct deputy *deputy)
{
	bool last = deputy->abandoned && !deputy->workers;

	pthread_mutex_unlock(&deputy->lock);
	if (!last)
		return;
	while (deputy->errands.len)
		drop(deputy, 0);
	free(deputy->errands.items);
	pthread_cond_destroy(&deputy->changed);
	pthread_mutex_destroy(&deputy->lock);
	free(deputy);
}

void deputy_free(struct deputy *deputy)
{
	pthread_mutex_lock(&deputy->lock);
	deputy->abandoned = true;
	pthread_cond_broadcast(&deputy->changed);
	unlock_for_good(deputy);
}

/* Of those that have been running since a time or longer; about any subject if that is NULL. */
static unsigned count_running(const struct deputy *deputy, const uint64_t *subject, int64_t since)
{
	unsigned count = 0;

	for (size_t i = 0; i < deputy->errands.len; i++) {
		const struct errand *errand = deputy->errands.items[i];

		count += errand->state == ERRAND_RUNNING && errand->since <= since &&
			 (!subject || errand->subject == *subject);
	}
	return count;
}

static struct errand *next_errand(const struct deputy *deputy)
{
	for (size_t i = 0; i < deputy->errands.len; i++) {
		struct errand *errand = deputy->errands.items[i];

		if (errand->state == ERRAND_QUEUED &&
		    !count_running(deputy, &errand->subject, INT64_MAX))
			return errand;
	}
	return NULL;
}

/* With a host of its own, since one serves one thread only. One worker stays when all is done. */
static void *work(void *context)
{
	struct deputy *deputy = context;
	struct host *host = live_host_new(&(struct live_host_options){ 0 });
	uint64_t refreshes = 0;
	struct errand *errand;

	pthread_mutex_lock(&deputy->lock);
	while (!deputy->abandoned && ((errand = next_errand(deputy)) || !deputy->idle)) {
		if (!errand) {
			deputy->idle++;
			pthread_cond_wait(&deputy->changed, &deputy->lock);
			deputy->idle--;
			continue;
		}
		if (refreshes != deputy->refreshes)
			host->refresh(host);
		refreshes = deputy->refreshes;
		errand->state = ERRAND_RUNNING;
		errand->since = clock_mono();
		pthread_mutex_unlock(&deputy->lock);

		const char *answer = host->ask(host, &errand->question);

		pthread_mutex_lock(&deputy->lock);
		errand->answer = answer ? mem_strdup(answer) : NULL;
		errand->state = ERRAND_ANSWERED;
		pthread_cond_broadcast(&deputy->changed);
	}
	host->free(host);
	deputy->workers--;
	unlock_for_good(deputy);
	return NULL;
}

/* Whether some worker is free to take an errand, or soon will be. */
static bool find_worker(struct deputy *deputy, int64_t hanging_since)
{
	pthread_t thread;

	if (deputy->workers > count_running(deputy, NULL, hanging_since))
		return true;
	if (deputy->workers == WORKERS_MAX || !thread_start(&thread, work, deputy))
		return false;
	pthread_detach(thread);
	deputy->workers++;
	return true;
}

static void add_errand(struct deputy *deputy, const struct question *question, uint64_t subject)
{
	struct errand *errand = MEM_NEW(struct errand);

	*errand = (struct errand){ *question, subject };
	errand->question.name = question->name ? mem_strdup(question->name) : NULL;
	*VEC_PUSH(&deputy->errands) = errand;
	pthread_cond_broadcast(&deputy->changed);
}

enum deputy_result deputy_ask(struct deputy *deputy, const struct question *question,
			      uint64_t subject, int64_t deadline, struct buf *answer)
{
	const struct timespec end = clock_timespec(deadline);
	int64_t hanging_since = clock_mono() - HANGS_AFTER;
	enum deputy_result result = DEPUTY_NOT_YET;
	size_t at = 0;

	pthread_mutex_lock(&deputy->lock);
	while (at < deputy->errands.len &&
	       !same_question(&deputy->errands.items[at]->question, question))
		at++;

	bool waits = at == deputy->errands.len;

	if (waits)
		add_errand(deputy, question, subject);

	struct errand *errand = deputy->errands.items[at];

	if (errand->state == ERRAND_QUEUED)
		waits &= !count_running(deputy, &subject, hanging_since) &&
			 find_worker(deputy, hanging_since);
	while (waits && errand->state < ERRAND_ANSWERED)
		waits = !pthread_cond_clockwait(&deputy->changed, &deputy->lock, CLOCK_MONOTONIC,
						&end);
	if (!deputy->workers)
		result = DEPUTY_UNAVAILABLE;
	else if (errand->state >= ERRAND_ANSWERED)
		result = errand->answer ? DEPUTY_ANSWERED : DEPUTY_NO_ANSWER;
	if (result == DEPUTY_ANSWERED)
		buf_puts(answer, errand->answer);
	if (result != DEPUTY_NOT_YET)
		drop(deputy, at);
	pthread_mutex_unlock(&deputy->lock);
	return result;
}

bool deputy_is_behind(struct deputy *deputy)
{
	pthread_mutex_lock(&deputy->lock);

	bool behind = deputy->errands.len;

	pthread_mutex_unlock(&deputy->lock);
	return behind;
}

/* A late answer serves the next sample too. What has not begun is asked again if it matters. */
void deputy_refresh(struct deputy *deputy)
{
	pthread_mutex_lock(&deputy->lock);
	deputy->refreshes++;
	for (size_t i = deputy->errands.len; i--;) {
		struct errand *errand = deputy->errands.items[i];

		if (errand->state == ERRAND_ANSWERED)
			errand->state = ERRAND_AGEING;
		else if (errand->state != ERRAND_RUNNING)
			drop(deputy, i);
	}
	pthread_mutex_unlock(&deputy->lock);
}
