#include "output/csv.h"

#include "exact.h"

/* A quote could hide one of the others from this test and not from a spreadsheet. */
static bool starts_formula(char byte)
{
	return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '"';
}

static bool is_plain(struct str text)
{
	if (text.len && (starts_formula(text.ptr[0]) || text.ptr[0] == '\'' || text.ptr[0] == ' '))
		return false;
	for (size_t i = 0; i < text.len; i++)
		if (text.ptr[i] == ',' || text.ptr[i] == ';' || text.ptr[i] == '"')
			return false;
	return true;
}

/* A spreadsheet may split at a comma or a semicolon, whatever the file is meant to be. */
static void put_guarded(struct buf *out, const char *text, char separator)
{
	bool quoted = separator == ',' && strpbrk(text, ",;\"");
	bool after_split = false;

	if (quoted)
		buf_putc(out, '"');
	if (starts_formula(text[strspn(text, " ")]) || text[0] == '\'')
		buf_putc(out, '\'');
	for (; *text; text++) {
		if (after_split && starts_formula(*text)) {
			buf_puts(out, "\\x");
			exact_put_hex_byte(out, *text);
		} else {
			buf_fill(out, *text, quoted && *text == '"' ? 2 : 1);
		}
		after_split = *text == ',' || *text == ';' || (after_split && *text == ' ');
	}
	if (quoted)
		buf_putc(out, '"');
}

static void put_untrusted(struct buf *out, enum type type, struct str text, char separator)
{
	if (!text.len)
		return;

	size_t start = out->len;

	exact_put_text(out, type, text);
	text = (struct str){ out->data + start, out->len - start };
	if (is_plain(text))
		return;

	AUTO_FREE char *escaped = mem_dup(text.ptr, text.len);

	out->len = start;
	put_guarded(out, escaped, separator);
}

void csv_put_text(struct buf *out, struct str text, char separator)
{
	put_untrusted(out, TYPE_TEXT, text, separator);
}

void csv_put_value(struct buf *out, enum type type, struct value value, char separator)
{
	if (!value.present)
		return;
	if (type == TYPE_ADDRESS)
		BUF_FMT(out, fmt_ip, value.text.ptr, value.text.len);
	else if (type_is_text(type))
		put_untrusted(out, type, value.text, separator);
	else if (type_is_real(type))
		exact_put_real(out, value.real);
	else if (type == TYPE_TIME)
		exact_put_seconds(out, value.u);
	else
		buf_put_u64(out, value.u);
}
