#include "app/console.h"

#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>

#include "base/env.h"
#include "base/escape.h"
#include "term/term.h"

enum {
	WIDEST_SCREEN = 10000,
	/* Notices that hold a count are all different, and a run may last for weeks. */
	NOTICES_REMEMBERED = 4096,
};

void mem_exhausted(void)
{
	static const char message[] = "sockq: out of memory\n";

	term_rescue();
	file_write_all(STDERR_FILENO, message, sizeof(message) - 1);
	exit(EXIT_FAILURE);
}

void console_complain(const char *text)
{
	AUTO_BUF line = { 0 };

	buf_puts(&line, "sockq: ");
	escape_text(&line, str_of(text), ESCAPE_KEEP_LINES);
	buf_putc(&line, '\n');
	file_write_all(STDERR_FILENO, line.data, line.len);
}

void console_show_progress(struct console *console, struct str text)
{
	AUTO_BUF line = { 0 };

	buf_printf(&line, "\r%-*.*s%s", (int)console->progress_width, (int)text.len, text.ptr,
		   text.len ? "" : "\r");
	file_write_all(STDERR_FILENO, line.data, line.len);
	console->progress_width = text.len;
}

void console_end_progress(struct console *console)
{
	if (console->progress_width)
		file_write_all(STDERR_FILENO, "\n", 1);
	console->progress_width = 0;
}

static void say_once(struct notifier *notifier, enum notice_level level, const char *text)
{
	struct console *console = CONTAINER_OF(notifier, struct console, notifier);

	console->incomplete |= level == NOTICE_LOSS;
	if (level == NOTICE_HINT && !isatty(STDERR_FILENO))
		return;
	if (console->said.len == NOTICES_REMEMBERED)
		map_clear(&console->said);
	if (map_add(&console->said, hash_bytes(0, text, strlen(text)), 1) != MAP_NONE)
		return;
	if (console->progress_width)
		console_show_progress(console, str_of(""));
	console_complain(text);
}

static struct screen screen_of_stdout(enum color_choice color)
{
	struct winsize size = { 0 };
	struct screen screen = { .terminal = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 };
	const char *columns = getenv("COLUMNS");
	const char *term = getenv("TERM");
	long width = size.ws_col;

	if (!width && columns)
		width = strtol(columns, NULL, 10);
	screen.width = width > 0 ? (unsigned)MIN(width, WIDEST_SCREEN) : 0;
	screen.color = color == COLOR_ALWAYS || (color == COLOR_AUTO && screen.terminal && term &&
						 strcmp(term, "dumb") != 0 && !env_get("NO_COLOR"));
	return screen;
}

void console_open(struct console *console, enum color_choice color)
{
	*console = (struct console){
		.out.fd = STDOUT_FILENO,
		.screen = screen_of_stdout(color),
		.notifier.say = say_once,
	};
	/* Only a terminal needs the widths of characters, and loading them takes time. */
	if (console->screen.terminal)
		setlocale(LC_CTYPE, "");
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
}

void console_close(struct console *console)
{
	buf_free(&console->out.buf);
	map_free(&console->said);
}
