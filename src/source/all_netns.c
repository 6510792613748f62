/*
 * Follows namespaces as they come and go. Only a subscription holds one, and lets go of it in time.
 */
#include "source/all_netns.h"

#include <sys/epoll.h>
#include <sys/resource.h>

#include "netns_tour.h"
#include "tables.h"

enum {
	READY_MAX = 64,
};

/* Discovery reads a link for every thread on the machine. */
#define DISCOVERY_PAUSE (500 * USEC_PER_MSEC)

struct subscription {
	uint32_t netns;
	struct source *source;
};

struct all_netns {
	struct source source;
	struct netns_list *list;
	struct notifier *notifier;
	struct source *own;
	int64_t next_discovery;
	unsigned unix_lookups;
	bool told_hidden;
	bool touring; /* the tour and its workers point into the list, which must then stay */

	/* While subscribed */
	struct request request;
	int epoll, timer;
	VEC(struct subscription) subscriptions;
};

static struct all_netns *all_of(struct source *source)
{
	return CONTAINER_OF(source, struct all_netns, source);
}

static int discover(struct all_netns *all, struct error *err)
{
	if (all->touring || clock_mono() < all->next_discovery)
		return 0;

	int result = netns_discover(all->list, err);

	all->next_discovery = clock_mono() + DISCOVERY_PAUSE;
	if (!result && all->list->hidden && !all->told_hidden)
		notify(all->notifier, NOTICE_WARNING,
		       "namespaces may be missing: %zu process%s may not be looked into",
		       all->list->hidden, all->list->hidden > 1 ? "es" : "");
	all->told_hidden |= all->list->hidden > 0;
	return result;
}

static int all_dump(struct source *source, const struct request *request, batch_fn *emit,
		    void *context, struct error *err)
{
	struct all_netns *all = all_of(source);
	struct tour_plan plan = { all->list, all->own, request, all->notifier, emit, context };
	int result = discover(all, err);

	if (result < 0)
		return result;
	all->unix_lookups = 0;
	all->touring = true;
	result = netns_tour(&plan, err);
	all->touring = false;
	return result;
}

struct search {
	const struct request *request;
	const struct sock *sock;
	struct batch_store found;
	bool entered;
};

static int find_here(void *context, struct error *err)
{
	struct search *search = context;
	struct source *source = source_live_new(search->sock->netns, NULL);
	int result = source->find(source, search->request, search->sock, batch_store_keep,
				  &search->found, err);

	source->free(source);
	search->entered = true;
	return result;
}

static int all_find(struct source *source, const struct request *request, const struct sock *sock,
		    batch_fn *emit, void *context, struct error *err)
{
	struct all_netns *all = all_of(source);
	struct search search = { .request = request, .sock = sock };

	if (!sock->netns)
		return all->own->find(all->own, request, sock, emit, context, err);
	if (sock->table == TABLE_UNIX && all->unix_lookups++ >= UNIX_LOOKUPS_PER_DUMP)
		return PRESENCE_UNKNOWN;

	int presence = netns_visit(all->list, sock->netns, find_here, &search, err);
	int result = presence < 0 ? 0 : batch_store_emit(&search.found, emit, context, err);

	batch_store_free(&search.found);
	if (!search.entered)
		return presence == -ESRCH ? PRESENCE_GONE : PRESENCE_UNKNOWN;
	return result < 0 ? result : presence;
}

struct newcomer {
	struct all_netns *all;
	uint32_t netns;
};

static int subscribe_here(void *context, struct error *err)
{
	const struct newcomer *newcomer = context;
	struct all_netns *all = newcomer->all;
	struct source *source = source_live_new(newcomer->netns, all->notifier);
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = source };
	int fd = source->subscribe(source, &all->request, err);

	if (fd >= 0 && epoll_ctl(all->epoll, EPOLL_CTL_ADD, fd, &event) < 0)
		fd = error_set(err, errno, "cannot wait for close events");
	if (fd < 0) {
		source->free(source);
		return fd;
	}
	*VEC_PUSH(&all->subscriptions) = (struct subscription){ newcomer->netns, source };
	return 0;
}

static void subscribe_newcomers(struct all_netns *all)
{
	struct refusals refusals = { 0 };
	struct map known = { 0 };
	struct error ignored;

	for (size_t i = 0; i < all->subscriptions.len; i++)
		map_add(&known, all->subscriptions.items[i].netns, 0);
	for (size_t i = 1; i < all->list->all.len; i++) {
		const struct netns *netns = &all->list->all.items[i];
		struct newcomer newcomer = { all, netns->inode };

		if (map_get(&known, netns->inode) == MAP_NONE)
			refusals_add(&refusals, netns,
				     netns_visit(all->list, netns->inode, subscribe_here, &newcomer,
						 &ignored));
	}
	refusals_report(&refusals, all->notifier);
	map_free(&known);
}

static int drain_one(struct all_netns *all, struct source *source, batch_fn *emit, void *context,
		     struct error *err)
{
	uint64_t lost = source->lost;
	int result = source->drain(source, emit, context, err);

	all->source.lost += source->lost - lost;
	return result;
}

static int follow_namespaces(struct all_netns *all, batch_fn *emit, void *context,
			     struct error *err)
{
	int result = discover(all, err);
	size_t kept = 0;

	for (size_t i = 0; i < all->subscriptions.len; i++) {
		struct subscription subscription = all->subscriptions.items[i];

		if (result || netns_find(all->list, subscription.netns)) {
			all->subscriptions.items[kept++] = subscription;
			continue;
		}
		result = drain_one(all, subscription.source, emit, context, err);
		subscription.source->free(subscription.source);
	}
	all->subscriptions.len = kept;
	if (!result)
		subscribe_newcomers(all);
	return result;
}

static int all_drain(struct source *source, batch_fn *emit, void *context, struct error *err)
{
	struct all_netns *all = all_of(source);
	struct epoll_event ready[READY_MAX];
	int result = 0;
	uint64_t ticks;

	if (all->epoll < 0)
		return 0;
	/* Epoll takes turns among the ready, so these rounds reach every one of them. */
	for (size_t seen = 0; !result && seen <= all->subscriptions.len; seen += READY_MAX) {
		int count = epoll_wait(all->epoll, ready, READY_MAX, 0);

		for (int i = 0; !result && i < count; i++)
			if (ready[i].data.ptr)
				result = drain_one(all, ready[i].data.ptr, emit, context, err);
		if (count < READY_MAX)
			break;
	}
	if (!result && read(all->timer, &ticks, sizeof(ticks)) > 0)
		result = follow_namespaces(all, emit, context, err);
	return result;
}

static void all_unsubscribe(struct source *source)
{
	struct all_netns *all = all_of(source);

	for (size_t i = 0; i < all->subscriptions.len; i++)
		all->subscriptions.items[i].source->free(all->subscriptions.items[i].source);
	all->subscriptions.len = 0;
	fd_cleanup(&all->epoll);
	fd_cleanup(&all->timer);
	all->epoll = all->timer = -1;
}

/* A socket for each namespace can be more than the usual soft limit allows. */
static void raise_descriptor_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

static int start_timer(struct all_netns *all, struct error *err)
{
	struct epoll_event event = { .events = EPOLLIN };

	all->epoll = epoll_create1(EPOLL_CLOEXEC);
	all->timer = clock_ticker_open(USEC_PER_SEC);
	if (all->epoll < 0 || all->timer < 0 ||
	    epoll_ctl(all->epoll, EPOLL_CTL_ADD, all->timer, &event) < 0)
		return error_set(err, errno, "cannot wait for close events");
	return 0;
}

static int all_subscribe(struct source *source, const struct request *request, struct error *err)
{
	struct all_netns *all = all_of(source);

	all_unsubscribe(source);
	raise_descriptor_limit();
	all->request = *request;
	/* Its owner may replace the bytecode, which events have no use for. */
	all->request.bytecode = (struct str){ 0 };

	int result = discover(all, err);

	if (!result)
		result = start_timer(all, err);
	if (!result)
		result = subscribe_here(&(struct newcomer){ all, 0 }, err);
	if (result < 0) {
		all_unsubscribe(source);
		return result;
	}
	subscribe_newcomers(all);
	return all->epoll;
}

static void all_free(struct source *source)
{
	struct all_netns *all = all_of(source);

	all_unsubscribe(source);
	free(all->subscriptions.items);
	all->own->free(all->own);
	free(all);
}

struct source *source_all_netns_new(struct netns_list *list, struct notifier *notifier)
{
	struct all_netns *all = MEM_NEW(struct all_netns);

	*all = (struct all_netns){
		.source = { .dump = all_dump,
			    .find = all_find,
			    .subscribe = all_subscribe,
			    .unsubscribe = all_unsubscribe,
			    .drain = all_drain,
			    .free = all_free },
		.list = list,
		.notifier = notifier,
		.own = source_live_new(0, notifier),
		.epoll = -1,
		.timer = -1,
	};
	return &all->source;
}
