/* Whole files in, and large writes out. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Appends all that fd yields and puts a NUL after it. -EFBIG past limit bytes. */
int file_read_fd(int fd, struct buf *out, size_t limit);
/* The same for a path, which is relative to dir_fd (or AT_FDCWD). */
int file_read(int dir_fd, const char *path, struct buf *out, size_t limit);
/* 0 or -errno. Goes on after a short write, a signal or a full non-blocking pipe. */
int file_write_all(int fd, const void *bytes, size_t len);

/* Buffered output: append to buf, then call writer_spill() or writer_flush(). */
struct writer {
	struct buf buf;
	int fd;
	bool widened; /* a pipe has been given a larger buffer */
};

enum {
	WRITER_SPILL_SIZE = 128 << 10
};

/* -EPIPE when the reader has left. */
int writer_flush(struct writer *writer, struct error *err);

/* Writes only once enough has gathered. */
static inline int writer_spill(struct writer *writer, struct error *err)
{
	return writer->buf.len < WRITER_SPILL_SIZE ? 0 : writer_flush(writer, err);
}
