#include "fd_refresh.h"

#include <time.h>

#include "base/clock.h"

enum {
	/* After this many free numbers in a row, those above them are taken to be free too. */
	FREE_RUN_CALM = 3,
	FREE_RUN_CHANGING = 16,
	/* The sweep covers any table in this time, and a small one sooner. */
	SWEEP_SECONDS = 30,
	SWEEP_MIN_PER_SECOND = 16,
	READS_PER_BREATH = 1024,
};

#define RESCAN_PAUSE (3 * USEC_PER_SEC)

/* Any process's clock can be read, in one system call and without privilege. */
void fd_refresh_note_cpu_time(const struct fd_scanner *scanner, struct fd_table *table)
{
	const unsigned cpuclock_sched = 2;
	/* What clock_getcpuclockid() gives, without its system call to check the pid */
	clockid_t clock = (clockid_t)(~table->pid << 3 | cpuclock_sched);
	int64_t before = table->cpu_time;
	struct timespec time;

	table->cpu_time = -1;
	if (scanner->own_pids && clock_gettime(clock, &time) == 0)
		table->cpu_time = (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
	table->ran = table->cpu_time < 0 || table->cpu_time != before;
	/* The pid has gone to another process. */
	table->needs_scan |= table->cpu_time < before;
}

static bool is_alive(const struct fd_refresh *refresh, uint32_t target)
{
	return target_is_socket(target) && map_get(refresh->alive, target) != MAP_NONE;
}

static uint32_t reread(struct fd_refresh *refresh, struct fd_table *table, int directory,
		       uint32_t fd)
{
	uint32_t before = fd_table_get(table, fd);
	uint32_t target;

	table->needs_scan |= fd_read_target(directory, fd, &target) < 0;
	fd_table_set(table, fd, target);
	if (fd < table->len)
		table->slots[fd].watched = target != before;
	refresh->changes += target != before;
	if (++refresh->reads % READS_PER_BREATH == 0)
		breathe(refresh->breather);
	return target;
}

/* While the counts agree, it is very unlikely that a number that we think free is in use. */
static bool count_agrees(const struct fd_refresh *refresh, const struct fd_table *table)
{
	return refresh->scanner->kind == PROC_COUNTED && !table->miscounted;
}

static void reread_unconfirmed(struct fd_refresh *refresh, struct fd_table *table, int directory,
			       bool thorough)
{
	bool every_gap = thorough && !count_agrees(refresh, table);
	size_t changes = refresh->changes;
	uint32_t free_run = 0;

	for (uint32_t fd = 0; !table->needs_scan; fd++) {
		uint32_t target = fd_table_get(table, fd);
		uint32_t enough = refresh->changes == changes ? FREE_RUN_CALM : FREE_RUN_CHANGING;

		if (target != TARGET_NONE) {
			if ((thorough || table->slots[fd].watched) && !is_alive(refresh, target))
				reread(refresh, table, directory, fd);
		} else if (every_gap && fd < table->len) {
			reread(refresh, table, directory, fd);
		} else if (free_run < enough) {
			free_run = reread(refresh, table, directory, fd) ? 0 : free_run + 1;
		} else if (fd >= table->len) {
			break;
		}
	}
}

static uint32_t sweep_share(const struct fd_refresh *refresh, const struct fd_table *table)
{
	int64_t per_second = MAX(table->len / SWEEP_SECONDS, SWEEP_MIN_PER_SECOND);

	return (uint32_t)MIN((refresh->now - table->swept_at) * per_second / USEC_PER_SEC,
			     table->unverified);
}

static void sweep(struct fd_refresh *refresh, struct fd_table *table, int directory)
{
	for (uint32_t left = sweep_share(refresh, table); left; left--, table->unverified--) {
		if (table->cursor >= table->len)
			table->cursor = 0;
		if (fd_table_get(table, table->cursor) != TARGET_NONE ||
		    !count_agrees(refresh, table))
			reread(refresh, table, directory, table->cursor);
		table->cursor++;
		table->swept_at = refresh->now;
	}
}

static int64_t count_by_listing(const struct fd_table *table)
{
	char path[PATH_MAX];
	id_list fds = { 0 };
	int result = proc_list_ids(task_path(path, table->pid, table->read_through, "fd"), &fds);

	free(fds.items);
	return result < 0 ? result : (int64_t)fds.len;
}

/* Tells of a descriptor that was closed while its socket lives on elsewhere. */
static void compare_counts(const struct fd_refresh *refresh, struct fd_table *table)
{
	bool is_cheap = refresh->scanner->kind == PROC_COUNTED;
	bool before = table->miscounted;
	int64_t since = refresh->now - (before ? table->scanned_at : table->counted_at);

	if (!is_cheap && since < RESCAN_PAUSE)
		return;
	table->counted_at = refresh->now;
	table->miscounted =
		(is_cheap ? fd_table_count(table) : count_by_listing(table)) != table->open;
	/* A busy process differs by chance, so it must do so twice, and is not read too often. */
	table->needs_scan |=
		before && table->miscounted && refresh->now - table->scanned_at >= RESCAN_PAUSE;
}

static bool was_renamed(const struct fd_table *table)
{
	char name[TASK_NAME_SIZE];

	return !task_read_name(table->pid, table->tid, name) || strcmp(name, table->name) != 0;
}

void fd_refresh_likely(struct fd_refresh *refresh, struct fd_table *table)
{
	if (table->ran)
		table->unverified = MAX(table->len, 1);
	if (!table->unverified) {
		table->swept_at = refresh->now;
		if (!table->miscounted)
			return;
	}
	/* There is nothing to keep current, but an exec or a setuid may open it to us. */
	if (table->hidden || table->shared || !table->open) {
		table->needs_scan = refresh->now - table->scanned_at >= RESCAN_PAUSE;
		return;
	}
	if (!table->ran && !table->miscounted && !sweep_share(refresh, table))
		return;

	/* An exec closes descriptors. */
	table->needs_scan = table->ran && was_renamed(table);

	AUTO_CLOSE int directory = table->needs_scan ? -1 : fd_table_open(table);

	if (directory < 0) {
		table->needs_scan = true;
		return;
	}
	sweep(refresh, table, directory);
	if (table->ran)
		reread_unconfirmed(refresh, table, directory, false);
	compare_counts(refresh, table);
	/* The thread that we read through may have exited. */
	table->needs_scan |= !table->open;
}

void fd_refresh_possible(struct fd_refresh *refresh, struct fd_table *table)
{
	if (!table->unverified || table->hidden || table->shared)
		return;

	AUTO_CLOSE int directory = fd_table_open(table);

	if (directory >= 0 && table->open)
		reread_unconfirmed(refresh, table, directory, true);
	else
		table->needs_scan = true;
}
