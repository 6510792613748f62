#include "background_host.h"

#include "base/thread.h"
#include "lookup/live_host.h"

struct errand {
	struct question question;
	char *answer;
	char *news; /* the thread's answer, until it is collected */
	enum {
		ERRAND_IDLE,
		ERRAND_QUEUED,
		ERRAND_RUNNING,
		ERRAND_ANSWERED,
	} state;
	bool asked; /* since the last refresh */
};

struct background {
	struct host host;
	struct host *direct;
	pthread_mutex_t lock; /* of all that follows */
	VEC(struct errand *) errands;
	bool working;	/* a thread runs until no errand is queued */
	bool abandoned; /* that thread must free all this */
};

static struct background *background_of(struct host *host)
{
	return CONTAINER_OF(host, struct background, host);
}

static bool may_block(enum fact fact)
{
	return fact == FACT_USER || fact >= FACT_CGROUP_PATH;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static char *copy_of(const char *text)
{
	return text ? mem_strdup(text) : NULL;
}

static void errand_free(struct errand *errand)
{
	free((void *)errand->question.name);
	free(errand->answer);
	free(errand->news);
	free(errand);
}

static void destroy(struct background *background)
{
	for (size_t i = 0; i < background->errands.len; i++)
		errand_free(background->errands.items[i]);
	free(background->errands.items);
	pthread_mutex_destroy(&background->lock);
	free(background);
}

static struct errand *next_queued(const struct background *background)
{
	for (size_t i = 0; i < background->errands.len; i++)
		if (background->errands.items[i]->state == ERRAND_QUEUED)
			return background->errands.items[i];
	return NULL;
}

/* A host serves one thread only. */
static void *work(void *context)
{
	struct background *background = context;
	struct host *host = live_host_new(&(struct live_host_options){ 0 });
	struct errand *errand;

	pthread_mutex_lock(&background->lock);
	while (!background->abandoned && (errand = next_queued(background))) {
		errand->state = ERRAND_RUNNING;
		pthread_mutex_unlock(&background->lock);

		char *news = copy_of(host->ask(host, &errand->question));

		pthread_mutex_lock(&background->lock);
		errand->news = news;
		errand->state = ERRAND_ANSWERED;
	}
	background->working = false;

	bool abandoned = background->abandoned;

	pthread_mutex_unlock(&background->lock);
	host->free(host);
	if (abandoned)
		destroy(background);
	return NULL;
}

static struct errand *errand_for(struct background *background, const struct question *question)
{
	for (size_t i = 0; i < background->errands.len; i++) {
		const struct question *known = &background->errands.items[i]->question;

		if (known->fact == question->fact && known->key == question->key &&
		    same_text(known->name, question->name))
			return background->errands.items[i];
	}

	struct errand *errand = MEM_NEW(struct errand);

	errand->question = *question;
	errand->question.name = copy_of(question->name);
	return *VEC_PUSH(&background->errands) = errand;
}

/* These hold for as long as a socket is on screen, and some are dear to find. */
static bool is_lasting(enum fact fact)
{
	return fact <= FACT_POD;
}

static const char *ask(struct host *host, const struct question *question)
{
	struct background *background = background_of(host);
	pthread_t thread;

	if (!may_block(question->fact))
		return background->direct->ask(background->direct, question);
	pthread_mutex_lock(&background->lock);

	size_t known = background->errands.len;
	struct errand *errand = errand_for(background, question);
	bool is_new = background->errands.len > known;

	if (is_new ||
	    (!errand->asked && errand->state == ERRAND_IDLE && !is_lasting(question->fact)))
		errand->state = ERRAND_QUEUED;
	errand->asked = true;
	if (errand->state == ERRAND_QUEUED && !background->working) {
		background->working = thread_start(&thread, work, background);
		if (background->working)
			pthread_detach(thread);
	}
	pthread_mutex_unlock(&background->lock);
	return errand->answer;
}

static void refresh(struct host *host)
{
	struct background *background = background_of(host);
	size_t kept = 0;

	pthread_mutex_lock(&background->lock);
	for (size_t i = 0; i < background->errands.len; i++) {
		struct errand *errand = background->errands.items[i];

		if (errand->asked || errand->state == ERRAND_RUNNING) {
			errand->asked = false;
			background->errands.items[kept++] = errand;
		} else {
			errand_free(errand);
		}
	}
	background->errands.len = kept;
	pthread_mutex_unlock(&background->lock);
}

bool background_host_collect(struct host *host)
{
	struct background *background = background_of(host);
	bool changed = false;

	pthread_mutex_lock(&background->lock);
	for (size_t i = 0; i < background->errands.len; i++) {
		struct errand *errand = background->errands.items[i];

		if (errand->state != ERRAND_ANSWERED)
			continue;
		changed |= !same_text(errand->answer, errand->news);
		free(errand->answer);
		errand->answer = errand->news;
		errand->news = NULL;
		errand->state = ERRAND_IDLE;
	}
	pthread_mutex_unlock(&background->lock);
	return changed;
}

bool background_host_is_busy(struct host *host)
{
	struct background *background = background_of(host);
	bool busy = false;

	pthread_mutex_lock(&background->lock);
	for (size_t i = 0; i < background->errands.len; i++)
		busy |= background->errands.items[i]->state != ERRAND_IDLE;
	pthread_mutex_unlock(&background->lock);
	return busy;
}

static struct holders holders(struct host *host, uint32_t inode)
{
	struct host *direct = background_of(host)->direct;

	return direct->holders(direct, inode);
}

static void free_host(struct host *host)
{
	struct background *background = background_of(host);

	pthread_mutex_lock(&background->lock);
	background->abandoned = true;

	bool working = background->working;

	pthread_mutex_unlock(&background->lock);
	if (!working)
		destroy(background);
}

struct host *background_host_new(struct host *direct)
{
	struct background *background = MEM_NEW(struct background);

	background->host = (struct host){
		.ask = ask, .refresh = refresh, .holders = holders, .free = free_host
	};
	background->direct = direct;
	pthread_mutex_init(&background->lock, NULL);
	return &background->host;
}
