#include "view/grid.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "base/escape.h"

void grid_reset(struct grid *grid, int width, int height)
{
	size_t count = (size_t)width * (size_t)height;

	if (width != grid->width || height != grid->height || !grid->glyphs)
		grid->glyphs = mem_resize(grid->glyphs, count, sizeof(*grid->glyphs));
	grid->width = width;
	grid->height = height;
	grid->cursor.visible = false;
	for (size_t i = 0; i < count; i++)
		grid->glyphs[i] = (struct glyph){ .code = ' ' };
}

void grid_free(struct grid *grid)
{
	free(grid->glyphs);
	*grid = (struct grid){ 0 };
}

struct pen pen_of_grid(struct grid *grid)
{
	return (struct pen){ .grid = grid, .right = grid->width, .bottom = grid->height };
}

struct pen pen_box(const struct pen *pen, int x, int y, int width, int height)
{
	struct pen box = *pen;

	box.x += x;
	box.y += y;
	box.left = MAX(box.x, pen->left);
	box.top = MAX(box.y, pen->top);
	box.right = MIN(box.x + width, pen->right);
	box.bottom = MIN(box.y + height, pen->bottom);
	return box;
}

struct pen pen_take_bottom(struct pen *pen, int lines)
{
	struct pen taken = pen_box(pen, 0, pen_height(pen) - lines, pen_room(pen), lines);

	pen->bottom -= lines;
	return taken;
}

static uint32_t ascii_for(uint32_t code)
{
	static const wchar_t drawn[] = L"▁▂▃▄▅▆▇█■·─━→←↑↓▲▼●…";
	static const char plain[] = "_.:-=+*##.-=><^v^vO~";
	const wchar_t *at = wcschr(drawn, (wchar_t)code);

	return at ? (uint32_t)plain[at - drawn] : '?';
}

/* Some of these reorder the text around them, and so could make one address read as another. */
static bool is_unsafe(uint32_t code)
{
	return code == 0x61c || code == 0x200e || code == 0x200f || is_control(code);
}

/* How a character is shown, and in how many columns. */
static int shape(const struct grid *grid, uint32_t *code)
{
	if (*code >= ' ' && *code < 0x7f)
		return 1;

	int columns = grid->ascii ? -1 : wcwidth((wchar_t)*code);

	if (*code >= 0xa0 && columns >= 0 && !is_unsafe(*code))
		return columns;
	*code = grid->ascii && *code ? ascii_for(*code) : '?';
	return 1;
}

/* Takes the first character off the text. Returns its columns. */
static int take(const struct grid *grid, struct str *text, uint32_t *code)
{
	size_t len = utf8_decode(*text, code);

	if (!len) {
		len = 1;
		*code = '?';
	}
	*text = (struct str){ text->ptr + len, text->len - len };
	return shape(grid, code);
}

static void put(struct pen *pen, unsigned style, uint32_t code, int columns)
{
	int x = pen->x;

	pen->x += columns;
	if (pen->y < pen->top || pen->y >= pen->bottom || x < pen->left || pen->x > pen->right)
		return;

	struct glyph *glyph = grid_at(pen->grid, x, pen->y);

	if (!columns) {
		if (x > pen->left)
			glyph[-1].accent = code;
		return;
	}
	/* No half of a wide character may stay behind. */
	if (!glyph->code)
		glyph[-1].code = ' ';
	if (pen->x < pen->grid->width && !glyph[columns].code)
		glyph[columns].code = ' ';
	glyph[0] = (struct glyph){ .code = code, .style = style | pen->style };
	if (columns == 2)
		glyph[1] = (struct glyph){ .style = glyph->style };
}

void pen_write(struct pen *pen, unsigned style, struct str text)
{
	while (text.len) {
		uint32_t code;
		int columns = take(pen->grid, &text, &code);

		put(pen, style, code, columns);
	}
}

void pen_printf(struct pen *pen, unsigned style, const char *format, ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pen_puts(pen, style, text);
}

void pen_repeat(struct pen *pen, unsigned style, uint32_t code, int count)
{
	int columns = shape(pen->grid, &code);

	for (int i = 0; i < count; i++)
		put(pen, style, code, columns);
}

/* The longest start of the text that fits; *used becomes its columns. */
static struct str head(const struct grid *grid, struct str text, int width, int *used)
{
	struct str rest = text;

	for (*used = 0; rest.len;) {
		struct str after = rest;
		uint32_t code;
		int columns = take(grid, &after, &code);

		if (*used + columns > width)
			break;
		*used += columns;
		rest = after;
	}
	return (struct str){ text.ptr, text.len - rest.len };
}

/* The longest end of the text that fits, given the columns of the whole. */
static struct str tail(const struct grid *grid, struct str text, int columns, int width)
{
	uint32_t code;

	while (text.len && columns > width)
		columns -= take(grid, &text, &code);
	return text;
}

/* The columns of ":8080", or of what else follows the last separator. */
static int port_width(struct str address)
{
	int width = 0;

	while (address.len && width < 12) {
		width++;
		if (strchr(": ", address.ptr[--address.len]))
			return width;
	}
	return 0;
}

/*
 * How many digits touch a cut at one end of the text. They must go too, since part of an octet or
 * of a port would read as another. A longer run is neither.
 */
static size_t stump(struct str text, bool at_end, enum fit fit)
{
	size_t len = 0;

	for (; len < text.len; len++) {
		unsigned char next = (unsigned char)text.ptr[at_end ? text.len - 1 - len : len];

		if (next > 0x7f || !(fit == FIT_ADDRESS ? isxdigit(next) : isdigit(next)))
			break;
	}
	return len <= 5 ? len : 0;
}

static void write_cut(struct pen *pen, unsigned style, struct str text, int columns, int width,
		      enum fit fit)
{
	int port = port_width(text);
	int kept = 0;
	int used;

	/* A few characters of its start would say less than the same number at its end. */
	if (fit == FIT_ADDRESS && port < width)
		kept = width - port < 10 ? width : port + (width - port) / 2;
	kept = MIN(kept, width - 1);

	struct str start = head(pen->grid, text, width - 1 - kept, &used);
	struct str end = tail(pen->grid, text, columns, kept);
	size_t broken = stump(end, false, fit);

	start.len -= stump(start, true, fit);
	/* The start of one address and the end of the next would read as a third. */
	if (kept && memchr(start.ptr + start.len, ' ', text.len - start.len - end.len + broken)) {
		start.len = 0;
		end = tail(pen->grid, text, columns, width - 1);
		broken = stump(end, false, fit);
	}
	pen_write(pen, style, start);
	pen_repeat(pen, style, L'…', 1);
	if (kept)
		pen_write(pen, style, (struct str){ end.ptr + broken, end.len - broken });
}

void pen_fit(struct pen *pen, unsigned style, struct str text, int width, enum fit fit)
{
	int end = pen->x + width;
	int columns;

	if (width <= 0)
		return;
	head(pen->grid, text, INT_MAX, &columns);
	if (columns > width) {
		write_cut(pen, style, text, columns, width, fit);
	} else {
		int spare = width - columns;

		pen_repeat(pen, style, ' ',
			   fit == FIT_RIGHT    ? spare
			   : fit == FIT_CENTRE ? spare / 2
					       : 0);
		pen_write(pen, style, text);
	}
	pen_repeat(pen, style, ' ', end - pen->x);
}

/* Whether the blank is that of "9.5 s". */
static bool parts_seconds(struct str text, size_t blank)
{
	return blank && blank + 1 < text.len && isdigit((uint8_t)text.ptr[blank - 1]) &&
	       text.ptr[blank + 1] == 's' &&
	       (blank + 2 == text.len || !isalpha((uint8_t)text.ptr[blank + 2]));
}

void pen_wrap(struct pen *pen, unsigned style, struct str text, int most_lines)
{
	int indent = pen->x;
	int width = MAX(pen_room(pen), 2);

	for (int line = 1; line <= most_lines; line++) {
		int used;
		size_t len = head(pen->grid, text, width, &used).len;
		const char *blank = len < text.len ? memrchr(text.ptr, ' ', len + 1) : NULL;

		if (blank && parts_seconds(text, (size_t)(blank - text.ptr)))
			blank = memrchr(text.ptr, ' ', (size_t)(blank - text.ptr));
		if (line == most_lines)
			len = text.len;
		else if (blank)
			len = (size_t)(blank - text.ptr) + 1;
		pen->x = indent;
		if (line == most_lines)
			pen_fit(pen, style, text, width, FIT_LEFT);
		else
			pen_write(pen, style, (struct str){ text.ptr, len });
		pen_newline(pen);
		if (len == text.len)
			break;
		text = (struct str){ text.ptr + len, text.len - len };
	}
}
