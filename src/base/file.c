#include "base/file.h"

#include <fcntl.h>
#include <poll.h>

enum {
	READ_SIZE = 4096,
	WIDE_PIPE_SIZE = 1 << 20,
};

int file_read_fd(int fd, struct buf *out, size_t limit)
{
	size_t start = out->len;

	for (;;) {
		char *at = buf_reserve(out, READ_SIZE);
		ssize_t got = read(fd, at, out->cap - out->len - 1);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0) {
			*at = '\0';
			return got < 0 ? -errno : 0;
		}
		out->len += (size_t)got;
		if (out->len - start > limit)
			return -EFBIG;
	}
}

int file_read(int dir_fd, const char *path, struct buf *out, size_t limit)
{
	AUTO_CLOSE int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : file_read_fd(fd, out, limit);
}

int file_write_all(int fd, const void *bytes, size_t len)
{
	for (const char *at = bytes; len;) {
		ssize_t written = write(fd, at, len);

		if (written >= 0) {
			at += written;
			len -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return -errno;
		}
	}
	return 0;
}

int writer_flush(struct writer *writer, struct error *err)
{
	/*
	 * The default 64 KiB costs two context switches a write. It fails on anything but a pipe.
	 */
	if (writer->buf.len >= WRITER_SPILL_SIZE && !writer->widened) {
		fcntl(writer->fd, F_SETPIPE_SZ, WIDE_PIPE_SIZE);
		writer->widened = true;
	}

	int result = file_write_all(writer->fd, writer->buf.data, writer->buf.len);

	writer->buf.len = 0;
	return result < 0 ? error_set(err, -result, "cannot write the output") : 0;
}
