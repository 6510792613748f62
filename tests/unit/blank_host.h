/* A host that knows nothing, and the ss table's text of one message on it. */
#pragma once

#include <sys/mman.h>

#include "output/ss_table.h"

static inline const char *blank_ask(struct host *host, const struct question *question)
{
	return NULL;
}

static inline struct holders blank_holders(struct host *host, uint32_t inode)
{
	return (struct holders){ 0 };
}

#define BLANK_HOST ((struct host){ .ask = blank_ask, .holders = blank_holders })

/* Appends the row, with every column and no header. */
static inline void put_ss_row(struct buf *text, const struct row *row, struct ss_options show)
{
	struct ss_table_setup setup = {
		.show = show,
		.selection = { .protos = BIT(PROTO_COUNT) - 1, .states = STATES_ALL },
	};
	AUTO_CLOSE int fd = memfd_create("table", 0);
	struct writer writer = { .fd = fd };
	struct error err;

	setup.show.no_header = true;

	struct sink *table = ss_table_new(&setup, &writer);

	if (table->add(table, row, &err) || table->flush(table, 0, &err) ||
	    writer_flush(&writer, &err) || lseek(fd, 0, SEEK_SET) ||
	    file_read_fd(fd, text, SIZE_MAX))
		abort();
	table->free(table);
	buf_free(&writer.buf);
}
