/* The user's end: stdout and stderr. */
#pragma once

#include "app/options.h"
#include "base/map.h"

struct console {
	struct writer out;
	struct screen screen;
	/* Prints each distinct notice once. The live view replaces `say` while it is open. */
	struct notifier notifier;
	void *listener; /* for whoever has replaced it */
	struct map said;
	bool incomplete;       /* there has been a NOTICE_LOSS */
	size_t progress_width; /* of the unfinished line on stderr */
};

void console_open(struct console *console, enum color_choice color);
void console_close(struct console *console);

/* Keeps one line on stderr up to date. A notice wipes it first, and ending it leaves it there. */
void console_show_progress(struct console *console, struct str text);
void console_end_progress(struct console *console);

/* "sockq: TEXT" on stderr, with untrusted bytes escaped. */
void console_complain(const char *text);
