/* What went wrong, and what is worth a remark, on their way to whoever talks to the user. */
#pragma once

#include <errno.h>

#include "base/mem.h"

struct error {
	bool usage;	 /* the command line is at fault, not the machine or an operand */
	char text[1024]; /* may hold newlines and untrusted bytes */
};

/* "TEXT: strerror(code)". Returns -code. */
int error_set(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
/* The text alone, for bad input. Returns -EINVAL. */
int error_invalid(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same, for bad usage. */
int error_usage(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts "TEXT: " before the message that err holds. Returns result. */
int error_prefix(struct error *err, int result, const char *format, ...) PRINTF_LIKE(3, 4);

enum notice_level {
	NOTICE_HINT,	/* for a person at a terminal only */
	NOTICE_WARNING, /* always shown */
	NOTICE_LOSS,	/* the result is incomplete: the run goes on, and fails at its end */
};

struct notifier {
	void (*say)(struct notifier *self, enum notice_level level, const char *text);
};

/* notifier may be NULL. Call it from the main thread only. */
void notify(struct notifier *notifier, enum notice_level level, const char *format, ...)
	PRINTF_LIKE(3, 4);
