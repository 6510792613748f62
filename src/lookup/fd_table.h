/* Our copy of the descriptor table of one process, or with -T of one thread. */
#pragma once

#include "task.h"

/* What a descriptor refers to: one of these, or else the inode of a socket. */
#define TARGET_NONE 0U
#define TARGET_OTHER UINT32_MAX

struct fd_slot {
	uint32_t target;
	bool watched; /* it changed lately, or held a socket that was asked about */
} __attribute__((packed));

struct fd_table {
	uint32_t pid, tid;
	uint32_t read_through; /* the tid, or a thread that has outlived the main one */
	char name[TASK_NAME_SIZE];
	bool hidden; /* we may not look */
	bool shared; /* a thread that uses the last table before it that is not shared */
	bool needs_scan;

	struct fd_slot *slots; /* by descriptor */
	uint32_t len, cap;
	uint32_t open; /* slots in use */

	/* To keep it current; see fd_refresh.h */
	int64_t cpu_time; /* of the process at the last look, in nanoseconds; -1 if unknown */
	int64_t scanned_at, swept_at, counted_at;
	uint32_t cursor;     /* the next slot that the sweep rereads */
	uint32_t unverified; /* slots that it has yet to reread since the process last ran */
	bool ran;	     /* since the look before */
	bool miscounted;     /* the kernel counts more or fewer descriptors than we do */
};

typedef VEC(struct fd_table) fd_tables;

static inline bool target_is_socket(uint32_t target)
{
	return target != TARGET_NONE && target != TARGET_OTHER;
}

static inline uint32_t fd_table_get(const struct fd_table *table, uint32_t fd)
{
	return fd < table->len ? table->slots[fd].target : TARGET_NONE;
}

void fd_table_set(struct fd_table *table, uint32_t fd, uint32_t target);
void fd_table_clear(struct fd_table *table);

/* Opens its directory in /proc. Returns the descriptor or -errno. */
int fd_table_open(const struct fd_table *table);
/* How many descriptors the kernel counts, or -errno. Always 0 before Linux 6.2. */
int64_t fd_table_count(const struct fd_table *table);

/* Reads a descriptor in that directory. A closed one is no failure. */
int fd_read_target(int directory, uint32_t fd, uint32_t *target);
