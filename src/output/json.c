#include "output/json.h"

#include "base/escape.h"
#include "exact.h"

static char *put_escaped(char *at, uint32_t code)
{
	at = mempcpy(at, "\\u", 2);
	for (int shift = 12; shift >= 0; shift -= 4)
		at = fmt_hex(at, code >> shift & 15);
	return at;
}

/* Returns whether the string gives the bytes exactly. */
static bool put_string(struct buf *out, struct str text, bool is_path)
{
	char *at = buf_reserve(out, text.len * 6 + 2);
	bool exact = !(is_path && text.len && text.ptr[0] == '@');

	*at++ = '"';
	for (size_t i = 0, len; i < text.len; i += len) {
		uint32_t code = (uint8_t)text.ptr[i];

		len = code < 0x80 ? 1
				  : utf8_decode((struct str){ text.ptr + i, text.len - i }, &code);
		if (!len) {
			at = put_escaped(at, 0xfffd);
			exact = false;
			len = 1;
		} else if (!code && is_path) {
			*at++ = '@';
			exact &= i == 0;
		} else if (is_control(code)) {
			/* Even where JSON allows it, since it is often read on a terminal. */
			at = put_escaped(at, code);
		} else if (len == 1) {
			if (code == '"' || code == '\\')
				*at++ = '\\';
			*at++ = (char)code;
		} else {
			at = mempcpy(at, text.ptr + i, len);
		}
	}
	*at++ = '"';
	buf_commit(out, at);
	return exact;
}

/* Returns whether the value is given exactly. */
static bool put_value(struct buf *out, enum type type, struct value value)
{
	if (!value.present) {
		buf_puts(out, "null");
	} else if (type == TYPE_ADDRESS) {
		buf_putc(out, '"');
		BUF_FMT(out, fmt_ip, value.text.ptr, value.text.len);
		buf_putc(out, '"');
	} else if (type_is_text(type)) {
		return put_string(out, value.text, type == TYPE_PATH);
	} else if (type_is_real(type)) {
		exact_put_real(out, value.real);
	} else if (type == TYPE_TIME) {
		buf_putc(out, '"');
		clock_put_rfc3339(out, (int64_t)value.u);
		buf_putc(out, '"');
	} else if (type == TYPE_BOOL) {
		buf_puts(out, value.u ? "true" : "false");
	} else {
		buf_put_u64(out, value.u);
	}
	return true;
}

void json_put_key(struct buf *out, const char *key)
{
	json_separate(out);

	size_t len = strlen(key);
	char *at = buf_reserve(out, len + 3);

	*at++ = '"';
	buf_commit(out, mempcpy(mempcpy(at, key, len), "\":", 2));
}

void json_put_value(struct buf *out, const char *key, enum type type, struct value value)
{
	if (put_value(out, type, value))
		return;
	buf_puts(out, ",\"");
	buf_puts(out, key);
	buf_puts(out, "_hex\":\"");
	for (size_t i = 0; i < value.text.len; i++)
		exact_put_hex_byte(out, value.text.ptr[i]);
	buf_putc(out, '"');
}

void json_put_member(struct buf *out, const char *key, enum type type, struct value value)
{
	json_put_key(out, key);
	json_put_value(out, key, type, value);
}

void json_put_fields(struct buf *out, const struct row *row, const struct field_list *list)
{
	FIELD_LIST_FOR_EACH(item, list) {
		struct value value = field_get(item->id, row);

		if (value.present || item->named)
			json_put_member(out, fields[item->id]->name, fields[item->id]->type, value);
	}
}
