/*
 * The layout of ss's table: a window of rows waits here until the widths of its columns are known.
 */
#pragma once

#include "base/escape.h"
#include "output/ss_table.h"

enum ss_column {
	SS_TIME,
	SS_NETNS,
	SS_NETID,
	SS_STATE,
	SS_RECV_Q,
	SS_SEND_Q,
	SS_LOCAL_ADDRESS,
	SS_LOCAL_PORT,
	SS_PEER_ADDRESS,
	SS_PEER_PORT,
	SS_PROCESS,
	SS_EXTRAS,
	SS_EVENT,
	SS_COLUMN_COUNT,
};

/* How a row is coloured: a heading, or by its state. */
enum {
	SS_HEADING = STATE_COUNT
};

struct ss_grid {
	/* Each row is a byte for its colouring, then for each column a length and the text. */
	struct buf window;
	uint8_t columns[SS_COLUMN_COUNT];
	size_t column_count;
	size_t widths[SS_COLUMN_COUNT];
	struct screen screen;
	bool oneline;
};

/* A length below this is one byte; otherwise this byte and four more. */
enum {
	SS_LONG_CELL = 255
};

/* Append the cell's text to grid->window between these two. */
static inline size_t ss_cell_begin(struct ss_grid *grid)
{
	buf_putc(&grid->window, 0);
	return grid->window.len;
}

void ss_cell_end_slowly(struct ss_grid *grid, enum ss_column column, size_t start);

static inline void ss_cell_end(struct ss_grid *grid, enum ss_column column, size_t start)
{
	size_t len = grid->window.len - start;

	if (len >= SS_LONG_CELL || grid->screen.terminal) {
		ss_cell_end_slowly(grid, column, start);
		return;
	}
	grid->window.data[start - 1] = (char)len;
	grid->widths[column] = MAX(grid->widths[column], len);
}

/* Writes the window out and empties it. Widths are kept, so they only ever grow. */
int ss_grid_render(struct ss_grid *grid, struct writer *writer, struct error *err);
