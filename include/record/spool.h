/* A recording on its way to a file or a pipe. */
#pragma once

#include "record/format.h"

struct spool {
	struct preamble preamble;
	const char *name;
	char *path; /* without links; NULL unless it is a regular file that was named */
	int fd;
	uint64_t size;
	uint64_t max_size; /* 0 for none */
	uint64_t samples;  /* written, whether or not they have given way since */
};

/* The name is borrowed; "-" is stdout. After a failure there is nothing to close. */
int spool_open(struct spool *spool, const char *name, const struct preamble *preamble,
	       uint64_t max_size, bool force, struct error *err);
/* After a failure the file ends with its last whole sample. */
int spool_write(struct spool *spool, struct str frame, struct error *err);
/* Waits for the disk. A file without a sample is removed. */
int spool_close(struct spool *spool, struct error *err);

/* How long the chains may be, in bytes, so that old ones can give way. */
uint64_t spool_chain_bytes(const struct spool *spool);

/*
 * Opens a file for its owner alone to read. Only force replaces the content of an existing one,
 * devices and pipes aside. Returns the descriptor or -errno.
 */
int private_file_create(const char *path, bool force, struct error *err);
/* Undoes that after a failure, unless the path is a link or a device. */
void private_file_remove(const char *path);
