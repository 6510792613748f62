#include "resolver.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/thread.h"

enum {
	WORKERS_MAX = 128,
	/* A lookup takes a socket or two, and must leave most descriptors to the rest of us. */
	DESCRIPTORS_PER_WORKER = 8,
	/*
	 * Beyond this many addresses, those that the last sample did not use are dropped at once.
	 */
	IDLE_ENTRIES_MAX = 20000,
};

#define FIRST_ALLOWANCE (2 * USEC_PER_SEC)
#define LATER_ALLOWANCE (20 * USEC_PER_MSEC)
#define KEEP_UNUSED (60 * USEC_PER_SEC)
#define TRUST_NAME (300 * USEC_PER_SEC)
#define TRUST_FAILURE (60 * USEC_PER_SEC)

enum progress {
	QUEUED,
	UNDER_WAY,
	ANSWERED,
};

struct entry {
	char address[INET6_ADDRSTRLEN];
	enum progress progress;
	char *name; /* stays while it is looked up again */
	int64_t used_at, expires;
	uint32_t sample; /* in which it was queued */
};

/* The last to leave, of the owner and the workers, frees it. */
struct resolver {
	pthread_mutex_t lock;
	pthread_cond_t answered;
	VEC(struct entry) entries;
	struct map positions;
	size_t first_queued; /* none is queued before this */
	size_t awaited;	     /* entries of this sample that have no answer yet */
	size_t workers, workers_max;
	uint32_t sample;
	int64_t sample_began;
	int64_t allowance;
	bool never_waits, abandoned;
};

static uint64_t key_of(const char *address)
{
	return hash_bytes(0, address, strlen(address));
}

static struct entry *find_entry(struct resolver *resolver, const char *address)
{
	uint32_t position = map_get(&resolver->positions, key_of(address));

	return position == MAP_NONE ? NULL : &resolver->entries.items[position];
}

static void leave(struct resolver *resolver)
{
	bool last = resolver->abandoned && !resolver->workers;

	pthread_mutex_unlock(&resolver->lock);
	if (!last)
		return;
	for (size_t i = 0; i < resolver->entries.len; i++)
		free(resolver->entries.items[i].name);
	free(resolver->entries.items);
	map_free(&resolver->positions);
	pthread_cond_destroy(&resolver->answered);
	pthread_mutex_destroy(&resolver->lock);
	free(resolver);
}

static char *look_up(const char *address)
{
	struct sockaddr_in v4 = { .sin_family = AF_INET };
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };
	bool is_v6 = inet_pton(AF_INET6, address, &v6.sin6_addr) == 1;
	char name[NI_MAXHOST];

	if (is_v6 && IN6_IS_ADDR_V4MAPPED(&v6.sin6_addr)) {
		v4.sin_addr.s_addr = v6.sin6_addr.s6_addr32[3];
		is_v6 = false;
	} else if (!is_v6 && inet_pton(AF_INET, address, &v4.sin_addr) != 1) {
		return NULL;
	}
	if (getnameinfo(is_v6 ? (struct sockaddr *)&v6 : (struct sockaddr *)&v4,
			is_v6 ? sizeof(v6) : sizeof(v4), name, sizeof(name), NULL, 0, NI_NAMEREQD))
		return NULL;
	return mem_strdup(name);
}

static struct entry *next_queued(struct resolver *resolver)
{
	for (; resolver->first_queued < resolver->entries.len; resolver->first_queued++)
		if (resolver->entries.items[resolver->first_queued].progress == QUEUED)
			return &resolver->entries.items[resolver->first_queued];
	return NULL;
}

static void *work(void *context)
{
	struct resolver *resolver = context;

	pthread_mutex_lock(&resolver->lock);
	for (struct entry *entry; !resolver->abandoned && (entry = next_queued(resolver));) {
		const struct entry taken = *entry;

		entry->progress = UNDER_WAY;
		pthread_mutex_unlock(&resolver->lock);

		char *name = look_up(taken.address);

		pthread_mutex_lock(&resolver->lock);
		entry = find_entry(resolver, taken.address);
		free(entry->name);
		entry->name = name;
		entry->progress = ANSWERED;
		entry->expires = clock_mono() + (name ? TRUST_NAME : TRUST_FAILURE);
		resolver->awaited -= entry->sample == resolver->sample;
		pthread_cond_signal(&resolver->answered);
	}
	resolver->workers--;
	leave(resolver);
	return NULL;
}

static void enqueue(struct resolver *resolver, struct entry *entry)
{
	pthread_t worker;

	entry->progress = QUEUED;
	entry->sample = resolver->sample;
	resolver->awaited++;
	resolver->first_queued =
		MIN(resolver->first_queued, (size_t)(entry - resolver->entries.items));
	if (resolver->workers < resolver->workers_max && thread_start(&worker, work, resolver)) {
		pthread_detach(worker);
		resolver->workers++;
	}
}

static const struct entry *request(struct resolver *resolver, const char *address)
{
	struct entry *entry = find_entry(resolver, address);

	if (!entry) {
		map_add(&resolver->positions, key_of(address), (uint32_t)resolver->entries.len);
		entry = VEC_PUSH(&resolver->entries);
		*entry = (struct entry){ .progress = ANSWERED };
		memcpy(entry->address, address, strlen(address));
	}
	entry->used_at = resolver->sample_began;
	if (entry->progress == ANSWERED && entry->expires < resolver->sample_began)
		enqueue(resolver, entry);
	return entry;
}

/* Waits for one entry, or for all if that is NULL. What earlier samples left open is let be. */
static void await(struct resolver *resolver, const struct entry *entry)
{
	if (resolver->allowance <= 0 || (entry && entry->sample != resolver->sample))
		return;

	int64_t deadline = clock_mono() + resolver->allowance;
	const struct timespec until = clock_timespec(deadline);

	while (resolver->workers && (entry ? entry->progress != ANSWERED : resolver->awaited > 0))
		if (pthread_cond_clockwait(&resolver->answered, &resolver->lock, CLOCK_MONOTONIC,
					   &until))
			break;
	resolver->allowance = deadline - clock_mono();
}

void resolver_request(struct resolver *resolver, const char *address)
{
	if (strlen(address) >= INET6_ADDRSTRLEN)
		return;
	pthread_mutex_lock(&resolver->lock);
	request(resolver, address);
	pthread_mutex_unlock(&resolver->lock);
}

void resolver_wait(struct resolver *resolver)
{
	pthread_mutex_lock(&resolver->lock);
	await(resolver, NULL);
	pthread_mutex_unlock(&resolver->lock);
}

bool resolver_get(struct resolver *resolver, const char *address, struct buf *name)
{
	if (strlen(address) >= INET6_ADDRSTRLEN)
		return false;
	pthread_mutex_lock(&resolver->lock);

	const struct entry *entry = request(resolver, address);

	if (!entry->name)
		await(resolver, entry);
	if (entry->name)
		buf_puts(name, entry->name);
	pthread_mutex_unlock(&resolver->lock);
	return name->len;
}

static void drop_unused(struct resolver *resolver)
{
	int64_t patience = resolver->entries.len > IDLE_ENTRIES_MAX ? 0 : KEEP_UNUSED;
	size_t kept = 0;

	map_clear(&resolver->positions);
	for (size_t i = 0; i < resolver->entries.len; i++) {
		const struct entry *entry = &resolver->entries.items[i];
		int64_t unused = resolver->sample_began - entry->used_at;

		if (entry->progress != UNDER_WAY &&
		    unused > (entry->progress == QUEUED ? 0 : patience)) {
			free(entry->name);
			continue;
		}
		map_add(&resolver->positions, key_of(entry->address), (uint32_t)kept);
		resolver->entries.items[kept++] = *entry;
	}
	resolver->entries.len = kept;
	resolver->first_queued = 0;
}

void resolver_refresh(struct resolver *resolver)
{
	pthread_mutex_lock(&resolver->lock);
	if (resolver->entries.len && !resolver->never_waits)
		resolver->allowance = LATER_ALLOWANCE;
	drop_unused(resolver);
	resolver->sample++;
	resolver->sample_began = clock_mono();
	resolver->awaited = 0;
	pthread_mutex_unlock(&resolver->lock);
}

void resolver_never_wait(struct resolver *resolver)
{
	resolver->never_waits = true;
	resolver->allowance = 0;
}

struct resolver *resolver_new(void)
{
	struct resolver *resolver = MEM_NEW(struct resolver);
	struct rlimit files;

	getrlimit(RLIMIT_NOFILE, &files);
	resolver->workers_max =
		(size_t)MIN(files.rlim_cur / DESCRIPTORS_PER_WORKER + 1, WORKERS_MAX);
	resolver->allowance = FIRST_ALLOWANCE;
	resolver->sample_began = clock_mono();
	pthread_mutex_init(&resolver->lock, NULL);
	pthread_cond_init(&resolver->answered, NULL);
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	pthread_mutex_lock(&resolver->lock);
	resolver->abandoned = true;
	leave(resolver);
}
