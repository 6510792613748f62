/* The text of /proc/net, and its rows as diag messages. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "model/table.h"

/* Whether PROC_ROOT, or the PROC_NET_* variable of a file such as "tcp6", is set. */
bool procfs_is_redirected(const char *name);
/*
 * Opens that file, and leaves its path in `path`. Returns the descriptor or -errno, which is
 * -ENOENT only if the kernel has no such file.
 */
int procfs_open(const char *name, struct buf *path, struct error *err);

/* Zeroed but for table and states is ready. */
struct proc_rows {
	enum table table;
	uint32_t states; /* other inet rows are passed over */
	struct buf messages;
	size_t newest; /* where the last message starts; the next line may still extend it */
	size_t name;   /* where that message's unix name starts; 0 if it has none */
};

/* Takes one line, without its newline. False if it is not a row of the table. */
bool proc_rows_add(struct proc_rows *rows, struct str line);
/* Removes every message but the last. */
void proc_rows_keep_newest(struct proc_rows *rows);
