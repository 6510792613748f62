/* -N: moves the whole run into another network namespace. */
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>

#include "app/session.h"
#include "base/netns.h"

/* The kernel numbers namespaces from here, far above any pid. */
#define FIRST_NAMESPACE_INODE 0xe0000000U

static int enter_path(const char *path, const char *spec, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0)
		return error_set(err, errno, "cannot open network namespace \"%s\"", spec);
	if (setns(fd, CLONE_NEWNET) == 0)
		return 0;
	if (errno == EINVAL)
		return error_invalid(err, "\"%s\" is not a network namespace", path);
	return error_set(err, errno, "cannot enter network namespace \"%s\"", spec);
}

/* As the netns column shows a namespace without a name. */
static int enter_inode(uint32_t inode, const char *spec, struct error *err)
{
	struct netns_list list = { 0 };
	int result = netns_discover(&list, err);

	if (!result) {
		const struct netns *netns = netns_find(&list, inode);

		result = netns ? netns_enter(netns) : -ENOENT;
		if (result < 0)
			error_set(err, -result, "cannot enter network namespace \"%s\"", spec);
	}
	netns_list_free(&list);
	return result;
}

/* As under `ip netns exec`, files in /etc/netns/NAME, such as resolv.conf, stand in for /etc's. */
static int use_own_etc(const char *name, struct error *err)
{
	AUTO_BUF from = { 0 };
	AUTO_BUF to = { 0 };

	buf_printf(&from, "/etc/netns/%s", name);

	DIR *directory = opendir(buf_cstr(&from));
	size_t stem = from.len;
	int result = 0;

	if (!directory)
		return 0;
	if (unshare(CLONE_NEWNS) < 0 || mount("", "/", "", MS_SLAVE | MS_REC, NULL) < 0)
		result = error_set(err, errno, "cannot use the files in %s", from.data);
	for (const struct dirent *entry; !result && (entry = readdir(directory));) {
		if (entry->d_name[0] == '.')
			continue;
		from.len = stem;
		to.len = 0;
		buf_printf(&from, "/%s", entry->d_name);
		buf_printf(&to, "/etc/%s", entry->d_name);
		/* A file that /etc lacks has nothing to stand in for. */
		if (mount(buf_cstr(&from), buf_cstr(&to), "", MS_BIND, NULL) < 0 && errno != ENOENT)
			result = error_set(err, errno, "cannot use %s as %s", from.data, to.data);
	}
	closedir(directory);
	return result;
}

int session_enter_netns(const char *spec, struct error *err)
{
	AUTO_BUF path = { 0 };

	if (strchr(spec, '/'))
		return enter_path(spec, spec, err);

	buf_puts(&path, NETNS_DIRECTORY);
	buf_puts(&path, spec);
	if (spec[strspn(spec, "0123456789")] || access(buf_cstr(&path), F_OK) == 0) {
		int result = enter_path(buf_cstr(&path), spec, err);

		return result < 0 ? result : use_own_etc(spec, err);
	}

	unsigned long long number = strtoull(spec, NULL, 10);

	if (number >= FIRST_NAMESPACE_INODE && number <= UINT32_MAX)
		return enter_inode((uint32_t)number, spec, err);
	path.len = 0;
	buf_printf(&path, "/proc/%llu/ns/net", number);
	if (access(buf_cstr(&path), F_OK) < 0 && errno == ENOENT)
		return error_invalid(err, "\"%s\" is neither a network namespace nor a process",
				     spec);
	return enter_path(path.data, spec, err);
}
