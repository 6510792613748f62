#include "base/netns.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/proc.h"

#define OWN_NETNS "/proc/thread-self/ns/net"

enum {
	/* Several ways in are kept, since a process may end before we use it. */
	PATHS_MAX = 8,
};

/* 0 unless the text reads "net:[INODE]". */
static uint32_t parse_inode(const char *text)
{
	return strncmp(text, "net:[", 5) ? 0 : (uint32_t)strtoul(text + 5, NULL, 10);
}

static uint32_t inode_of_link(const char *path)
{
	char target[32] = "";

	return readlink(path, target, sizeof(target) - 1) < 0 ? 0 : parse_inode(target);
}

static struct netns *add(struct netns_list *list, uint32_t inode, const char *path)
{
	uint32_t position = map_add(&list->positions, inode, (uint32_t)list->all.len);
	struct netns *netns;

	if (position == MAP_NONE)
		*(netns = VEC_PUSH(&list->all)) = (struct netns){ .inode = inode };
	else
		netns = &list->all.items[position];
	if (netns->paths.len < PATHS_MAX)
		*VEC_PUSH(&netns->paths) = arena_dup(&list->strings, path, strlen(path));
	return netns;
}

static const char *name_of_mount(const char *point)
{
	const char *at = strncmp(point, "/var/", 5) ? point : point + 4;
	size_t len = strlen(NETNS_DIRECTORY);

	return strncmp(at, NETNS_DIRECTORY, len) ? NULL : at + len;
}

static int add_mounts(struct netns_list *list, struct error *err)
{
	AUTO_BUF text = { 0 };
	struct mount mount;
	int result = proc_read_mounts(&text);

	if (result < 0)
		return error_set(err, -result, "cannot read /proc/self/mountinfo");
	for (char *rest = text.data; proc_next_mount(&rest, &mount);) {
		uint32_t inode = strcmp(mount.type, "nsfs") ? 0 : parse_inode(mount.root);

		if (!inode)
			continue;

		struct netns *netns = add(list, inode, mount.point);
		const char *name = name_of_mount(mount.point);

		if (name && !netns->name)
			netns->name = arena_dup(&list->strings, name, strlen(name));
	}
	return 0;
}

/* A thread can be in another namespace than its process, and outlive the main thread. */
static void add_threads(struct netns_list *list, uint32_t pid, uint32_t of_process)
{
	id_list tids = { 0 };
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", pid);
	if (proc_has_threads(path))
		proc_list_ids(path, &tids);
	for (size_t i = 0; i < tids.len; i++) {
		snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task/%" PRIu32 "/ns/net", pid,
			 tids.items[i]);

		uint32_t inode = inode_of_link(path);

		if (inode && inode != of_process)
			add(list, inode, path);
	}
	free(tids.items);
}

static void add_process(struct netns_list *list, uint32_t pid)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/ns/net", pid);

	uint32_t inode = inode_of_link(path);

	if (!inode && (errno == EACCES || errno == EPERM)) {
		list->hidden++;
		return;
	}
	if (inode)
		add(list, inode, path);
	add_threads(list, pid, inode);
}

static int add_processes(struct netns_list *list, struct error *err)
{
	id_list pids = { 0 };
	int result = proc_list_ids("/proc", &pids);
	uint32_t self = (uint32_t)getpid();

	if (result < 0)
		return error_set(err, -result, "cannot list /proc");
	/* Our own threads are only visitors. */
	for (size_t i = 0; i < pids.len; i++)
		if (pids.items[i] != self)
			add_process(list, pids.items[i]);
	free(pids.items);
	return 0;
}

int netns_discover_mounted(struct netns_list *list, struct error *err)
{
	uint32_t own = inode_of_link(OWN_NETNS);

	if (!own)
		return error_set(err, errno, "cannot find network namespaces: " OWN_NETNS);
	netns_list_free(list);
	add(list, own, OWN_NETNS);
	return add_mounts(list, err);
}

int netns_discover(struct netns_list *list, struct error *err)
{
	int result = netns_discover_mounted(list, err);

	return result < 0 ? result : add_processes(list, err);
}

void netns_list_free(struct netns_list *list)
{
	for (size_t i = 0; i < list->all.len; i++)
		free(list->all.items[i].paths.items);
	free(list->all.items);
	map_free(&list->positions);
	arena_free(&list->strings);
	*list = (struct netns_list){ 0 };
}

const struct netns *netns_find(const struct netns_list *list, uint32_t inode)
{
	uint32_t position = inode ? map_get(&list->positions, inode) : 0;

	return position < list->all.len ? &list->all.items[position] : NULL;
}

static int enter_through(const char *path, uint32_t inode)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0)
		return errno == ENOENT ? -ESRCH : -errno;
	/* The process may have moved, or its number been given to another. */
	if (fstat(fd, &status) < 0 || status.st_ino != inode)
		return -ESRCH;
	return setns(fd, CLONE_NEWNET) < 0 ? -errno : 0;
}

int netns_enter(const struct netns *netns)
{
	int result = -ESRCH;

	for (size_t i = 0; result && i < netns->paths.len; i++) {
		int attempt = enter_through(netns->paths.items[i], netns->inode);

		if (attempt != -ESRCH)
			result = attempt;
	}
	return result;
}

int netns_visit(const struct netns_list *list, uint32_t inode, netns_fn *run, void *context,
		struct error *err)
{
	const struct netns *netns = netns_find(list, inode);

	if (!inode || (netns && netns == list->all.items))
		return run(context, err);

	AUTO_CLOSE int home = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);
	/* In a user namespace one may be let out of a namespace, yet not back in. */
	int result = home < 0 || setns(home, CLONE_NEWNET) < 0 ? -errno : 0;

	if (!result)
		result = netns ? netns_enter(netns) : -ESRCH;
	if (result < 0)
		return error_set(err, -result, "cannot enter network namespace %" PRIu32, inode);
	result = run(context, err);
	if (setns(home, CLONE_NEWNET) < 0)
		return error_set(err, errno, "cannot return from network namespace %" PRIu32,
				 inode);
	return result;
}
