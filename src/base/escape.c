#include "base/escape.h"

#include <ctype.h>
#include <wchar.h>

size_t utf8_decode(struct str text, uint32_t *codepoint)
{
	static const uint32_t shortest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text.ptr;

	if (!text.len)
		return 0;
	*codepoint = bytes[0];
	if (bytes[0] < 0x80)
		return 1;

	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > text.len)
		return 0;

	uint32_t code = bytes[0] & 0x7fU >> len;

	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	if (code < shortest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*codepoint = code;
	return len;
}

static bool is_harmless(uint32_t code, unsigned flags)
{
	if (is_control(code))
		return code == '\n' && flags & ESCAPE_KEEP_LINES;
	return code < 0x80 || !(flags & ESCAPE_NON_ASCII);
}

void escape_text(struct buf *out, struct str text, unsigned flags)
{
	char *at = buf_reserve(out, text.len * 4);

	for (size_t i = 0; i < text.len;) {
		uint8_t byte = (uint8_t)text.ptr[i];
		uint32_t code = byte;
		size_t len = 1;

		if (byte >= 0x80)
			len = utf8_decode((struct str){ text.ptr + i, text.len - i }, &code);
		if (len && is_harmless(code, flags)) {
			if (flags & ESCAPE_QUOTES && (byte == '"' || byte == '\\'))
				*at++ = '\\';
			while (len--)
				*at++ = text.ptr[i++];
			continue;
		}
		if (!byte && flags & ESCAPE_NUL_AS_AT) {
			*at++ = '@';
		} else {
			*at++ = '\\';
			*at++ = 'x';
			at = fmt_hex(fmt_hex(at, byte >> 4), byte & 15);
		}
		i++;
	}
	buf_commit(out, at);
}

int escape_read_byte(struct str text)
{
	const char *at = text.ptr;

	if (text.len < 4 || at[0] != '\\' || at[1] != 'x' || !isxdigit((unsigned char)at[2]) ||
	    !isxdigit((unsigned char)at[3]))
		return -1;
	return (int)strtoul((char[]){ at[2], at[3], '\0' }, NULL, 16);
}

size_t text_width(struct str text)
{
	size_t width = 0;

	for (size_t i = 0; i < text.len;) {
		uint32_t code = 0;
		size_t len = utf8_decode((struct str){ text.ptr + i, text.len - i }, &code);
		int columns = len > 1 ? wcwidth((wchar_t)code) : 1;

		width += columns < 0 ? 1 : (size_t)columns;
		i += MAX(len, 1);
	}
	return width;
}
