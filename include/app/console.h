/* The user's end: stdout, stderr and the signals that ask for a stop. */
#pragma once

#include <poll.h>

#include "app/options.h"
#include "base/map.h"

struct console {
	struct writer out;
	struct screen screen;
	/* Prints each distinct notice once. The live view replaces `say` while it is open. */
	struct notifier notifier;
	void *listener; /* for whoever has replaced it */
	struct map said;
	bool incomplete; /* there has been a NOTICE_LOSS */
};

void console_open(struct console *console, enum color_choice color);
void console_close(struct console *console);

/* "sockq: TEXT" on stderr, with untrusted bytes escaped. */
void console_complain(const char *text);

/* From here on SIGINT, SIGTERM and SIGHUP only set a flag; a second one ends the program. */
void stop_signals_catch(void);
bool stop_requested(void);

/*
 * poll() until a monotonic deadline, or for ever if that is negative. Returns how many descriptors
 * are ready, 0 at the deadline, and -EINTR on any signal or if a stop has been requested.
 */
int poll_until(struct pollfd *fds, size_t count, int64_t deadline);
