/* A screen as cells, and a pen that writes into a part of it. */
#pragma once

#include "base/buf.h"

/* What a colour means. The terminal decides what it looks like, if anything. */
enum ink {
	INK_PLAIN,
	INK_DIM,
	INK_ACCENT,
	INK_GOOD,
	INK_SLOW,
	INK_STUCK,
	INK_RECV,
	INK_SEND,
	INK_COUNT,
};

/* A style is an ink with any of these. */
enum style {
	STYLE_INK = 15,
	STYLE_BOLD = 16,
	STYLE_REVERSE = 32,
	STYLE_SELECTED = 64,
};

struct glyph {
	uint32_t code;	 /* 0 in the second half of a wide character */
	uint32_t accent; /* a combining character, or 0 */
	uint32_t style;
};

struct grid {
	struct glyph *glyphs;
	int width, height;
	bool ascii; /* every character is replaced by one of ASCII */
	struct {
		int x, y;
		bool visible;
	} cursor;
};

/* Makes the grid blank, at this size. */
void grid_reset(struct grid *grid, int width, int height);
void grid_free(struct grid *grid);

static inline struct glyph *grid_at(const struct grid *grid, int x, int y)
{
	return &grid->glyphs[y * grid->width + x];
}

/* What falls outside its box is dropped, so callers need not check sizes. Copy it freely. */
struct pen {
	struct grid *grid;
	int x, y;
	int left, right, top, bottom; /* the box; right and bottom lie outside it */
	unsigned style;		      /* added to all that is written */
};

struct pen pen_of_grid(struct grid *grid);
/* A box within the pen's own, measured from where the pen is. */
struct pen pen_box(const struct pen *pen, int x, int y, int width, int height);
/* Cuts lines off the bottom of its box, and returns them. */
struct pen pen_take_bottom(struct pen *pen, int lines);

static inline int pen_room(const struct pen *pen)
{
	return MAX(pen->right - pen->x, 0);
}

static inline int pen_height(const struct pen *pen)
{
	return MAX(pen->bottom - pen->y, 0);
}

static inline void pen_newline(struct pen *pen)
{
	pen->x = pen->left;
	pen->y++;
}

/* Text is UTF-8. Nothing in it can reach the terminal as a control. */
void pen_write(struct pen *pen, unsigned style, struct str text);
void pen_printf(struct pen *pen, unsigned style, const char *format, ...) PRINTF_LIKE(3, 4);
void pen_repeat(struct pen *pen, unsigned style, uint32_t code, int count);

static inline void pen_puts(struct pen *pen, unsigned style, const char *text)
{
	pen_write(pen, style, str_of(text));
}

enum fit {
	FIT_LEFT,    /* too long a text ends in an ellipsis */
	FIT_RIGHT,   /* likewise */
	FIT_CENTRE,  /* likewise */
	FIT_ADDRESS, /* left; the ellipsis goes in the middle, so that the port stays */
};

/* Takes exactly `width` columns. A text is never cut without a sign of it. */
void pen_fit(struct pen *pen, unsigned style, struct str text, int width, enum fit fit);
/* Breaks text at blanks, from the pen's column on, and leaves the pen on the line after it. */
void pen_wrap(struct pen *pen, unsigned style, struct str text, int most_lines);
