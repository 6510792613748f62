/* Reads whole descriptor tables, on several threads when there is much to read. */
#pragma once

#include "fd_table.h"
#include "model/host.h"

enum proc_kind {
	PROC_COPY,    /* a tree of ordinary files, through PROC_ROOT */
	PROC_PLAIN,   /* before Linux 6.2 */
	PROC_COUNTED, /* fd_table_count() works */
};

struct fd_scanner {
	enum proc_kind kind;
	bool own_pids; /* its pids are those of our namespace, so system calls take them */
	bool threads;  /* there is a table for every thread */
	bool iterator_failed;
};

/* False if there is no /proc. */
bool fd_scanner_init(struct fd_scanner *scanner);

/* Reads the tables that are marked with needs_scan. */
int fd_scan(struct fd_scanner *scanner, fd_tables *tables, const struct breather *breather,
	    struct error *err);
