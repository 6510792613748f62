#include "fd_scan.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "base/clock.h"
#include "base/cpu.h"
#include "base/thread.h"
#include "fd_iterator.h"

enum {
	JOB_SIZE = 1024, /* descriptors: a few milliseconds */
	DESCRIPTORS_PER_THREAD = 500,
	COST_OF_A_TABLE = 4, /* in descriptors */
	THREADS_MAX = 8,
	/* Loading the iterator takes about as long as /proc does for this many on two threads. */
	ITERATOR_WORTH = 14000,
	ITERATOR_SPEED_UP = 5,
	DIRENTS_SIZE = 16 << 10,
	/* In /proc/PID/fd a position is the descriptor's number, after "." and "..". */
	FIRST_POSITION = 2,
	FD_NUMBER_MAX = 1 << 30,
	BREATH_USEC = 4000,
};

struct finding {
	uint32_t fd, target;
};

/*
 * A range of one table. Descriptors are mostly dense, and listing them costs a quarter as much as
 * reading them, so the numbers below the count are simply tried. The last job lists the rest.
 */
struct job {
	struct fd_table *table;
	uint32_t from, to;
	bool last;
	int result;
	VEC(struct finding) found;
};

struct scan {
	const struct fd_scanner *scanner;
	VEC(struct job) jobs;
	size_t cost;
	atomic_size_t next;
};

bool fd_scanner_init(struct fd_scanner *scanner)
{
	char path[PATH_MAX], self[16] = "";
	struct statfs status;

	*scanner = (struct fd_scanner){ .kind = PROC_COPY };
	if (statfs(proc_root(), &status) < 0)
		return false;
	if (status.f_type != PROC_SUPER_MAGIC)
		return strcmp(proc_root(), "/proc") != 0;

	uint32_t pid = readlink(proc_path(path, "self"), self, sizeof(self) - 1) > 0
			       ? (uint32_t)strtoul(self, NULL, 10)
			       : 1;

	scanner->own_pids = *self && pid == (uint32_t)getpid();
	scanner->kind = fd_table_count(&(struct fd_table){ .pid = pid, .read_through = pid }) > 0
				? PROC_COUNTED
				: PROC_PLAIN;
	return true;
}

static int read_one(struct job *job, int directory, uint32_t fd)
{
	uint32_t target;
	int result = fd_read_target(directory, fd, &target);

	if (target != TARGET_NONE)
		*VEC_PUSH(&job->found) = (struct finding){ fd, target };
	return result;
}

static int read_listed(struct job *job, int directory, const struct breather *breather)
{
	_Alignas(struct dirent64) char entries[DIRENTS_SIZE];
	int result = 0;

	if (job->to)
		lseek(directory, (off_t)job->to + FIRST_POSITION, SEEK_SET);
	for (ssize_t len; !result && (len = getdents64(directory, entries, sizeof(entries))) > 0;) {
		for (ssize_t at = 0; !result && at < len;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			char *end;
			unsigned long fd = strtoul(entry->d_name, &end, 10);

			if (!*end && fd < FD_NUMBER_MAX)
				result = read_one(job, directory, (uint32_t)fd);
			at += entry->d_reclen;
		}
		breathe(breather);
	}
	return result;
}

static int read_range(struct job *job, const struct breather *breather)
{
	AUTO_CLOSE int directory = fd_table_open(job->table);
	int result = MIN(directory, 0);

	job->found.len = 0;
	for (uint32_t fd = job->from; !result && fd < job->to; fd++)
		result = read_one(job, directory, fd);
	return !result && job->last ? read_listed(job, directory, breather) : result;
}

static bool out_of_descriptors(int result)
{
	return result == -EMFILE || result == -ENFILE;
}

static void run_job(struct job *job, const struct breather *breather)
{
	struct fd_table *table = job->table;

	job->result = table->shared ? 0 : read_range(job, breather);
	if (job->last && !job->result && !task_read_name(table->pid, table->tid, table->name))
		job->result = -errno;
}

static void run_jobs(struct scan *scan, const struct breather *breather)
{
	for (size_t i; (i = atomic_fetch_add(&scan->next, 1)) < scan->jobs.len;) {
		run_job(&scan->jobs.items[i], breather);
		breathe(breather);
	}
}

static void *work(void *scan)
{
	run_jobs(scan, NULL);
	return NULL;
}

static void join(pthread_t thread, const struct breather *breather)
{
	for (;; breathe(breather)) {
		const struct timespec until = clock_timespec(clock_now().wall + BREATH_USEC);

		if (pthread_timedjoin_np(thread, NULL, &until) != ETIMEDOUT)
			return;
	}
}

static void run_on_threads(struct scan *scan, const struct breather *breather)
{
	pthread_t helpers[THREADS_MAX - 1];
	size_t wanted = MIN(scan->cost / DESCRIPTORS_PER_THREAD, THREADS_MAX);
	size_t started = 0;

	if (wanted > 1)
		wanted = MIN(wanted, (size_t)cpu_count());
	while (started + 1 < wanted && thread_start(&helpers[started], work, scan))
		started++;
	run_jobs(scan, breather);
	while (started)
		join(helpers[--started], breather);
}

/* The kernel doubles a table when it is full, so a large one was at least half full once. */
static uint32_t guess_count(const struct fd_table *table)
{
	AUTO_BUF text = { 0 };
	const char *size = proc_find_line(
		task_read(&text, table->pid, table->read_through, "status"), "FDSize:");
	unsigned long slots = size ? strtoul(size, NULL, 10) : 0;

	return slots > JOB_SIZE ? (uint32_t)(slots / 2) : 0;
}

static bool lists_nothing(const struct fd_table *table)
{
	_Alignas(struct dirent64) char entries[64];
	AUTO_CLOSE int directory = fd_table_open(table);

	return directory >= 0 && lseek(directory, FIRST_POSITION, SEEK_SET) > 0 &&
	       getdents64(directory, entries, sizeof(entries)) == 0;
}

/* How many descriptors to expect, or -1 for surely none. A failure will show when they are read. */
static int64_t expected_count(const struct fd_scanner *scanner, const struct fd_table *table)
{
	if (scanner->kind == PROC_PLAIN)
		return lists_nothing(table) ? -1 : (int64_t)guess_count(table);

	int64_t count = fd_table_count(table);

	return count ? MAX(count, 0) : -1;
}

/* The same, having chosen the thread to read through. */
static int64_t size_up(const struct fd_scanner *scanner, struct fd_table *table)
{
	table->read_through = table->tid;
	if (scanner->kind == PROC_COPY || table->shared)
		return 0;

	int64_t count = expected_count(scanner, table);

	if (count >= 0 || scanner->threads)
		return count;
	/* A main thread that has exited has no descriptors, while its process may. */
	table->read_through = task_other_thread(table->pid);
	return table->read_through == table->pid ? -1 : expected_count(scanner, table);
}

static void plan_jobs(struct scan *scan, struct fd_table *table)
{
	int64_t count = size_up(scan->scanner, table);

	fd_table_clear(table);
	table->hidden = false;
	if (count < 0)
		return;
	scan->cost += (size_t)count + COST_OF_A_TABLE;
	for (uint32_t from = 0, to;; from = to) {
		to = (uint32_t)MIN(from + JOB_SIZE, count);
		*VEC_PUSH(&scan->jobs) = (struct job){ table, from, to, .last = to == count };
		if (to == count)
			return;
	}
}

/* Any failure but these two means that the process has ended. */
static int take_findings(struct job *job, struct error *err)
{
	struct fd_table *table = job->table;

	/* The threads may have been too many for our limit. */
	if (out_of_descriptors(job->result))
		run_job(job, NULL);
	if (out_of_descriptors(job->result) || job->result == -ENOMEM)
		return error_set(err, -job->result,
				 "cannot read the descriptors of process %" PRIu32, table->pid);
	table->hidden |= job->result == -EACCES || job->result == -EPERM;
	for (size_t i = 0; i < job->found.len; i++)
		fd_table_set(table, job->found.items[i].fd, job->found.items[i].target);
	if (job->last && job->result)
		fd_table_clear(table);
	return 0;
}

/* The iterator cannot skip the tables that we know already. */
static bool iterate_if_worth_it(struct fd_scanner *scanner, size_t cost, fd_tables *tables,
				const struct breather *breather)
{
	size_t known = 0;

	if (cost < ITERATOR_WORTH || scanner->threads || !scanner->own_pids ||
	    scanner->iterator_failed)
		return false;
	for (size_t i = 0; i < tables->len; i++)
		known += tables->items[i].open;
	if (cost < ITERATOR_WORTH + known / ITERATOR_SPEED_UP)
		return false;
	scanner->iterator_failed = !fd_iterate(tables, breather);
	return !scanner->iterator_failed;
}

int fd_scan(struct fd_scanner *scanner, fd_tables *tables, const struct breather *breather,
	    struct error *err)
{
	struct scan scan = { .scanner = scanner };
	int result = 0;

	for (size_t i = 0; i < tables->len; i++) {
		if (tables->items[i].needs_scan) {
			plan_jobs(&scan, &tables->items[i]);
			breathe(breather);
		}
	}
	if (iterate_if_worth_it(scanner, scan.cost, tables, breather))
		scan.jobs.len = 0;
	else
		run_on_threads(&scan, breather);
	for (size_t i = 0; i < scan.jobs.len; i++) {
		if (!result)
			result = take_findings(&scan.jobs.items[i], err);
		free(scan.jobs.items[i].found.items);
	}
	free(scan.jobs.items);
	return result;
}
