#include "netns_tour.h"

#include "base/cpu.h"
#include "base/thread.h"
#include "netns_prune.h"

enum {
	WORKERS_MAX = 8,
	/* Rows that wait for their turn, in all; and of the namespace whose turn it is */
	WAITING_MAX = 2 << 20,
	HANDOVER_SIZE = 128 << 10,
	REFUSALS_NAMED = 5,
};

static void put_name(struct buf *out, const struct netns *netns)
{
	if (netns->name)
		buf_puts(out, netns->name);
	else
		buf_put_u64(out, netns->inode);
}

void refusals_add(struct refusals *refusals, const struct netns *netns, int result)
{
	if (!result || result == -ESRCH)
		return;
	refusals->code = -result;
	if (refusals->count && refusals->count <= REFUSALS_NAMED)
		buf_puts(&refusals->names, refusals->count < REFUSALS_NAMED ? ", " : " and more");
	if (refusals->count++ < REFUSALS_NAMED)
		put_name(&refusals->names, netns);
}

void refusals_report(struct refusals *refusals, struct notifier *notifier)
{
	if (refusals->count)
		notify(notifier, NOTICE_WARNING, "cannot enter network namespace%s %s: %s",
		       refusals->count > 1 ? "s" : "", buf_cstr(&refusals->names),
		       strerror(refusals->code));
	buf_free(&refusals->names);
	*refusals = (struct refusals){ 0 };
}

struct stop {
	struct tour *tour;
	const struct netns *netns;
	struct batch_store rows;
	int entry, result;
	struct error *failure;
	bool done;
};

struct tour {
	const struct tour_plan *plan;
	struct stop *stops;
	size_t count;

	pthread_mutex_t lock;
	pthread_cond_t rows_ready, room_made;
	size_t next;	/* the first stop that no worker has taken */
	size_t turn;	/* the stop whose rows are being emitted */
	size_t waiting; /* bytes */
	bool cancelled;
};

static bool has_turn(const struct stop *stop)
{
	return stop == &stop->tour->stops[stop->tour->turn];
}

static int keep_rows(void *context, const struct batch *batch, struct error *err)
{
	struct stop *stop = context;
	struct tour *tour = stop->tour;

	pthread_mutex_lock(&tour->lock);
	while (!tour->cancelled && tour->waiting > WAITING_MAX &&
	       (!has_turn(stop) || stop->rows.bytes.len >= HANDOVER_SIZE))
		pthread_cond_wait(&tour->room_made, &tour->lock);
	tour->waiting -= stop->rows.bytes.len;
	batch_store_add(&stop->rows, batch);
	tour->waiting += stop->rows.bytes.len;
	if (has_turn(stop) && stop->rows.bytes.len >= HANDOVER_SIZE)
		pthread_cond_signal(&tour->rows_ready);

	bool cancelled = tour->cancelled;

	pthread_mutex_unlock(&tour->lock);
	return cancelled;
}

/* The source lasts for one dump, since its socket would keep the namespace alive. */
static int dump_here(struct stop *stop, batch_fn *emit, void *context, struct error *err)
{
	struct request request = *stop->tour->plan->request;

	netns_prune(&request.selection);

	/* Its hints are about the kernel, so our own namespace has given them already. */
	struct source *source = source_live_new(stop->netns->inode, NULL);
	int result = source->dump(source, &request, emit, context, err);

	source->free(source);
	return result;
}

static void *work(void *context)
{
	struct tour *tour = context;

	pthread_mutex_lock(&tour->lock);
	while (!tour->cancelled && tour->next < tour->count) {
		struct stop *stop = &tour->stops[tour->next++];
		struct error err;

		pthread_mutex_unlock(&tour->lock);
		stop->entry = netns_enter(stop->netns);
		stop->result = stop->entry ? 0 : dump_here(stop, keep_rows, stop, &err);
		if (stop->result < 0)
			stop->failure = mem_dup(&err, sizeof(err));
		pthread_mutex_lock(&tour->lock);
		stop->done = true;
		if (has_turn(stop))
			pthread_cond_signal(&tour->rows_ready);
	}
	pthread_mutex_unlock(&tour->lock);
	return NULL;
}

static int emit_kept_rows(struct stop *stop, struct error *err)
{
	struct tour *tour = stop->tour;
	int result = 0;

	for (bool done = false; !done && !result;) {
		pthread_mutex_lock(&tour->lock);
		tour->turn = (size_t)(stop - tour->stops);
		pthread_cond_broadcast(&tour->room_made);
		while (!stop->done && stop->rows.bytes.len < HANDOVER_SIZE)
			pthread_cond_wait(&tour->rows_ready, &tour->lock);

		struct batch_store rows = stop->rows;

		done = stop->done;
		stop->rows = (struct batch_store){ 0 };
		tour->waiting -= rows.bytes.len;
		pthread_cond_broadcast(&tour->room_made);
		pthread_mutex_unlock(&tour->lock);

		result = batch_store_emit(&rows, tour->plan->emit, tour->plan->context, err);
		batch_store_free(&rows);
	}
	return result;
}

/* Rows are emitted only back at home, where names are to be looked up. */
static int visit(void *context, struct error *err)
{
	struct stop *stop = context;

	stop->done = true;
	stop->result = dump_here(stop, batch_store_keep, &stop->rows, err);
	stop->tour->waiting += stop->rows.bytes.len;
	if (stop->result < 0)
		stop->failure = mem_dup(err, sizeof(*err));
	return 0;
}

/* For a host that has no thread to spare. */
static int visit_in_person(struct stop *stop, struct error *err)
{
	int result = netns_visit(stop->tour->plan->list, stop->netns->inode, visit, stop, err);

	if (stop->done)
		return result;
	stop->entry = result;
	stop->done = true;
	return 0;
}

static int conclude(const struct stop *stop, struct refusals *refusals, struct error *err)
{
	AUTO_BUF name = { 0 };

	refusals_add(refusals, stop->netns, stop->entry);
	if (!stop->failure)
		return 0;
	*err = *stop->failure;
	put_name(&name, stop->netns);
	return error_prefix(err, stop->result, "network namespace %s", buf_cstr(&name));
}

static int emit_in_turn(struct tour *tour, bool has_workers, struct error *err)
{
	const struct tour_plan *plan = tour->plan;
	struct refusals refusals = { 0 };
	int result = plan->own->dump(plan->own, plan->request, plan->emit, plan->context, err);

	for (struct stop *stop = tour->stops; !result && stop < tour->stops + tour->count; stop++) {
		if (!has_workers)
			result = visit_in_person(stop, err);
		if (!result)
			result = emit_kept_rows(stop, err);
		if (!result)
			result = conclude(stop, &refusals, err);
	}
	refusals_report(&refusals, plan->notifier);
	return result;
}

static void end_tour(struct tour *tour, const pthread_t *workers, size_t count)
{
	pthread_mutex_lock(&tour->lock);
	tour->cancelled = true;
	pthread_cond_broadcast(&tour->room_made);
	pthread_mutex_unlock(&tour->lock);
	while (count)
		pthread_join(workers[--count], NULL);
	for (size_t i = 0; i < tour->count; i++) {
		batch_store_free(&tour->stops[i].rows);
		free(tour->stops[i].failure);
	}
	free(tour->stops);
}

int netns_tour(const struct tour_plan *plan, struct error *err)
{
	size_t count = plan->list->all.len - 1;
	struct tour tour = {
		.plan = plan,
		.stops = mem_alloc(count, sizeof(struct stop)),
		.count = count,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.rows_ready = PTHREAD_COND_INITIALIZER,
		.room_made = PTHREAD_COND_INITIALIZER,
	};
	pthread_t workers[WORKERS_MAX];
	size_t cpus = (size_t)cpu_count();
	size_t wanted = MIN(MIN(count, cpus), WORKERS_MAX);
	size_t started = 0;

	for (size_t i = 0; i < count; i++)
		tour.stops[i] =
			(struct stop){ .tour = &tour, .netns = &plan->list->all.items[i + 1] };
	while (started < wanted && thread_start(&workers[started], work, &tour))
		started++;

	int result = emit_in_turn(&tour, started, err);

	end_tour(&tour, workers, started);
	return result;
}
