#include "html.h"

#include "base/escape.h"

enum {
	TEXT_LIMIT = 2000 /* bytes of the page */
};

void html_put(struct buf *out, struct str text)
{
	AUTO_BUF plain = { 0 };

	escape_text(&plain, text, 0);
	for (size_t i = 0, start = out->len; i < plain.len; i++) {
		bool within_character = (plain.data[i] & 0xc0) == 0x80;

		if (out->len - start >= TEXT_LIMIT && !within_character) {
			buf_puts(out, "&hellip;");
			break;
		}
		if (strchr("<>&\"'", plain.data[i]))
			buf_printf(out, "&#%d;", plain.data[i]);
		else
			buf_putc(out, plain.data[i]);
	}
}

void html_put_between(struct buf *out, const char *before, struct str text, const char *after)
{
	if (!text.len)
		return;
	buf_puts(out, before);
	html_put(out, text);
	buf_puts(out, after);
}
