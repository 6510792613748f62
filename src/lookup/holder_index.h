/* From a socket's inode to its holders. Zeroed is empty. */
#pragma once

#include "base/map.h"
#include "fd_table.h"
#include "model/host.h"

struct holder_index {
	struct map ids; /* from inode to a number below ids.len */
	uint32_t *ends; /* by id: where its holders end, and those of the next begin */
	struct holder *holders;
	size_t unheld; /* sockets without a holder */
};

/* Makes it an index of these sockets, as yet without holders. */
void holder_index_select(struct holder_index *index, const uint32_t *inodes, size_t count);
/* The same for all sockets in the tables. */
void holder_index_select_all(struct holder_index *index, const fd_tables *tables);
/*
 * Finds their holders in the tables, and marks those slots as watched. `serving`, which may be the
 * same index, answers the breather, and has lost its holders afterwards: they are never held twice.
 */
void holder_index_fill(struct holder_index *index, struct holder_index *serving, fd_tables *tables,
		       const struct breather *breather);
void holder_index_free(struct holder_index *index);

/* Whether it looked for this socket and found no holder. */
bool holder_index_is_unheld(const struct holder_index *index, uint32_t inode);
struct holders holder_index_get(const struct holder_index *index, uint32_t inode);
