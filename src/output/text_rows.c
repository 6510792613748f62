/* Chosen fields as text: aligned columns, or a block for each row where those would be too wide. */
#include "base/escape.h"
#include "column.h"

enum {
	/* Widths come from the rows that fit in this, and only ever grow. */
	WINDOW_SIZE = 512 << 10,
	/* A pipe has no width, and a script must be able to tell which shape it will get. */
	PIPE_COLUMNS_MAX = 40,
};

enum shape {
	SHAPE_UNDECIDED,
	SHAPE_ROWS,
	SHAPE_BLOCKS,
};

/* In the window, each is followed by its text. An absent value has none. */
struct cell_size {
	uint32_t len, width;
};

struct text_rows {
	struct sink sink;
	struct writer *writer;
	struct columns columns;
	struct screen screen;
	bool header, exact, sparse;
	enum shape shape;

	struct buf window;
	size_t widths[FIELD_COUNT];
	size_t name_width, gap;
	bool header_due, block_printed;
};

static const char *name_at(const struct text_rows *text, size_t at)
{
	return fields[text->columns.items[at].id]->name;
}

static bool counts_connections(const struct column *column, const struct row *row)
{
	if (column->id != F_recv_q && column->id != F_send_q)
		return false;
	if (!row->cells)
		return row->sock.state == STATE_LISTEN;

	struct value state = field_get(F_state, row);

	return state.present && str_equal(state.text, str_of(state_names[STATE_LISTEN]));
}

static void keep_cell(struct text_rows *text, size_t at, const struct row *row)
{
	const struct column *column = &text->columns.items[at];
	struct shown shown = column_get(column, row);
	bool untrusted = shown.type == TYPE_TEXT || shown.type == TYPE_PATH;
	struct buf *window = &text->window;
	struct cell_size size;

	buf_commit(window, buf_reserve(window, sizeof(size)) + sizeof(size));

	size_t start = window->len;

	if (shown.value.present && untrusted && !shown.value.text.len)
		buf_puts(window, "\"\"");
	else if (shown.value.present)
		value_put_text(window, shown.type, shown.value,
			       text->exact || counts_connections(column, row));
	size.len = (uint32_t)(window->len - start);
	size.width = untrusted
			     ? (uint32_t)text_width((struct str){ window->data + start, size.len })
			     : size.len;
	memcpy(window->data + start - sizeof(size), &size, sizeof(size));
	if (size.width > text->widths[at]) {
		text->widths[at] = size.width;
		text->header_due |= text->header && text->screen.terminal;
	}
}

struct cell_text {
	struct str text;
	size_t width;
	bool absent;
};

static struct cell_text next_cell(const char **next)
{
	struct cell_size size;

	memcpy(&size, *next, sizeof(size));
	*next += sizeof(size) + size.len;
	if (!size.len)
		return (struct cell_text){ STR_INIT("-"), 1, true };
	return (struct cell_text){ { *next - size.len, size.len }, size.width, false };
}

static void put_aligned(const struct text_rows *text, size_t at, struct cell_text cell)
{
	struct buf *out = &text->writer->buf;
	enum type type = text->columns.items[at].type;
	size_t padding = text->widths[at] - cell.width;
	size_t before = type_is_text(type) || type == TYPE_TIME ? 0 : padding;

	buf_fill(out, ' ', before);
	buf_put_str(out, cell.text);
	if (at + 1 < text->columns.count)
		buf_fill(out, ' ', padding - before + text->gap);
}

static void put_header(const struct text_rows *text)
{
	struct buf *out = &text->writer->buf;

	buf_puts(out, text->screen.color ? "\033[1m" : "");
	for (size_t at = 0; at < text->columns.count; at++) {
		struct str name = str_of(name_at(text, at));

		put_aligned(text, at, (struct cell_text){ name, name.len });
	}
	buf_puts(out, text->screen.color ? "\033[0m\n" : "\n");
}

static void put_row(const struct text_rows *text, const char **next)
{
	for (size_t at = 0; at < text->columns.count; at++)
		put_aligned(text, at, next_cell(next));
	buf_putc(&text->writer->buf, '\n');
}

static void put_block(struct text_rows *text, const char **next)
{
	struct buf *out = &text->writer->buf;

	if (text->block_printed)
		buf_putc(out, '\n');
	text->block_printed = true;
	for (size_t at = 0; at < text->columns.count; at++) {
		struct cell_text cell = next_cell(next);

		if (cell.absent && !text->columns.items[at].named)
			continue;
		buf_puts(out, name_at(text, at));
		buf_fill(out, ' ', text->name_width + 1 - strlen(name_at(text, at)));
		buf_put_str(out, cell.text);
		buf_putc(out, '\n');
	}
}

/* A long last column, such as a command line, may wrap. */
static bool fits(const struct text_rows *text, size_t gap)
{
	size_t last = text->columns.count - 1;
	size_t width = strlen(name_at(text, last));

	if (!text->screen.terminal || !text->screen.width)
		return text->columns.count <= PIPE_COLUMNS_MAX;
	for (size_t at = 0; at < last; at++)
		width += text->widths[at] + gap;
	return width <= text->screen.width;
}

static int render(struct text_rows *text, struct error *err)
{
	const char *next = buf_cstr(&text->window);
	const char *end = next + text->window.len;
	int result = 0;

	if (text->shape == SHAPE_UNDECIDED) {
		text->gap = fits(text, 2) ? 2 : 1;
		text->shape = fits(text, 1) ? SHAPE_ROWS : SHAPE_BLOCKS;
	}
	if (text->header_due && text->shape == SHAPE_ROWS)
		put_header(text);
	text->header_due = false;
	while (next < end && !result) {
		if (text->shape == SHAPE_ROWS)
			put_row(text, &next);
		else
			put_block(text, &next);
		result = writer_spill(text->writer, err);
	}
	text->window.len = 0;
	return result;
}

static int text_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct text_rows *text = CONTAINER_OF(sink, struct text_rows, sink);

	for (size_t at = 0; at < text->columns.count; at++)
		keep_cell(text, at, row);
	return text->window.len < WINDOW_SIZE ? 0 : render(text, err);
}

static int text_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct text_rows *text = CONTAINER_OF(sink, struct text_rows, sink);
	int result = text->sparse && !text->window.len ? 0 : render(text, err);

	return result ? result : writer_flush(text->writer, err);
}

static void text_free(struct sink *sink)
{
	struct text_rows *text = CONTAINER_OF(sink, struct text_rows, sink);

	buf_free(&text->window);
	free(text);
}

/* What a column is likely to need, for a stream whose header cannot be printed again. */
static size_t usual_width(const struct column *column, bool exact)
{
	if (column->type == TYPE_WORD)
		return strlen("CLOSE-WAIT");
	if (column->type == TYPE_PORT)
		return strlen("65535");
	if (*type_unit(column->type) && !exact)
		return strlen("99.9Mbps");
	return column->type == TYPE_ID || *type_unit(column->type) ? strlen("4294967295") : 0;
}

struct sink *text_rows_new(const struct layout *layout, struct writer *writer)
{
	struct text_rows *text = MEM_NEW(struct text_rows);

	text->sink = (struct sink){ text_add, text_flush, text_free };
	text->writer = writer;
	text->screen = layout->screen;
	text->header = text->header_due = layout->header;
	text->exact = layout->exact;
	text->sparse = layout->sparse;
	text->shape = layout->oneline ? SHAPE_ROWS : SHAPE_UNDECIDED;
	text->gap = 2;
	columns_prepare(&text->columns, layout);
	for (size_t at = 0; at < text->columns.count; at++) {
		size_t len = strlen(name_at(text, at));

		text->widths[at] = layout->header ? len : 1;
		if (layout->sparse && !layout->screen.terminal)
			text->widths[at] = MAX(text->widths[at],
					       usual_width(&text->columns.items[at], text->exact));
		text->name_width = MAX(text->name_width, len);
	}
	return &text->sink;
}
