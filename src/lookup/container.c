/* The names of containers and pods, from the files that their runtimes keep on disk. */
#include <fcntl.h>
#include <glob.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/escape.h"
#include "cgroup_path.h"
#include "facts.h"
#include "json_peek.h"

enum {
	SHORT_ID_LEN = 12,
	NAME_MAX_LEN = 255,
	STATE_FILE_MAX = 16 << 20,
};

/* Empty on failure. A user's own file may be anything, such as a pipe that never ends. */
PRINTF_LIKE(2, 3) static struct str read_state(struct buf *text, const char *format, ...)
{
	char path[PATH_MAX];
	struct stat status;
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);

	text->len = 0;
	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return (struct str){ 0 };

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	return fd < 0 || file_read_fd(fd, text, STATE_FILE_MAX) < 0 ? (struct str){ 0 }
								    : buf_str(text);
}

static struct str string_member(struct str object, const char *key)
{
	return json_peek_string(json_peek_member(object, key));
}

static bool put_name(struct buf *out, struct str name)
{
	if (name.len <= NAME_MAX_LEN)
		buf_put_str(out, name);
	return out->len;
}

/* The first path that matches prefix, middle and suffix together; NULL if none does. */
static char *first_match(const char *prefix, struct str middle, const char *suffix)
{
	AUTO_BUF pattern = { 0 };
	glob_t matches = { 0 };
	char *path = NULL;

	buf_printf(&pattern, "%s%.*s%s", prefix, (int)middle.len, middle.ptr, suffix);
	if (glob(buf_cstr(&pattern), GLOB_NOSORT, NULL, &matches) == 0)
		path = mem_strdup(matches.gl_pathv[0]);
	globfree(&matches);
	return path;
}

/* The kubelet links POD_NAMESPACE_CONTAINER-ID.log, whatever the runtime. */
static bool name_from_kubelet(struct str id, struct buf *out)
{
	AUTO_FREE char *path = first_match("/var/log/containers/*_*-", id, ".log");

	if (!path)
		return false;

	const char *name = strrchr(path, '_') + 1;

	return put_name(out, (struct str){ name, (size_t)(strrchr(path, '-') - name) });
}

static bool name_from_docker_root(struct str root, const char *below, struct str id,
				  struct buf *out)
{
	AUTO_BUF text = { 0 };
	struct str name =
		string_member(read_state(&text, "%.*s%s/containers/%.*s/config.v2.json",
					 (int)root.len, root.ptr, below, (int)id.len, id.ptr),
			      "Name");

	return name.len > 1 && put_name(out, (struct str){ name.ptr + 1, name.len - 1 });
}

static bool name_from_docker(struct str id, struct buf *out)
{
	AUTO_BUF text = { 0 };
	struct str root = string_member(read_state(&text, "/etc/docker/daemon.json"), "data-root");

	return name_from_docker_root(root.len ? root : str_of("/var/lib/docker"), "", id, out) ||
	       name_from_docker_root(str_of("/var/snap/docker"), "/common/var-lib-docker", id, out);
}

/* Podman and CRI-O list their containers in containers/storage. */
static bool name_from_storage(const char *root, const char *below, struct str id, struct buf *out)
{
	static const char *const files[] = { "overlay-containers/", "overlay-containers/volatile-",
					     "vfs-containers/", "btrfs-containers/" };
	AUTO_BUF text = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(files); i++) {
		struct str list = read_state(&text, "%s%s/containers/storage/%scontainers.json",
					     root, below, files[i]);
		size_t at = 0, first = 0;

		for (struct str one; (one = json_peek_next(list, &at)).len;)
			if (str_equal(string_member(one, "id"), id))
				return put_name(out,
						json_peek_string(json_peek_next(
							json_peek_member(one, "names"), &first)));
	}
	return false;
}

static bool name_from_containerd(struct str id, struct buf *out)
{
	AUTO_FREE char *path =
		first_match("/run/containerd/io.containerd.runtime.v2.task/*/", id, "/config.json");
	AUTO_BUF text = { 0 };

	if (!path)
		return false;

	struct str notes = json_peek_member(read_state(&text, "%s", path), "annotations");

	return put_name(out, string_member(notes, "io.kubernetes.cri.container-name")) ||
	       put_name(out, string_member(notes, "nerdctl/name"));
}

static bool name_from_home(struct str uid, struct str id, struct buf *out)
{
	const struct passwd *user = uid.len ? getpwuid((uid_t)strtoul(uid.ptr, NULL, 10)) : NULL;

	return user &&
	       (name_from_storage(user->pw_dir, "/.local/share", id, out) ||
		name_from_docker_root(str_of(user->pw_dir), "/.local/share/docker", id, out));
}

static void put_unescaped(struct buf *out, struct str name)
{
	for (size_t i = 0; i < name.len; i++) {
		int byte = escape_read_byte((struct str){ name.ptr + i, name.len - i });

		buf_putc(out, (char)(byte < 0 ? name.ptr[i] : byte));
		i += byte < 0 ? 0 : 3;
	}
}

bool find_container(struct live_host *live, const struct question *question, struct buf *out)
{
	struct cgroup_path path = cgroup_path_parse(question->name);
	struct str id = path.container_id;

	if (!id.len) {
		(path.name_is_escaped ? put_unescaped : buf_put_str)(out, path.container_name);
		return out->len;
	}
	return (path.pod_uid.len && name_from_kubelet(id, out)) ||
	       name_from_home(path.user, id, out) || name_from_docker(id, out) ||
	       name_from_storage("/var/lib", "", id, out) || name_from_containerd(id, out) ||
	       put_name(out, (struct str){ id.ptr, SHORT_ID_LEN });
}

/* The kubelet keeps a directory NAMESPACE_POD_UID. Neither name can hold an underscore. */
bool find_pod(struct live_host *live, const struct question *question, struct buf *out)
{
	buf_put_str(out, cgroup_path_parse(question->name).pod_uid);
	if (!out->len)
		return false;
	for (size_t i = 0; i < out->len; i++)
		if (out->data[i] == '_')
			out->data[i] = '-';

	AUTO_FREE char *path = first_match("/var/log/pods/*_*_", buf_str(out), "");

	if (path) {
		char *name = strrchr(path, '/') + 1;

		*strrchr(name, '_') = '\0';
		*strchr(name, '_') = '/';
		out->len = 0;
		buf_puts(out, name);
	}
	return true;
}
