#include "record/spool.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/file.h"
#include "record/tape.h"

/*
 * Old samples give way by a copy of the newer ones that then takes the file's name, so a crash at
 * any point leaves a whole recording. The file and the copy together stay within the size.
 */
#define FULL_SIZE(max_size) ((max_size) / 3 * 2)
#define KEPT_SIZE(max_size) ((max_size) / 3)
/* One name, so that the next run can clear away a copy that a crash left. */
#define COPY_NAME "%s.sockq-copy"

static bool is_regular(int fd)
{
	struct stat status;

	return fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
}

/* Two runs that wrote one file would ruin each other's. */
static int claim(int fd, const char *path, struct error *err)
{
	if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return error_invalid(err, "another sockq is writing %s", path);
	return 0;
}

int private_file_create(const char *path, bool force, struct error *err)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	bool special = exists && !S_ISREG(status.st_mode);
	int flags = special ? O_WRONLY : O_RDWR | O_CREAT | (force ? 0 : O_EXCL);

	if (exists && S_ISBLK(status.st_mode))
		return error_invalid(err, "%s is a block device; name a file", path);

	int fd = open(path, flags | O_CLOEXEC | O_NOCTTY, 0600);

	if (fd < 0 && errno == EEXIST) {
		error_invalid(err, "%s exists; --force overwrites it", path);
		return -EEXIST;
	}
	if (fd < 0)
		return error_set(err, errno, "cannot create %s", path);

	int result = special ? 0 : claim(fd, path, err);

	if (!result && !special && force && (fchmod(fd, 0600) < 0 || ftruncate(fd, 0) < 0))
		result = error_set(err, errno, "cannot make %s private and empty", path);
	if (result)
		close(fd);
	return result ? result : fd;
}

void private_file_remove(const char *path)
{
	struct stat status;

	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		unlink(path);
}

static int check_destination(const struct spool *spool, struct error *err)
{
	if (isatty(spool->fd))
		return error_invalid(err, "a recording is binary and does not go to a terminal; "
					  "name a file, or use a pipe");
	if (spool->max_size && !spool->path)
		return error_usage(err, "--max-size needs --record with a regular file");
	return 0;
}

static void remove_stale_copy(const struct spool *spool)
{
	AUTO_BUF name = { 0 };

	buf_printf(&name, COPY_NAME, spool->path);
	private_file_remove(buf_cstr(&name));
}

int spool_open(struct spool *spool, const char *name, const struct preamble *preamble,
	       uint64_t max_size, bool force, struct error *err)
{
	bool named = strcmp(name, "-") != 0;
	int fd = named ? private_file_create(name, force, err) : STDOUT_FILENO;

	if (fd < 0)
		return fd;
	*spool = (struct spool){
		.preamble = *preamble,
		.name = named ? name : "the recording",
		.path = named && is_regular(fd) ? realpath(name, NULL) : NULL,
		.fd = fd,
		.max_size = max_size,
	};

	int result = check_destination(spool, err);

	if (result)
		spool_close(spool, err);
	else if (spool->path)
		remove_stale_copy(spool);
	return result;
}

uint64_t spool_chain_bytes(const struct spool *spool)
{
	return spool->max_size ? KEPT_SIZE(spool->max_size) / 8 : UINT64_MAX;
}

static int replace_with_tail(struct spool *spool, struct tape *tape, uint64_t offset,
			     struct error *err)
{
	AUTO_BUF name = { 0 };

	buf_printf(&name, COPY_NAME, spool->path);

	int fd = open(buf_cstr(&name), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int result = fd < 0 ? -errno : tape_copy(tape, offset, fd);

	if (!result &&
	    (fdatasync(fd) < 0 || claim(fd, name.data, err) || rename(name.data, spool->path) < 0))
		result = -errno;
	if (result)
		error_set(err, -result, "cannot write %s", name.data);
	if (result && fd >= 0)
		unlink(name.data);
	fd_cleanup(result ? &fd : &spool->fd);
	if (!result) {
		spool->fd = fd;
		spool->size -= offset - PREAMBLE_SIZE;
	}
	return result;
}

static int make_room(struct spool *spool, struct str frame, struct error *err)
{
	uint64_t kept = KEPT_SIZE(spool->max_size);
	struct frame key;
	struct tape tape;

	/* Besides a key frame there must be room for a chain, and for the frame that ends it. */
	if (PREAMBLE_SIZE + frame.len > kept / 16 * 7)
		return error_invalid(err,
				     "--max-size is too small: a sample takes %zu bytes here, so "
				     "give at least %zukB",
				     frame.len, (PREAMBLE_SIZE + frame.len) * 8 / 1000 + 1);
	if (spool->size + frame.len <= FULL_SIZE(spool->max_size))
		return 0;

	int result = tape_open_file(&tape, spool->fd, err);

	if (!result && !tape_next_key(&tape, spool->size - kept + PREAMBLE_SIZE, &key))
		result = error_invalid(err, "another program has changed it");
	if (!result)
		result = replace_with_tail(spool, &tape, key.offset, err);
	return result ? error_prefix(err, result, "cannot drop the oldest samples of %s",
				     spool->name)
		      : 0;
}

int spool_write(struct spool *spool, struct str frame, struct error *err)
{
	AUTO_BUF head = { 0 };
	int result = spool->max_size ? make_room(spool, frame, err) : 0;

	if (result)
		return result;
	if (!spool->samples)
		preamble_put(&head, &spool->preamble);
	result = file_write_all(spool->fd, head.data, head.len);
	if (!result)
		result = file_write_all(spool->fd, frame.ptr, frame.len);
	if (!result) {
		spool->size += head.len + frame.len;
		spool->samples++;
		return 0;
	}
	if (spool->path)
		(void)!ftruncate(spool->fd, (off_t)spool->size);
	return error_set(err, -result, "cannot write sample %" PRIu64 " to %s", spool->samples + 1,
			 spool->name);
}

int spool_close(struct spool *spool, struct error *err)
{
	int result = 0;

	if (spool->path && !spool->samples)
		private_file_remove(spool->name);
	else if (spool->path && fdatasync(spool->fd) < 0)
		result = error_set(err, errno, "cannot write %s", spool->name);
	if (spool->fd != STDOUT_FILENO)
		close(spool->fd);
	free(spool->path);
	return result;
}
