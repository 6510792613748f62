/* Facts about one process, from its directory in /proc. */
#include <inttypes.h>
#include <sys/statfs.h>
#include <sys/xattr.h>

#include <linux/magic.h>

#include "facts.h"
#include "task.h"

enum {
	CMDLINE_MAX = 4096,
	CONTEXT_MAX = 4096,
	ANCESTORS_MAX = 4096,
};

/* Once the main thread has exited, most of a process is only seen through another thread. */
static uint32_t live_thread(const struct question *question)
{
	uint32_t pid = (uint32_t)question->key;
	AUTO_BUF text = { 0 };
	struct task_stat stat;

	return task_read_stat(pid, pid, &text, &stat) && stat.state == 'Z' ? task_other_thread(pid)
									   : pid;
}

bool find_process_name(struct live_host *live, const struct question *question, struct buf *out)
{
	char name[TASK_NAME_SIZE];

	return task_read_name((uint32_t)question->key, (uint32_t)question->key, name) &&
	       answer_with(out, name);
}

bool find_process_exe(struct live_host *live, const struct question *question, struct buf *out)
{
	char path[PATH_MAX];
	ssize_t len = readlink(proc_path(path, "%" PRIu32 "/exe", live_thread(question)),
			       buf_reserve(out, PATH_MAX), PATH_MAX);

	out->len = len > 0 ? (size_t)len : 0;
	return out->len;
}

bool find_process_cmdline(struct live_host *live, const struct question *question, struct buf *out)
{
	if (!proc_read(out, "%" PRIu32 "/cmdline", live_thread(question)))
		return false;
	out->len = MIN(out->len, CMDLINE_MAX);
	while (out->len && !out->data[out->len - 1])
		out->len--;
	for (size_t i = 0; i < out->len; i++)
		if (!out->data[i])
			out->data[i] = ' ';
	return out->len;
}

/* The version 2 path; where that is only the root, the version 1 path that names the workload. */
bool find_process_cgroup(struct live_host *live, const struct question *question, struct buf *out)
{
	static const char *const hierarchies[] = { "::", ":name=systemd:", ":pids:" };
	AUTO_BUF text = { 0 };
	struct str path = { 0 };

	if (!proc_read(&text, "%" PRIu32 "/cgroup", live_thread(question)))
		return false;
	for (size_t i = 0; i < ARRAY_LEN(hierarchies) && path.len <= 1; i++) {
		size_t len = strlen(hierarchies[i]);

		for (const char *at = text.data; *at; at += strcspn(at, "\n"), at += *at == '\n') {
			at += strspn(at, "0123456789");
			if (!strncmp(at, hierarchies[i], len))
				path = (struct str){ at + len, strcspn(at + len, "\n") };
		}
	}
	buf_put_str(out, path);
	return path.len;
}

bool find_process_context(struct live_host *live, const struct question *question, struct buf *out)
{
	if (proc_read(out, "%" PRIu64 "/attr/current", question->key))
		out->len = strlen(out->data);
	return out->len;
}

bool find_socket_context(struct live_host *live, const struct question *question, struct buf *out)
{
	char path[PATH_MAX];

	proc_path(path, "%" PRIu64 "/fd/%" PRIu32, question->key >> 32, (uint32_t)question->key);

	ssize_t len =
		getxattr(path, "security.selinux", buf_reserve(out, CONTEXT_MAX), CONTEXT_MAX);

	out->len = len > 0 ? strnlen(out->data, (size_t)len) : 0;
	return out->len;
}

bool selinux_is_enabled(void)
{
	struct statfs status;

	return statfs("/sys/fs/selinux", &status) == 0 && (uint32_t)status.f_type == SELINUX_MAGIC;
}

bool find_fd_limit(struct live_host *live, const struct question *question, struct buf *out)
{
	AUTO_BUF text = { 0 };
	const char *soft = proc_find_line(proc_read(&text, "%" PRIu64 "/limits", question->key),
					  "Max open files");

	if (soft)
		buf_put(out, soft, strspn(soft, "0123456789"));
	return out->len;
}

bool find_is_ancestor(struct live_host *live, const struct question *question, struct buf *out)
{
	AUTO_BUF text = { 0 };
	struct task_stat stat = { .parent = (uint32_t)getppid() };

	for (int i = 0; stat.parent && i < ANCESTORS_MAX; i++) {
		if (stat.parent == question->key)
			return answer_with(out, "1");
		if (!task_read_stat(stat.parent, stat.parent, &text, &stat))
			break;
	}
	return false;
}
