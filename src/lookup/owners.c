/* Decides what each search has to read: everything at first, and later only what has changed. */
#include "owners.h"

#include <sys/syscall.h>

#include <linux/kcmp.h>

#include "base/clock.h"
#include "fd_refresh.h"
#include "holder_index.h"

/* After a hunt that found nothing, the next waits this long for each descriptor that it read. */
#define HUNT_PAUSE_PER_READ (5 * USEC_PER_MSEC)
#define HUNT_PAUSE_MAX (5 * USEC_PER_SEC)

struct owners {
	struct notifier *notifier;
	struct fd_scanner scanner;
	bool has_proc;
	fd_tables tables; /* by pid, then tid */
	struct holder_index index;
	bool hunt_due; /* a socket has appeared whose holder was not where we expected */
	int64_t next_hunt_at;
};

static void drop_tables(fd_tables *tables)
{
	for (size_t i = 0; i < tables->len; i++)
		fd_table_clear(&tables->items[i]);
	free(tables->items);
	*tables = (fd_tables){ 0 };
}

struct census {
	fd_tables old, new;
	size_t at; /* in old */
};

/* Tasks come in order. Takes over what is known of one, or starts afresh. */
static struct fd_table *enrol(struct census *census, uint32_t pid, uint32_t tid)
{
	struct fd_table *table = VEC_PUSH(&census->new);

	*table = (struct fd_table){ .pid = pid, .tid = tid, .cpu_time = -1, .needs_scan = true };
	for (; census->at < census->old.len; census->at++) {
		struct fd_table *old = &census->old.items[census->at];

		if (old->pid > pid || (old->pid == pid && old->tid > tid))
			break;
		if (old->pid == pid && old->tid == tid) {
			*table = *old;
			old->slots = NULL;
		}
	}
	return table;
}

/* Threads nearly always share one table, which is then read only once. */
static void enrol_threads(const struct owners *owners, struct census *census, uint32_t pid)
{
	id_list tids = { 0 };
	uint32_t reader = 0;

	if (task_list_threads(pid, &tids) < 0)
		*VEC_PUSH(&tids) = pid;
	for (size_t i = 0; i < tids.len; i++) {
		struct fd_table *table = enrol(census, pid, tids.items[i]);
		bool shared = reader && owners->scanner.own_pids &&
			      syscall(SYS_kcmp, reader, table->tid, KCMP_FILES, 0, 0) == 0;

		table->needs_scan |= shared != table->shared;
		table->shared = shared;
		if (!shared)
			reader = table->tid;
	}
	free(tids.items);
}

static int take_census(struct owners *owners, struct error *err)
{
	struct census census = { .old = owners->tables };
	id_list pids = { 0 };
	int result = proc_list_ids(proc_root(), &pids);

	if (result < 0)
		return error_set(err, -result, "cannot list the processes in %s", proc_root());
	for (size_t i = 0; i < pids.len; i++) {
		if (owners->scanner.threads)
			enrol_threads(owners, &census, pids.items[i]);
		else
			enrol(&census, pids.items[i], pids.items[i]);
	}
	free(pids.items);
	drop_tables(&census.old);
	owners->tables = census.new;
	return 0;
}

static int scan_marked(struct owners *owners, const struct fd_refresh *refresh, struct error *err)
{
	int result = fd_scan(&owners->scanner, &owners->tables, refresh->breather, err);

	for (size_t i = 0; !result && i < owners->tables.len; i++) {
		struct fd_table *table = &owners->tables.items[i];

		if (!table->needs_scan)
			continue;
		table->needs_scan = table->miscounted = false;
		table->scanned_at = table->swept_at = table->counted_at = refresh->now;
		table->unverified = 0;
	}
	return result;
}

/* Without a list of sockets there is no telling which descriptors still stand. */
static int update_tables(struct owners *owners, struct fd_refresh *refresh, bool all_sockets,
			 struct error *err)
{
	int result = take_census(owners, err);

	for (size_t i = 0; !result && i < owners->tables.len; i++) {
		struct fd_table *table = &owners->tables.items[i];

		fd_refresh_note_cpu_time(&owners->scanner, table);
		if (all_sockets)
			table->needs_scan |= table->ran || table->unverified;
		else if (!table->needs_scan)
			fd_refresh_likely(refresh, table);
		breathe(refresh->breather);
	}
	return result < 0 ? result : scan_marked(owners, refresh, err);
}

static bool has_new_orphan(const struct holder_index *index, const struct holder_index *before,
			   const struct owner_search *search)
{
	for (size_t i = 0; index->unheld && i < search->count; i++)
		if (holder_index_is_unheld(index, search->inodes[i]) &&
		    !holder_index_is_unheld(before, search->inodes[i]))
			return true;
	return false;
}

/*
 * Looks harder for the holders of new sockets. That is often in vain, as the socket has been closed
 * again or its owner is hidden from us, so failures are rationed.
 */
static int hunt(struct owners *owners, struct fd_refresh *refresh, struct error *err)
{
	struct holder_index *index = &owners->index;
	size_t orphans = index->unheld;
	bool scans = false;

	if (!owners->hunt_due || refresh->now < owners->next_hunt_at)
		return 0;
	owners->hunt_due = false;
	refresh->alive = &index->ids;
	refresh->reads = refresh->changes = 0;
	for (size_t i = 0; orphans && i < owners->tables.len; i++) {
		fd_refresh_possible(refresh, &owners->tables.items[i]);
		scans |= owners->tables.items[i].needs_scan;
	}

	int result = scan_marked(owners, refresh, err);

	if (refresh->changes || scans)
		holder_index_fill(index, index, &owners->tables, refresh->breather);
	if (index->unheld >= orphans)
		owners->next_hunt_at =
			refresh->now +
			MIN((int64_t)refresh->reads * HUNT_PAUSE_PER_READ, HUNT_PAUSE_MAX);
	return result;
}

static int renew_index(struct owners *owners, const struct owner_search *search, struct error *err)
{
	struct holder_index index = { 0 };
	struct fd_refresh refresh = { &owners->scanner, &index.ids, search->breather,
				      clock_mono() };
	bool may_hunt = search->inodes && owners->tables.len;

	if (search->inodes)
		holder_index_select(&index, search->inodes, search->count);

	bool wanted = !search->inodes || index.ids.len;
	int result = wanted ? update_tables(owners, &refresh, !search->inodes, err) : 0;

	if (result < 0) {
		holder_index_free(&index);
		return result;
	}
	if (!search->inodes)
		holder_index_select_all(&index, &owners->tables);
	if (wanted)
		holder_index_fill(&index, &owners->index, &owners->tables, search->breather);
	owners->hunt_due |= may_hunt && has_new_orphan(&index, &owners->index, search);
	holder_index_free(&owners->index);
	owners->index = index;
	return wanted && may_hunt ? hunt(owners, &refresh, err) : 0;
}

int owners_find(struct owners *owners, const struct owner_search *search, struct error *err)
{
	if (!owners->has_proc) {
		notify(owners->notifier, NOTICE_WARNING, "owners are unknown: %s is not mounted",
		       proc_root());
		return 0;
	}
	if (search->threads != owners->scanner.threads)
		drop_tables(&owners->tables);
	owners->scanner.threads = search->threads;
	return renew_index(owners, search, err);
}

struct holders owners_get(const struct owners *owners, uint32_t inode)
{
	return holder_index_get(&owners->index, inode);
}

/* Mounted with hidepid, /proc does not even list the others, such as init. */
static bool some_are_unlisted(const struct owners *owners)
{
	return owners->scanner.kind != PROC_COPY && owners->tables.len &&
	       owners->tables.items[0].pid != 1;
}

static bool is_hidden_process(const struct fd_table *table)
{
	return table->hidden && table->tid == table->pid;
}

size_t owners_hidden(const struct owners *owners)
{
	size_t count = some_are_unlisted(owners);

	for (size_t i = 0; i < owners->tables.len; i++)
		count += is_hidden_process(&owners->tables.items[i]);
	return count;
}

bool owners_put_hidden(const struct owners *owners, struct buf *out)
{
	for (size_t i = 0; i < owners->tables.len; i++)
		if (is_hidden_process(&owners->tables.items[i]))
			buf_printf(out, "%u ", owners->tables.items[i].pid);
	return !some_are_unlisted(owners);
}

struct owners *owners_new(struct notifier *notifier)
{
	struct owners *owners = MEM_NEW(struct owners);

	owners->notifier = notifier;
	owners->has_proc = fd_scanner_init(&owners->scanner);
	return owners;
}

void owners_free(struct owners *owners)
{
	drop_tables(&owners->tables);
	holder_index_free(&owners->index);
	free(owners);
}
