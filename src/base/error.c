#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#define FORMAT_INTO(array, format)                             \
	do {                                                   \
		va_list args;                                  \
		va_start(args, format);                        \
		vsnprintf(array, sizeof(array), format, args); \
		va_end(args);                                  \
	} while (0)

static void append_cause(struct error *err, const char *cause)
{
	size_t len = strlen(err->text);

	snprintf(err->text + len, sizeof(err->text) - len, ": %.*s", (int)sizeof(err->text) - 3,
		 cause);
}

int error_set(struct error *err, int code, const char *format, ...)
{
	FORMAT_INTO(err->text, format);
	append_cause(err, strerror(code));
	err->usage = false;
	return code > 0 ? -code : -EIO;
}

int error_invalid(struct error *err, const char *format, ...)
{
	FORMAT_INTO(err->text, format);
	err->usage = false;
	return -EINVAL;
}

int error_usage(struct error *err, const char *format, ...)
{
	FORMAT_INTO(err->text, format);
	err->usage = true;
	return -EINVAL;
}

int error_prefix(struct error *err, int result, const char *format, ...)
{
	struct error cause = *err;

	FORMAT_INTO(err->text, format);
	append_cause(err, cause.text);
	return result;
}

void notify(struct notifier *notifier, enum notice_level level, const char *format, ...)
{
	char text[1024];

	if (!notifier)
		return;
	FORMAT_INTO(text, format);
	notifier->say(notifier, level, text);
}
