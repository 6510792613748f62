#include "base/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/env.h"

enum {
	FILE_MAX = 64 << 20,
	MOUNTINFO_MAX = 256 << 20,
	LINKS_WITH_ONE_THREAD = 3,
};

const char *proc_root(void)
{
	const char *root = env_get("PROC_ROOT");

	return root ? root : "/proc";
}

PRINTF_LIKE(2, 0) static void format_path(char path[PATH_MAX], const char *format, va_list args)
{
	int len = snprintf(path, PATH_MAX, "%s/", proc_root());

	if (len < PATH_MAX)
		vsnprintf(path + len, (size_t)(PATH_MAX - len), format, args);
}

const char *proc_path(char path[PATH_MAX], const char *format, ...)
{
	va_list args;

	va_start(args, format);
	format_path(path, format, args);
	va_end(args);
	return path;
}

char *proc_read(struct buf *out, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	format_path(path, format, args);
	va_end(args);

	out->len = 0;
	if (file_read(AT_FDCWD, path, out, FILE_MAX) < 0)
		return NULL;
	if (out->len && out->data[out->len - 1] == '\n')
		out->len--;
	return buf_cstr(out);
}

const char *proc_find_line(const char *text, const char *label)
{
	size_t len = strlen(label);

	while (text && strncmp(text, label, len) != 0) {
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	return text ? text + len + strspn(text + len, " \t") : NULL;
}

uint64_t proc_find_count(const char *text, const char *label, const char *name)
{
	const char *line = proc_find_line(text, label);
	const char *at = line ? memmem(line, strcspn(line, "\n"), name, strlen(name)) : NULL;
	long long count = at ? strtoll(at + strlen(name), NULL, 10) : 0;

	/* A sum of unlocked per-CPU counts can dip below zero. */
	return (uint64_t)MAX(count, 0);
}

static int compare_ids(const void *a, const void *b)
{
	return (load_u32(a) > load_u32(b)) - (load_u32(a) < load_u32(b));
}

int proc_list_ids(const char *directory, id_list *ids)
{
	DIR *dir = opendir(directory);
	bool sorted = true;

	ids->len = 0;
	if (!dir)
		return -errno;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		char *end;
		uint32_t id = (uint32_t)strtoul(entry->d_name, &end, 10);

		if (*end)
			continue;
		sorted &= !ids->len || ids->items[ids->len - 1] < id;
		*VEC_PUSH(ids) = id;
	}
	closedir(dir);
	if (!sorted)
		qsort(ids->items, ids->len, sizeof(*ids->items), compare_ids);
	return 0;
}

bool proc_has_threads(const char *tasks)
{
	struct stat status;

	return stat(tasks, &status) == 0 && status.st_nlink > LINKS_WITH_ONE_THREAD;
}

/* The kernel writes blanks and backslashes as \040. */
static const char *unescape_octal(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] & 3) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

int proc_read_mounts(struct buf *text)
{
	return file_read(AT_FDCWD, "/proc/self/mountinfo", text, MOUNTINFO_MAX);
}

bool proc_next_mount(char **text, struct mount *mount)
{
	for (char *line; (line = strsep(text, "\n"));) {
		char *tail = strstr(line, " - ");
		char *words[5];

		if (!tail)
			continue;
		*tail = '\0';
		tail += strlen(" - ");
		for (size_t i = 0; i < ARRAY_LEN(words); i++)
			words[i] = strsep(&line, " ");
		if (!words[4])
			continue;
		mount->root = unescape_octal(words[3]);
		mount->point = unescape_octal(words[4]);
		mount->type = strsep(&tail, " ");
		return true;
	}
	return false;
}
