/* Files and directories under /proc. */
#pragma once

#include <limits.h>

#include "base/file.h"

/* Processes, threads or descriptors. */
typedef VEC(uint32_t) id_list;

/* "/proc", or what PROC_ROOT names. */
const char *proc_root(void);

/* Writes a path below proc_root() into `path`, and returns that. */
const char *proc_path(char path[PATH_MAX], const char *format, ...) PRINTF_LIKE(2, 3);

/*
 * Replaces the content of out by a file below proc_root(), less its last newline. NULL on failure.
 */
char *proc_read(struct buf *out, const char *format, ...) PRINTF_LIKE(2, 3);

/* What follows `label` and any blanks on the first line that starts with it, or NULL. */
const char *proc_find_line(const char *text, const char *label);
/* The number after `name` on that line, as in "TCP: inuse 6 orphan 0"; 0 if there is none. */
uint64_t proc_find_count(const char *text, const char *label, const char *name);

/*
 * Replaces the content of ids by the entries of a directory that are numbers, in ascending order.
 */
int proc_list_ids(const char *directory, id_list *ids);

/* Whether the process has threads besides its main one. `tasks` is its task directory. */
bool proc_has_threads(const char *tasks);

struct mount {
	const char *root, *point, *type;
};

/* Our own mountinfo file, whatever PROC_ROOT says. */
int proc_read_mounts(struct buf *text);
/* Takes the next line from the text of a mountinfo file, which it changes. False at the end. */
bool proc_next_mount(char **text, struct mount *mount);
