#include "json_peek.h"

static bool is_separator(char byte)
{
	return (unsigned char)byte <= ' ' || byte == ',' || byte == ':';
}

static bool is_closer(char byte)
{
	return byte == '}' || byte == ']';
}

static size_t skip_separators(struct str text, size_t at)
{
	while (at < text.len && is_separator(text.ptr[at]))
		at++;
	return at;
}

static size_t skip_string(struct str text, size_t at)
{
	for (at++; at < text.len && text.ptr[at] != '"'; at++)
		at += text.ptr[at] == '\\';
	return MIN(at + 1, text.len);
}

static size_t skip_value(struct str text, size_t at)
{
	for (size_t depth = 0; at < text.len;) {
		char byte = text.ptr[at];

		if (!depth && (is_separator(byte) || is_closer(byte)))
			break;
		depth += byte == '{' || byte == '[';
		depth -= is_closer(byte);
		at = byte == '"' ? skip_string(text, at) : at + 1;
	}
	return at;
}

/* An object reads as an array of keys and values in turn. */
static struct str next_item(struct str text, size_t *at, char opener)
{
	if (!*at) {
		size_t first = skip_separators(text, 0);

		if (first == text.len || text.ptr[first] != opener)
			return (struct str){ 0 };
		*at = first + 1;
	}

	size_t start = skip_separators(text, *at);

	*at = skip_value(text, start);
	return (struct str){ text.ptr + start, *at - start };
}

struct str json_peek_next(struct str array, size_t *at)
{
	return next_item(array, at, '[');
}

struct str json_peek_member(struct str object, const char *key)
{
	size_t at = 0;

	for (struct str name; (name = next_item(object, &at, '{')).len;) {
		struct str value = next_item(object, &at, '{');

		if (str_equal(json_peek_string(name), str_of(key)))
			return value;
	}
	return (struct str){ 0 };
}

struct str json_peek_string(struct str value)
{
	if (value.len < 2 || value.ptr[0] != '"' || value.ptr[value.len - 1] != '"')
		return (struct str){ 0 };
	return (struct str){ value.ptr + 1, value.len - 2 };
}
