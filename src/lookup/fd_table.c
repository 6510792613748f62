#include "fd_table.h"

#include <fcntl.h>
#include <sys/stat.h>

void fd_table_set(struct fd_table *table, uint32_t fd, uint32_t target)
{
	if (target == fd_table_get(table, fd))
		return;
	if (fd >= table->cap) {
		table->cap = fd + fd / 4 + 8;
		table->slots = mem_resize(table->slots, table->cap, sizeof(*table->slots));
	}
	for (; table->len <= fd; table->len++)
		table->slots[table->len] = (struct fd_slot){ 0 };
	table->open += (target != TARGET_NONE) - (table->slots[fd].target != TARGET_NONE);
	table->slots[fd].target = target;
	while (table->len && table->slots[table->len - 1].target == TARGET_NONE)
		table->len--;
}

void fd_table_clear(struct fd_table *table)
{
	free(table->slots);
	table->slots = NULL;
	table->len = table->cap = table->open = 0;
}

int fd_table_open(const struct fd_table *table)
{
	char path[PATH_MAX];
	int fd = open(task_path(path, table->pid, table->read_through, "fd"),
		      O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int64_t fd_table_count(const struct fd_table *table)
{
	char path[PATH_MAX];
	struct stat status;

	if (stat(task_path(path, table->pid, table->read_through, "fd"), &status) < 0)
		return -errno;
	return status.st_size;
}

/* Not fstatat(), which follows the link and can hang on a file of a dead NFS server. */
int fd_read_target(int directory, uint32_t fd, uint32_t *target)
{
	static const char prefix[] = "socket:[";
	char name[FMT_MAX], link[32];

	*fmt_u64(name, fd) = '\0';

	ssize_t len = readlinkat(directory, name, link, sizeof(link) - 1);

	if (len < 0) {
		/* A file whose path is too long to tell is still open. */
		*target = errno == ENAMETOOLONG ? TARGET_OTHER : TARGET_NONE;
		return errno == EACCES || errno == EPERM ? -EACCES : 0;
	}
	link[len] = '\0';
	*target = strncmp(link, prefix, sizeof(prefix) - 1)
			  ? TARGET_OTHER
			  : (uint32_t)strtoul(link + sizeof(prefix) - 1, NULL, 10);
	return 0;
}
