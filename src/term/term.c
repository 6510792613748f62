/* The only file that calls ncurses, which is loaded on demand so that a listing starts sooner. */
#include "term/term.h"

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <fnmatch.h>
#include <langinfo.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termcap.h>

#include "base/dynlib.h"
#include "rescue.h"

/* clang-format off */
#define CURSES_CALLS(X) \
	X(tgetent) X(untouchwin) X(newterm) X(endwin) X(delscreen) X(tigetstr) X(tigetnum) \
	X(cbreak) X(noecho) X(nonl) X(typeahead) X(set_escdelay) X(curs_set) X(newwin) X(wresize) \
	X(keypad) X(nodelay) X(leaveok) X(clearok) X(getmaxx) X(getmaxy) X(wmove) X(wrefresh) \
	X(start_color) X(use_default_colors) X(init_pair) X(setcchar) X(wadd_wchnstr) X(wget_wch) \
	X(mousemask) X(mouseinterval) X(getmouse)
/* clang-format on */

enum {
	ESCAPE_DELAY_MSEC = 25,
	SELECTION_BACKGROUND = 237,
	LARGEST_SIDE = 2000,
};

struct term {
	struct {
		CURSES_CALLS(DYNLIB_POINTER)
	} curses;
	SCREEN *screen;
	WINDOW *window;
	FILE *keyboard;
	int colors; /* 0, 8 or 256 */
	struct grid canvas, shown;
	cchar_t *line;
	struct {
		bool held;
		int kind;
		wint_t key;
	} ahead; /* read to see what an Esc began */
};

/* The terminal's own background stays, so these are tones that read on black and on white. */
static const struct {
	short of_8, of_256, selected;
} palette[INK_COUNT] = {
	[INK_PLAIN] = { -1, -1, 255 },		 [INK_DIM] = { -1, 244, 248 },
	[INK_ACCENT] = { COLOR_CYAN, 32, 75 },	 [INK_GOOD] = { COLOR_GREEN, 35, 78 },
	[INK_SLOW] = { COLOR_YELLOW, 172, 214 }, [INK_STUCK] = { COLOR_RED, 203, 203 },
	[INK_RECV] = { COLOR_CYAN, 37, 44 },	 [INK_SEND] = { COLOR_MAGENTA, 99, 141 },
};

static void set_up_colors(struct term *term)
{
	int colors = term->curses.tigetnum("colors");

	if (colors < 8 || term->curses.start_color() == ERR ||
	    term->curses.use_default_colors() == ERR)
		return;
	/* A direct-colour terminal reads the numbers above 7 as red, green and blue. */
	term->colors = colors == 256 ? 256 : 8;
	for (int ink = 0; ink < INK_COUNT; ink++) {
		term->curses.init_pair((short)(1 + ink),
				       term->colors == 8 ? palette[ink].of_8 : palette[ink].of_256,
				       -1);
		if (term->colors == 256)
			term->curses.init_pair((short)(1 + INK_COUNT + ink), palette[ink].selected,
					       SELECTION_BACKGROUND);
	}
}

static void arm_rescue(struct term *term, const struct termios *modes, bool mouse)
{
	static const char *const resets[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	AUTO_BUF sequence = { 0 };

	buf_puts(&sequence, mouse ? "\033[?1006;1000l\r" : "\r");
	for (size_t i = 0; i < ARRAY_LEN(resets); i++) {
		const char *reset = term->curses.tigetstr(resets[i]);

		/* What follows a $ is a delay, not text. */
		if (reset)
			buf_put(&sequence, reset, strcspn(reset, "$"));
	}
	rescue_arm(STDOUT_FILENO, modes, buf_str(&sequence));
}

static int start_curses(struct term *term, struct error *err)
{
	const char *name = getenv("TERM");

	/* The terminal's size counts, not LINES and COLUMNS, which a resize leaves behind. */
	unsetenv("LINES");
	unsetenv("COLUMNS");
	if (!name || !*name)
		return error_invalid(err, "TERM is not set, so the live view cannot draw; try "
					  "TERM=xterm, or --format text for a stream of samples");
	bool known = term->curses.tgetent(NULL, name) > 0;

	if (known && term->curses.tigetstr("cup") &&
	    (term->screen = term->curses.newterm(name, stdout, term->keyboard)))
		return 0;
	return error_invalid(err,
			     "the terminal type \"%s\" %s, so the live view cannot draw; try "
			     "TERM=xterm, or --format text for a stream of samples",
			     name, known ? "cannot move its cursor" : "is unknown here");
}

/* The fonts of the Linux console and of serial terminals have no bars. */
static bool draws_unicode(void)
{
	const char *name = getenv("TERM");

	return name && fnmatch("@(linux*|vt[0-9]*)", name, FNM_EXTMATCH) != 0 &&
	       strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

int term_open(struct term **opened, bool color, struct error *err)
{
	struct term *term = MEM_NEW(struct term);
	struct termios modes = { 0 };

	*opened = term;
	tcgetattr(STDOUT_FILENO, &modes);
	term->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!term->keyboard)
		return error_set(err, errno, "cannot open /dev/tty to read keys");

	int result = dynlib_load("libncursesw.so.6", CURSES_CALLS(DYNLIB_NAME), &term->curses, err);

	if (result || (result = start_curses(term, err)))
		return result;
	term->window = term->curses.newwin(0, 0, 0, 0);
	if (!term->window)
		return error_invalid(err, "cannot make a window of this terminal's size");

	const mmask_t buttons = BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED;

	arm_rescue(term, &modes, term->curses.mousemask(buttons, NULL));
	term->curses.mouseinterval(0);
	term->curses.cbreak();
	term->curses.noecho();
	term->curses.nonl();
	term->curses.typeahead(-1);
	term->curses.set_escdelay(ESCAPE_DELAY_MSEC);
	term->curses.keypad(term->window, true);
	term->curses.nodelay(term->window, true);
	term->curses.curs_set(0);
	term->canvas.ascii = !draws_unicode();
	if (color)
		set_up_colors(term);
	/* ncurses flushes at each move of the cursor until it has once been left and resumed. */
	term->curses.endwin();
	term->curses.wrefresh(term->window);
	return 0;
}

void term_close(struct term *term)
{
	if (!term)
		return;
	if (term->screen) {
		term->curses.endwin();
		term->curses.delscreen(term->screen);
	}
	if (term->window)
		rescue_disarm();
	if (term->keyboard && term->keyboard != stdin)
		fclose(term->keyboard);
	grid_free(&term->canvas);
	grid_free(&term->shown);
	free(term->line);
	free(term);
}

int term_fd(const struct term *term)
{
	return fileno(term->keyboard);
}

static uint32_t press_of_mouse(struct term *term, struct input *input)
{
	MEVENT event;

	if (term->curses.getmouse(&event) == ERR)
		return 0;
	input->x = event.x;
	input->y = event.y;
	return event.bstate & BUTTON1_PRESSED	? PRESS_CLICK
	       : event.bstate & BUTTON4_PRESSED ? PRESS_WHEEL_UP
	       : event.bstate & BUTTON5_PRESSED ? PRESS_WHEEL_DOWN
						: 0;
}

/* 0 for a key that means nothing here. */
static uint32_t press_of_key(wint_t key, bool is_function)
{
	static const struct {
		wint_t key;
		uint32_t press;
	} functions[] = {
		{ KEY_UP, PRESS_UP },	      { KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },     { KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP }, { KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },     { KEY_END, PRESS_END },
		{ KEY_ENTER, PRESS_ENTER },   { KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_DC, PRESS_DELETE },     { KEY_BTAB, PRESS_BACK_TAB },
	};

	for (size_t i = 0; is_function && i < ARRAY_LEN(functions); i++)
		if (functions[i].key == key)
			return functions[i].press;
	if (is_function || key >= PRESS_UP)
		return 0;
	if (key == '\r' || key == '\n')
		return PRESS_ENTER;
	if (key == '\b' || key == 0x7f)
		return PRESS_BACKSPACE;
	return key == '\033' ? PRESS_ESCAPE : key;
}

static enum term_event start_afresh(struct term *term)
{
	struct winsize size = { 0 };

	/* After a resize that failed, ncurses would write beyond its own screens. */
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
	    term->curses.wresize(term->window, size.ws_row, size.ws_col) == ERR)
		mem_exhausted();
	term->curses.clearok(term->window, true);
	/* Else reading the next key would paint the old picture first. */
	term->curses.untouchwin(term->window);
	grid_free(&term->shown);
	return TERM_RESIZED;
}

static int next_key(struct term *term, wint_t *key)
{
	if (!term->ahead.held)
		return term->curses.wget_wch(term->window, key);
	term->ahead.held = false;
	*key = term->ahead.key;
	return term->ahead.kind;
}

/* Takes the next key if it is there already and a character in this range. */
static bool skip_key(struct term *term, wint_t first, wint_t last)
{
	wint_t key = 0;
	int kind = next_key(term, &key);

	if (kind == OK && key >= first && key <= last)
		return true;
	term->ahead.held = kind != ERR;
	term->ahead.kind = kind;
	term->ahead.key = key;
	return false;
}

/* After an Esc. A key that terminfo lacks comes as its bytes, each of which would be a command. */
static bool skip_unknown_sequence(struct term *term)
{
	if (!skip_key(term, '[', '['))
		return false;
	while (skip_key(term, ' ', '?'))
		continue;
	skip_key(term, '@', '~');
	return true;
}

enum term_event term_read(struct term *term, struct input *input)
{
	struct pollfd keyboard = { .fd = term_fd(term) };
	wint_t key;
	int kind;

	while ((kind = next_key(term, &key)) != ERR) {
		bool is_function = kind == KEY_CODE_YES;

		if (!is_function && key == '\033' && skip_unknown_sequence(term))
			continue;
		if (key == (is_function ? KEY_RESIZE : PRESS_CONTROL('L')))
			return start_afresh(term);
		input->press = is_function && key == KEY_MOUSE ? press_of_mouse(term, input)
							       : press_of_key(key, is_function);
		if (input->press)
			return TERM_INPUT;
	}
	return poll(&keyboard, 1, 0) > 0 ? TERM_GONE : TERM_QUIET;
}

struct grid *term_canvas(struct term *term)
{
	grid_reset(&term->canvas, MIN(term->curses.getmaxx(term->window), LARGEST_SIDE),
		   MIN(term->curses.getmaxy(term->window), LARGEST_SIDE));
	return &term->canvas;
}

static void convert(const struct term *term, const struct glyph *glyph, cchar_t *to)
{
	const wchar_t text[] = { (wchar_t)glyph->code, (wchar_t)glyph->accent, 0 };
	enum ink ink = glyph->style & STYLE_INK;
	bool selected = glyph->style & STYLE_SELECTED;
	attr_t attributes = (glyph->style & STYLE_BOLD ? A_BOLD : 0) |
			    (glyph->style & STYLE_REVERSE ? A_REVERSE : 0);
	int pair = 1 + (int)ink;

	if (term->colors == 256) {
		pair += selected ? INK_COUNT : 0;
	} else {
		attributes ^= selected ? A_REVERSE : 0;
		if (ink == INK_DIM && !(attributes & A_REVERSE))
			attributes |= A_DIM;
		if (!term->colors || (selected && ink != INK_STUCK && ink != INK_SLOW))
			pair = 0;
	}
	term->curses.setcchar(to, text, attributes, (short)pair, NULL);
}

static void send_line(struct term *term, int y)
{
	const struct glyph *glyphs = grid_at(&term->canvas, 0, y);
	int count = 0;

	for (int x = 0; x < term->canvas.width; x++) {
		if (x && !memcmp(&glyphs[x], &glyphs[x - 1], sizeof(*glyphs)))
			term->line[count] = term->line[count - 1];
		else if (glyphs[x].code)
			convert(term, &glyphs[x], &term->line[count]);
		count += glyphs[x].code != 0;
	}
	term->curses.wmove(term->window, y, 0);
	term->curses.wadd_wchnstr(term->window, term->line, count);
}

void term_show(struct term *term)
{
	const struct grid *canvas = &term->canvas;
	size_t line_size = (size_t)canvas->width * sizeof(struct glyph);
	bool afresh = term->shown.width != canvas->width || term->shown.height != canvas->height;

	if (afresh) {
		grid_reset(&term->shown, canvas->width, canvas->height);
		term->line = mem_resize(term->line, (size_t)canvas->width, sizeof(*term->line));
	}
	for (int y = 0; y < canvas->height; y++) {
		if (!afresh &&
		    !memcmp(grid_at(&term->shown, 0, y), grid_at(canvas, 0, y), line_size))
			continue;
		memcpy(grid_at(&term->shown, 0, y), grid_at(canvas, 0, y), line_size);
		send_line(term, y);
	}
	term->curses.curs_set(canvas->cursor.visible);
	term->curses.leaveok(term->window, !canvas->cursor.visible);
	term->curses.wmove(term->window, canvas->cursor.y, canvas->cursor.x);
	term->curses.wrefresh(term->window);
}
