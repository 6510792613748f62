#include <fcntl.h>
#include <sys/stat.h>

#include "app/modes.h"

struct dump_sink {
	struct sink sink;
	struct writer writer;
};

static int add_message(struct sink *sink, const struct row *row, struct error *err)
{
	struct writer *writer = &CONTAINER_OF(sink, struct dump_sink, sink)->writer;
	size_t len = row->sock.msg->nlmsg_len;

	sock_copy_message(&row->sock, buf_reserve(&writer->buf, len));
	writer->buf.len += len;
	buf_fill(&writer->buf, 0, NLMSG_ALIGN(len) - len);
	return writer_spill(writer, err);
}

/* Only a dump that went well gets its last record, so a broken one cannot pass for whole. */
static int write_dump(struct session *session, int fd, struct error *err)
{
	const struct {
		struct nlmsghdr header;
		int32_t error;
	} done = { { sizeof(done), NLMSG_DONE, NLM_F_MULTI } };
	struct dump_sink dump = { .sink.add = add_message, .writer.fd = fd };
	int64_t time;
	int result = session_list(session, &dump.sink, &time, err);

	if (result >= 0) {
		buf_put(&dump.writer.buf, &done, sizeof(done));
		result = writer_flush(&dump.writer, err);
	}
	buf_free(&dump.writer.buf);
	return result;
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return other && !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int mode_dump(struct session *session, struct error *err)
{
	const char *path = session->options->dump_file;

	if (!(session->query.selection.protos & BIT(PROTO_TCP)))
		return error_usage(err, "-D saves TCP sockets, and none are selected");
	session->query.selection.protos = BIT(PROTO_TCP);
	session->plan.request.selection.protos = BIT(PROTO_TCP);
	if (path[0] == '-') {
		if (session->console->screen.terminal)
			return error_usage(err, "a dump is binary: give -D a file name or a pipe");
		return write_dump(session, STDOUT_FILENO, err);
	}
	if (is_same_file(path, getenv("TCPDIAG_FILE")) ||
	    is_same_file(path, session->options->replay))
		return error_invalid(err, "-D would overwrite %s while it is being read", path);

	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_set(err, errno, "cannot create %s", path);
	return write_dump(session, fd, err);
}
