#include <fcntl.h>

#include <linux/sock_diag.h>

#include "tables.h"

enum {
	BUFFER_SIZE = 4 * DIAG_BATCH_SIZE
};

struct reader {
	const struct dump *dump;
	const char *path;
	struct batch run; /* the sockets that have not been emitted yet */
	bool finished;	  /* the last record ended a dump */
};

/* Never -ENOENT, which would pass for a table that the kernel lacks. */
static int fail(const struct reader *reader, int code, const char *what, struct error *err)
{
	error_set(err, code, "%s %s", what, reader->path);
	return -EIO;
}

static int emit_run(struct reader *reader, struct error *err)
{
	const struct dump *dump = reader->dump;
	int result = reader->run.len ? dump->emit(dump->context, &reader->run, err) : 0;

	reader->run.len = 0;
	return result;
}

static int take_record(struct reader *reader, const struct nlmsghdr *msg, struct error *err)
{
	reader->finished = msg->nlmsg_type == NLMSG_DONE;
	if (msg->nlmsg_type == SOCK_DIAG_BY_FAMILY || msg->nlmsg_type == TCPDIAG_GETSOCK) {
		if (!reader->run.len)
			reader->run.data = msg;
		reader->run.len += NLMSG_ALIGN(msg->nlmsg_len);
		return 0;
	}
	if (msg->nlmsg_type != NLMSG_DONE && msg->nlmsg_type != NLMSG_ERROR)
		return error_invalid(err, "%s is not a TCP dump: it has a record of type %u",
				     reader->path, msg->nlmsg_type);

	uint32_t code = msg->nlmsg_len >= NLMSG_LENGTH(4) ? -load_u32(NLMSG_DATA(msg)) : 0;

	if (code || !reader->finished)
		return fail(reader, code && code < 4096 ? (int)code : EBADMSG,
			    "the kernel refused the dump in", err);
	/* ss ends each IP family's half with a record of its own, so more may follow. */
	return emit_run(reader, err);
}

/* Takes the whole records at the start of `pending`, and leaves the rest there. */
static int take_records(struct reader *reader, struct buf *pending, struct error *err)
{
	size_t at = 0;
	int result = 0;

	while (!result && pending->len - at >= sizeof(struct nlmsghdr)) {
		const struct nlmsghdr *msg = (const void *)(pending->data + at);

		if (msg->nlmsg_len < sizeof(*msg) || msg->nlmsg_len > SOCK_MESSAGE_MAX)
			return error_invalid(err, "%s is not a TCP dump: a record claims %u bytes",
					     reader->path, msg->nlmsg_len);
		if (NLMSG_ALIGN(msg->nlmsg_len) > pending->len - at)
			break;
		result = take_record(reader, msg, err);
		at += NLMSG_ALIGN(msg->nlmsg_len);
	}
	if (!result)
		result = emit_run(reader, err);
	pending->len -= at;
	memmove(pending->data, pending->data + at, pending->len);
	return result;
}

int dump_file_read(const struct dump *dump, const char *path, struct error *err)
{
	struct reader reader = { .dump = dump, .path = path, .run = dump->label };
	AUTO_BUF pending = { 0 };
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail(&reader, errno, "cannot open TCPDIAG_FILE", err);
	reader.run.time = clock_now();
	for (;;) {
		size_t room = BUFFER_SIZE - pending.len;
		ssize_t got = read(fd, buf_reserve(&pending, room), room);

		if (got < 0)
			return fail(&reader, errno, "cannot read TCPDIAG_FILE", err);
		if (!got)
			break;
		pending.len += (size_t)got;

		int result = take_records(&reader, &pending, err);

		if (result)
			return result;
	}
	if (pending.len || !reader.finished)
		return error_invalid(err, "%s is cut short: it does not end as a TCP dump does",
				     path);
	return 0;
}
