/* A growable byte buffer. Zeroed is empty. */
#pragma once

#include "base/fmt.h"
#include "base/str.h"

struct buf {
	char *data;
	size_t len, cap;
};

void buf_grow(struct buf *buf, size_t more);
void buf_free(struct buf *buf);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts a NUL after the content, without counting it. Valid until the next change. */
char *buf_cstr(struct buf *buf);

#define AUTO_BUF __attribute__((cleanup(buf_free))) struct buf

/* Room for `more` bytes. Write there, then pass the end to buf_commit(). */
static inline char *buf_reserve(struct buf *buf, size_t more)
{
	if (__builtin_expect(buf->cap - buf->len <= more, 0))
		buf_grow(buf, more);
	return buf->data + buf->len;
}

static inline void buf_commit(struct buf *buf, const char *end)
{
	buf->len = (size_t)(end - buf->data);
}

static inline struct str buf_str(const struct buf *buf)
{
	return (struct str){ buf->data, buf->len };
}

static inline void buf_put(struct buf *buf, const void *bytes, size_t len)
{
	if (len)
		memcpy(buf_reserve(buf, len), bytes, len);
	buf->len += len;
}

static inline void buf_put_str(struct buf *buf, struct str text)
{
	buf_put(buf, text.ptr, text.len);
}

static inline void buf_puts(struct buf *buf, const char *text)
{
	buf_put(buf, text, strlen(text));
}

static inline void buf_putc(struct buf *buf, char byte)
{
	*buf_reserve(buf, 1) = byte;
	buf->len++;
}

static inline void buf_fill(struct buf *buf, char byte, size_t count)
{
	memset(buf_reserve(buf, count), byte, count);
	buf->len += count;
}

/* Appends through a function of base/fmt.h: BUF_FMT(buf, fmt_fixed, share, 1). */
#define BUF_FMT(buf, formatter, ...) \
	buf_commit((buf), formatter(buf_reserve((buf), FMT_MAX), __VA_ARGS__))

static inline void buf_put_u64(struct buf *buf, uint64_t value)
{
	BUF_FMT(buf, fmt_u64, value);
}

/* A label and its decimal value, as in " mss:1448". */
static inline void buf_put_labelled(struct buf *buf, const char *label, uint64_t value)
{
	buf_puts(buf, label);
	buf_put_u64(buf, value);
}
