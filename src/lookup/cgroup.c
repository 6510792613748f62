/* Version 2 cgroups: between ids and paths, and from a path to its systemd unit. */
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <linux/magic.h>

#include "cgroup_path.h"
#include "facts.h"

enum {
	HANDLE_KERNFS = 0xfe,
};

static bool is_cgroup2(const char *path)
{
	struct statfs status;

	return statfs(path, &status) == 0 && status.f_type == CGROUP2_SUPER_MAGIC;
}

static char *search_mounts(void)
{
	static const char *const usual[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };
	AUTO_BUF text = { 0 };
	struct mount mount;

	/* A host with many containers has thousands of mounts. */
	for (size_t i = 0; i < ARRAY_LEN(usual); i++)
		if (is_cgroup2(usual[i]))
			return mem_strdup(usual[i]);
	if (proc_read_mounts(&text) < 0)
		return NULL;
	for (char *rest = text.data; proc_next_mount(&rest, &mount);)
		if (!strcmp(mount.type, "cgroup2") && is_cgroup2(mount.point))
			return mem_strdup(mount.point);
	return NULL;
}

/* NULL if cgroup2 is not mounted. */
static char *mount_point(struct live_host *live)
{
	if (!live->cgroup_mount && live_host_first_time(live, FACT_CGROUP_PATH, 0))
		live->cgroup_mount = search_mounts();
	return live->cgroup_mount;
}

/* Returns -EPERM without the privilege for it, and -ESTALE if there is no such cgroup. */
static int path_by_handle(const char *mount, uint64_t id, struct buf *out)
{
	AUTO_CLOSE int root = open(mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE struct file_handle *handle = mem_alloc(1, sizeof(*handle) + sizeof(id));
	char link[32], path[PATH_MAX] = "";

	*handle = (struct file_handle){ .handle_bytes = sizeof(id), .handle_type = HANDLE_KERNFS };
	memcpy(handle->f_handle, &id, sizeof(id));

	AUTO_CLOSE int fd = open_by_handle_at(root, handle, O_PATH | O_CLOEXEC);

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	if (fd < 0 || readlink(link, path, sizeof(path) - 1) < 0)
		return -errno;
	/* It lies outside the part of the tree that is mounted. */
	if (strncmp(path, mount, strlen(mount)) != 0 || path[strlen(mount)] != '/')
		return -ESTALE;
	buf_puts(out, path + strlen(mount));
	return 0;
}

static void learn_all_paths(struct live_host *live, char *mount)
{
	FTS *walk =
		fts_open((char *[]){ mount, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
	struct stat status;

	if (!walk)
		return;
	for (const FTSENT *entry; (entry = fts_read(walk));)
		if (entry->fts_info == FTS_D && entry->fts_level && !stat(entry->fts_path, &status))
			live_host_learn(live,
					&(struct question){ FACT_CGROUP_PATH, 0, status.st_ino },
					str_of(entry->fts_path + strlen(mount)));
	fts_close(walk);
}

bool find_cgroup_path(struct live_host *live, const struct question *question, struct buf *out)
{
	char *mount = mount_point(live);
	struct stat root;

	if (!mount || stat(mount, &root) < 0)
		return false;
	if (root.st_ino == question->key)
		return answer_with(out, "/");

	int result = path_by_handle(mount, question->key, out);

	if (!result || result == -ESTALE)
		return !result;
	/*
	 * Ids last, but new ones may come with any sample, which is how long FACT_CGROUP_ID lasts.
	 */
	if (live_host_first_time(live, FACT_CGROUP_ID, 0))
		learn_all_paths(live, mount);
	return live_host_recall(live, question, out);
}

static bool put_id(struct buf *out, const char *directory)
{
	struct stat status;

	if (!is_cgroup2(directory) || stat(directory, &status) < 0 || !S_ISDIR(status.st_mode))
		return false;
	buf_put_u64(out, status.st_ino);
	return true;
}

bool find_cgroup_id(struct live_host *live, const struct question *question, struct buf *out)
{
	AUTO_BUF path = { 0 };

	if (put_id(out, question->name))
		return true;
	if (!mount_point(live))
		return false;
	buf_printf(&path, "%s/%s", live->cgroup_mount, question->name);
	return put_id(out, buf_cstr(&path));
}

bool find_unit(struct live_host *live, const struct question *question, struct buf *out)
{
	buf_put_str(out, cgroup_path_parse(question->name).unit);
	return out->len;
}
