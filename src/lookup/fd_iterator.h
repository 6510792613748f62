/*
 * Reads descriptor tables through a BPF iterator: ten times quicker than /proc, but slow to start.
 */
#pragma once

#include "fd_table.h"
#include "model/host.h"

/*
 * Fills the tables that are marked with needs_scan, which are empty, one for each process. False
 * without the privilege, libbpf or a kernel that can; those tables are then to be read from /proc.
 */
bool fd_iterate(fd_tables *tables, const struct breather *breather);
