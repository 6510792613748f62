#include "ss_grid.h"

enum {
	/* Short cells are copied in one move of this size; buffers have room for the excess. */
	SHORT_COPY = 32,
	TAB_WIDTH = 8,
};

#define SPACED_COLUMNS                                                                     \
	(BIT(SS_NETNS) | BIT(SS_NETID) | BIT(SS_STATE) | BIT(SS_RECV_Q) | BIT(SS_SEND_Q) | \
	 BIT(SS_LOCAL_ADDRESS) | BIT(SS_PEER_ADDRESS) | BIT(SS_EVENT))
#define RIGHT_ALIGNED_COLUMNS (BIT(SS_LOCAL_ADDRESS) | BIT(SS_PEER_ADDRESS))

void ss_cell_end_slowly(struct ss_grid *grid, enum ss_column column, size_t start)
{
	struct buf *window = &grid->window;
	struct str text = { window->data + start, window->len - start };
	uint32_t len = (uint32_t)text.len;
	size_t width = grid->screen.terminal && column != SS_EXTRAS ? text_width(text) : len;

	grid->widths[column] = MAX(grid->widths[column], width);
	window->data[start - 1] = (char)MIN(len, SS_LONG_CELL);
	if (len < SS_LONG_CELL)
		return;
	buf_fill(window, 0, sizeof(len));
	memmove(window->data + start + sizeof(len), window->data + start, len);
	memcpy(window->data + start, &len, sizeof(len));
}

static struct str next_cell(const char **at)
{
	struct str cell = { *at + 1, (uint8_t) * *at };

	if (cell.len == SS_LONG_CELL)
		cell = (struct str){ cell.ptr + sizeof(uint32_t), load_u32(cell.ptr) };
	*at = cell.ptr + cell.len;
	return cell;
}

/* Where the columns lie. A width includes the blank that comes before its column. */
struct layout {
	struct slot {
		size_t width; /* 0 leaves the cell unpadded */
		enum ss_column column;
		bool spaced, right_aligned;
	} slots[SS_COLUMN_COUNT];
	size_t count;
};

/* With COLUMNS, ss fills each line of the screen with the columns that fit, evenly spread. */
static void spread(struct layout *layout, size_t screen_width)
{
	for (size_t first = 0, end; first < layout->count; first = end) {
		size_t used = 0;
		size_t sharing = 0;

		for (end = first; end < layout->count; end++) {
			struct slot *slot = &layout->slots[end];

			slot->width = MIN(slot->width, screen_width);
			if (used + slot->width > screen_width)
				break;
			used += slot->width;
			sharing += slot->width > 0;
		}
		for (size_t i = end, spare = screen_width - used, served = 0;
		     i-- > first && sharing;)
			if (layout->slots[i].width)
				layout->slots[i].width +=
					spare / sharing + (served++ < spare % sharing);
	}
}

/* One long address or path must not push every row past the edge: it overflows on its own row. */
static void squeeze_addresses(struct layout *layout, size_t screen_width)
{
	const size_t narrowest = sizeof("Local Address:");
	struct slot *addresses[2] = { NULL, NULL };
	size_t total = 0;

	for (struct slot *slot = layout->slots; slot < layout->slots + layout->count; slot++) {
		total += slot->column == SS_PROCESS || slot->column == SS_EXTRAS ? 0 : slot->width;
		if (slot->right_aligned)
			addresses[slot->column == SS_PEER_ADDRESS] = slot;
	}
	for (; total > screen_width && addresses[0] && addresses[1]; total--) {
		struct slot *wider = addresses[addresses[1]->width > addresses[0]->width];

		if (wider->width <= narrowest)
			return;
		wider->width--;
	}
}

static struct layout lay_out(const struct ss_grid *grid)
{
	struct layout layout = { .count = grid->column_count };
	const struct screen *screen = &grid->screen;
	bool spreading = screen->width && !screen->terminal;

	for (size_t i = 0; i < layout.count; i++) {
		enum ss_column column = grid->columns[i];
		bool spaced = i && BIT(column) & SPACED_COLUMNS;

		layout.slots[i] = (struct slot){ grid->widths[column] + spaced, column, spaced,
						 BIT(column) & RIGHT_ALIGNED_COLUMNS };
	}
	if (spreading)
		spread(&layout, screen->width);
	else if (screen->width)
		squeeze_addresses(&layout, screen->width);
	for (size_t i = 0; i < layout.count; i++) {
		struct slot *slot = &layout.slots[i];
		bool before_extras = i + 1 < layout.count && slot[1].column == SS_EXTRAS;

		/* On a pipe the extras follow the last headed column at once, and so are ragged. */
		if (slot->column == SS_EXTRAS || (slot->column == SS_PROCESS && screen->terminal) ||
		    (before_extras && !screen->width))
			slot->width = 0;
	}
	return layout;
}

static char *put_blanks(char *at, size_t count)
{
	if (count <= SHORT_COPY)
		memset(at, ' ', SHORT_COPY);
	else
		memset(at, ' ', count);
	return at + count;
}

static char *put_text(char *at, struct str text)
{
	if (text.len <= SHORT_COPY)
		memcpy(at, text.ptr, SHORT_COPY);
	else
		memcpy(at, text.ptr, text.len);
	return at + text.len;
}

/* The SGR code of a cell, or NULL. Colour marks only what is unusual. */
static const char *color_of(unsigned row_kind, enum ss_column column, struct str cell)
{
	const uint32_t ordinary = BIT(STATE_ESTABLISHED) | BIT(STATE_CLOSE);

	if (row_kind == SS_HEADING)
		return "1";
	if (column == SS_STATE && !(BIT(row_kind) & ordinary))
		return row_kind == STATE_LISTEN ? "32" : row_kind == STATE_TIME_WAIT ? "2" : "33";
	if (column == SS_RECV_Q || (column == SS_SEND_Q && row_kind != STATE_LISTEN))
		return cell.ptr[0] != '0' ? "1" : NULL;
	return column == SS_PROCESS ? "36" : NULL;
}

/* The length of the first piece of a cell that should stay on one line. */
static size_t first_word(struct str text, enum ss_column column)
{
	for (size_t i = 1; i + 1 < text.len; i++) {
		bool before_value =
			text.ptr[i + 1] >= '0' && text.ptr[i + 1] <= '9' && text.ptr[i - 1] > '9';

		if (column == SS_PROCESS
			    ? !memcmp(text.ptr + i - 1, ",(\"", 3)
			    : text.ptr[i] == '\n' || (text.ptr[i] == ' ' && !before_value &&
						      text.ptr[i - 1] != '\t'))
			return i;
	}
	return text.len;
}

struct pen {
	struct buf *out;
	size_t x;      /* where the text so far ends */
	size_t wanted; /* where the next cell should start */
};

/* On a terminal, owners and extras break between tokens rather than at the edge. */
static void put_wrapped(struct pen *pen, struct str text, enum ss_column column,
			size_t screen_width)
{
	while (text.len) {
		struct str word = { text.ptr, first_word(text, column) };
		size_t width = text_width(word);

		if (word.ptr[0] == '\n') {
			pen->x = TAB_WIDTH + width - MIN(width, 2);
		} else if (MAX(pen->x, pen->wanted) + width > screen_width) {
			buf_puts(pen->out, "\n\t");
			pen->x = TAB_WIDTH + width;
		} else {
			buf_fill(pen->out, ' ', MAX(pen->x, pen->wanted) - pen->x);
			pen->x = MAX(pen->x, pen->wanted) + width;
		}
		pen->wanted = 0;
		buf_put_str(pen->out, word);
		text = (struct str){ text.ptr + word.len, text.len - word.len };
	}
}

static const char *render_for_reading(const struct ss_grid *grid, const struct layout *layout,
				      const char *row, struct buf *out)
{
	const struct screen *screen = &grid->screen;
	unsigned row_kind = (uint8_t)*row++;
	struct pen pen = { .out = out };

	for (const struct slot *slot = layout->slots; slot < layout->slots + layout->count;
	     slot++) {
		struct str cell = next_cell(&row);
		size_t width = screen->terminal ? text_width(cell) : cell.len;
		size_t end = pen.wanted + MAX(slot->width, slot->right_aligned ? 0 : width);
		const char *color =
			screen->color && cell.len ? color_of(row_kind, slot->column, cell) : NULL;

		pen.wanted += slot->right_aligned && slot->width > width ? slot->width - width
									 : slot->spaced;
		pen.wanted = MAX(pen.wanted, pen.x + slot->spaced);
		if (color)
			buf_printf(out, "\033[%sm", color);
		if (screen->terminal && screen->width && !grid->oneline && row_kind != SS_HEADING &&
		    (slot->column == SS_PROCESS || slot->column == SS_EXTRAS)) {
			put_wrapped(&pen, cell, slot->column, screen->width);
			end = cell.len ? pen.x : end;
		} else if (cell.len) {
			buf_fill(out, ' ', cell.ptr[0] == '\n' ? 0 : pen.wanted - pen.x);
			buf_put_str(out, cell);
			pen.x = pen.wanted + width;
		}
		if (color)
			buf_puts(out, "\033[0m");
		pen.wanted = end;
	}
	buf_putc(out, '\n');
	return row;
}

/* The same for a pipe, where widths are bytes: this is most of a listing's work. */
static const char *render_plain(const struct layout *layout, const char *row, struct buf *out)
{
	size_t owed = 0; /* blanks, written only if text follows them on the line */

	row++;
	for (const struct slot *slot = layout->slots; slot < layout->slots + layout->count;
	     slot++) {
		struct str cell = next_cell(&row);
		size_t taken = cell.len + slot->spaced;
		size_t padding = slot->width > taken ? slot->width - taken : 0;

		owed += slot->spaced + (slot->right_aligned ? padding : 0);
		if (cell.len) {
			char *at = buf_reserve(out, owed + cell.len + 2 * SHORT_COPY);

			buf_commit(out,
				   put_text(put_blanks(at, cell.ptr[0] == '\n' ? 0 : owed), cell));
			owed = 0;
		}
		owed += slot->right_aligned ? 0 : padding;
	}
	while (out->len && out->data[out->len - 1] == ' ')
		out->len--;
	buf_putc(out, '\n');
	return row;
}

int ss_grid_render(struct ss_grid *grid, struct writer *writer, struct error *err)
{
	const char *end = buf_reserve(&grid->window, SHORT_COPY);
	struct layout layout = lay_out(grid);
	bool plain = !grid->screen.terminal && !grid->screen.color;
	int result = 0;

	for (const char *row = grid->window.data; row < end && !result;) {
		row = plain ? render_plain(&layout, row, &writer->buf)
			    : render_for_reading(grid, &layout, row, &writer->buf);
		result = writer_spill(writer, err);
	}
	grid->window.len = 0;
	return result;
}
