#include "task.h"

#include <fcntl.h>
#include <inttypes.h>

const char *task_path(char path[PATH_MAX], uint32_t pid, uint32_t tid, const char *file)
{
	if (tid == pid)
		return proc_path(path, "%" PRIu32 "/%s", pid, file);
	return proc_path(path, "%" PRIu32 "/task/%" PRIu32 "/%s", pid, tid, file);
}

char *task_read(struct buf *out, uint32_t pid, uint32_t tid, const char *file)
{
	if (tid == pid)
		return proc_read(out, "%" PRIu32 "/%s", pid, file);
	return proc_read(out, "%" PRIu32 "/task/%" PRIu32 "/%s", pid, tid, file);
}

bool task_read_stat(uint32_t pid, uint32_t tid, struct buf *text, struct task_stat *stat)
{
	if (!task_read(text, pid, tid, "stat"))
		return false;

	/* The name may hold anything, brackets too. */
	const char *open = strchr(text->data, '(');
	const char *close = open ? strrchr(open, ')') : NULL;

	if (!close)
		return false;
	*stat = (struct task_stat){ .name = { open + 1, (size_t)(close - open - 1) } };
	if (close[1] && close[2]) {
		stat->state = close[2];
		stat->parent = (uint32_t)strtoul(close + 3, NULL, 10);
	}
	return true;
}

bool task_read_name(uint32_t pid, uint32_t tid, char name[TASK_NAME_SIZE])
{
	char path[PATH_MAX];
	AUTO_CLOSE int fd = open(task_path(path, pid, tid, "comm"), O_RDONLY | O_CLOEXEC);
	AUTO_BUF text = { 0 };
	struct task_stat stat;

	memset(name, 0, TASK_NAME_SIZE);
	if (fd >= 0) {
		ssize_t len = read(fd, name, TASK_NAME_SIZE);

		if (len > 0)
			name[len - 1] = '\0';
		return len > 0;
	}
	/* A tree made for ss's PROC_ROOT has only this file, which costs the kernel much more. */
	if (!task_read_stat(pid, tid, &text, &stat))
		return false;
	memcpy(name, stat.name.ptr, MIN(stat.name.len, TASK_NAME_SIZE - 1));
	return true;
}

int task_list_threads(uint32_t pid, id_list *tids)
{
	char path[PATH_MAX];

	return proc_list_ids(task_path(path, pid, pid, "task"), tids);
}

uint32_t task_other_thread(uint32_t pid)
{
	char path[PATH_MAX];
	id_list tids = { 0 };
	uint32_t other = pid;

	if (proc_has_threads(task_path(path, pid, pid, "task")))
		proc_list_ids(path, &tids);
	for (size_t i = 0; i < tids.len && other == pid; i++)
		other = tids.items[i];
	free(tids.items);
	return other;
}
