/* What /proc says of one thread. A tid equal to the pid means the process. */
#pragma once

#include "base/proc.h"

enum {
	TASK_NAME_SIZE = 16
};

struct task_stat {
	struct str name;
	char state; /* R, S, D, T, t, Z, ... */
	uint32_t parent;
};

const char *task_path(char path[PATH_MAX], uint32_t pid, uint32_t tid, const char *file);
/* As proc_read(). */
char *task_read(struct buf *out, uint32_t pid, uint32_t tid, const char *file);

/* The name is borrowed from text. */
bool task_read_stat(uint32_t pid, uint32_t tid, struct buf *text, struct task_stat *stat);
bool task_read_name(uint32_t pid, uint32_t tid, char name[TASK_NAME_SIZE]);

int task_list_threads(uint32_t pid, id_list *tids);
/* A thread other than the main one, or the pid if there is none. */
uint32_t task_other_thread(uint32_t pid);
