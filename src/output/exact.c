#include "exact.h"

#include "base/escape.h"

void exact_put_hex_byte(struct buf *out, char byte)
{
	BUF_FMT(out, fmt_hex, (uint8_t)byte >> 4);
	BUF_FMT(out, fmt_hex, (uint8_t)byte & 15);
}

void exact_put_text(struct buf *out, enum type type, struct str text)
{
	size_t start = 0;

	if (type == TYPE_PATH && text.len && (!text.ptr[0] || text.ptr[0] == '@')) {
		buf_puts(out, text.ptr[0] ? "\\x40" : "@");
		start = 1;
	}
	while (start < text.len) {
		const char *backslash = memchr(text.ptr + start, '\\', text.len - start);
		size_t end = backslash ? (size_t)(backslash - text.ptr) + 1 : text.len;

		escape_text(out, (struct str){ text.ptr + start, end - start }, 0);
		if (backslash)
			buf_putc(out, '\\');
		start = end;
	}
}

void exact_put_real(struct buf *out, double number)
{
	if (number >= 0 && number <= UINT32_MAX && number == (uint32_t)number) {
		buf_put_u64(out, (uint32_t)number);
		return;
	}
	BUF_FMT(out, fmt_fixed, number, number < 1e6 ? 6 : 1);
	while (out->data[out->len - 1] == '0')
		out->len--;
	if (out->data[out->len - 1] == '.')
		out->len--;
}

void exact_put_seconds(struct buf *out, uint64_t usec)
{
	buf_put_u64(out, usec / USEC_PER_SEC);
	buf_putc(out, '.');
	BUF_FMT(out, fmt_padded, usec % USEC_PER_SEC, 6);
}
