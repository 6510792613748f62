#include "procfs.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/env.h"
#include "tables.h"

enum {
	TEXT_SIZE = 64 << 10,
	/* Rows are passed on in runs, like the kernel's. */
	RUN_SIZE = 32 << 10,
	TABLES_IN_PROC = BIT(TABLE_NETLINK) | BIT(TABLE_PACKET) | BIT(TABLE_UNIX) | BIT(TABLE_RAW) |
			 BIT(TABLE_UDP) | BIT(TABLE_TCP),
};

struct reader {
	const struct dump *dump;
	struct proc_rows rows;
	const char *path;
	size_t lines;
};

static const char *file_setting(const char *name)
{
	char variable[32] = "PROC_NET_";

	for (size_t at = strlen(variable); *name && at < sizeof(variable) - 1; at++)
		variable[at] = (char)toupper(*name++);
	return env_get(variable);
}

bool procfs_is_redirected(const char *name)
{
	return env_get("PROC_ROOT") || file_setting(name);
}

bool procfs_is_forced(enum table table)
{
	return BIT(table) & (TABLES_IN_PROC | TABLES_INET) &&
	       procfs_is_redirected(table_info[table].name);
}

int procfs_open(const char *name, struct buf *path, struct error *err)
{
	const char *file = file_setting(name), *root = env_get("PROC_ROOT");
	/* /proc/net shows the namespace of the main thread, not of this one. */
	const char *directory = root ? root : "/proc/thread-self";

	path->len = 0;
	if (file)
		buf_puts(path, file);
	else
		buf_printf(path, "%s/net/%s", directory, name);

	int fd = open(buf_cstr(path), O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;

	int result = error_set(err, errno, "cannot open %s", path->data);

	/* A variable that points nowhere is a mistake, not an empty table. */
	return result == -ENOENT && (file || (root && access(root, F_OK) < 0)) ? -EIO : result;
}

static int emit_messages(struct reader *reader, size_t len, struct error *err)
{
	const struct dump *dump = reader->dump;
	struct batch batch = dump->label;

	batch.origin = ORIGIN_PROC;
	batch.data = reader->rows.messages.data;
	batch.len = len;
	batch.time = clock_now();
	return len ? dump->emit(dump->context, &batch, err) : 0;
}

static int take_line(struct reader *reader, struct str line, struct error *err)
{
	bool is_heading = !reader->lines++;

	if (!is_heading && !proc_rows_add(&reader->rows, line))
		return error_invalid(err, "%s: line %zu is not a row of the %s table", reader->path,
				     reader->lines, table_info[reader->rows.table].name);
	if (reader->rows.newest < RUN_SIZE)
		return 0;

	int result = emit_messages(reader, reader->rows.newest, err);

	proc_rows_keep_newest(&reader->rows);
	return result;
}

/* Takes the whole lines of `text`, and leaves the rest there. */
static int take_lines(struct reader *reader, struct buf *text, struct error *err)
{
	const char *at = text->data, *end = at + text->len, *newline;
	int result = 0;

	while (!result && (newline = memchr(at, '\n', (size_t)(end - at)))) {
		result = take_line(reader, (struct str){ at, (size_t)(newline - at) }, err);
		at = newline + 1;
	}
	text->len = (size_t)(end - at);
	memmove(text->data, at, text->len);
	return result;
}

static int read_rows(struct reader *reader, int fd, struct error *err)
{
	AUTO_BUF text = { 0 };
	int result = 0;

	for (ssize_t got = 1; got && !result;) {
		size_t room = TEXT_SIZE - text.len;

		if (!room)
			return error_invalid(err, "%s: line %zu is too long", reader->path,
					     reader->lines + 1);
		got = read(fd, buf_reserve(&text, room), room);
		if (got < 0)
			return error_set(err, errno, "cannot read %s", reader->path);
		text.len += (size_t)got;
		if (!got && text.len)
			buf_putc(&text, '\n');
		result = take_lines(reader, &text, err);
	}
	return result ? result : emit_messages(reader, reader->rows.messages.len, err);
}

static int dump_file(const struct dump *dump, const char *name, struct error *err)
{
	AUTO_BUF path = { 0 };
	AUTO_CLOSE int fd = procfs_open(name, &path, err);

	if (fd < 0)
		return fd;

	struct reader reader = {
		.dump = dump,
		.rows = { .table = dump->label.table, .states = dump->request->selection.states },
		.path = path.data,
	};
	int result = read_rows(&reader, fd, err);

	buf_free(&reader.rows.messages);
	return result;
}

int procfs_dump(const struct dump *dump, struct error *err)
{
	const struct selection *selection = &dump->request->selection;
	enum table table = dump->label.table;
	const char *name = table_info[table].name;
	AUTO_BUF name6 = { 0 };

	if (!(BIT(table) & TABLES_IN_PROC))
		return error_set(err, ENOENT, "cannot read the %s table from /proc", name);
	if (!(BIT(table) & TABLES_INET))
		return dump_file(dump, name, err);

	int result = selection->ipv4 ? dump_file(dump, name, err) : 0;

	if ((result && result != -ENOENT) || !selection->ipv6)
		return result;
	buf_printf(&name6, "%s6", name);

	/* Either family may be missing; the table is missing if both are. */
	int result6 = dump_file(dump, buf_cstr(&name6), err);

	return result6 == -ENOENT ? result : result6;
}
