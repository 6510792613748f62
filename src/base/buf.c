#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>

void buf_grow(struct buf *buf, size_t more)
{
	if (more > SIZE_MAX / 2 - buf->len)
		mem_exhausted();
	buf->cap = MAX(buf->len + more + 64, buf->cap * 2);
	buf->data = mem_resize(buf->data, buf->cap, 1);
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	for (size_t room = 128;;) {
		va_list args;

		va_start(args, format);
		int len = vsnprintf(buf_reserve(buf, room), room, format, args);
		va_end(args);
		if (len < 0)
			return;
		if ((size_t)len < room) {
			buf->len += (size_t)len;
			return;
		}
		room = (size_t)len + 1;
	}
}

char *buf_cstr(struct buf *buf)
{
	*buf_reserve(buf, 1) = '\0';
	return buf->data;
}
