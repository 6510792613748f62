/* One line of text, with the keys that a shell has. */
#include <wchar.h>

#include "base/escape.h"
#include "state.h"

enum {
	LONGEST_LINE = 1 << 16
};

void editor_set(struct editor *editor, struct str text)
{
	editor->text.len = 0;
	buf_put_str(&editor->text, text);
	buf_cstr(&editor->text);
	editor->cursor = text.len;
}

/* Where the character before or after a place starts. */
static size_t step(const struct editor *editor, size_t at, int direction)
{
	const struct buf *text = &editor->text;

	if (direction < 0 ? !at : at == text->len)
		return at;
	do
		at += (size_t)direction;
	while (at && at < text->len && (text->data[at] & 0xc0) == 0x80);
	return at;
}

static size_t word_before(const struct editor *editor)
{
	size_t at = editor->cursor;

	while (at && editor->text.data[at - 1] == ' ')
		at--;
	while (at && editor->text.data[at - 1] != ' ')
		at--;
	return at;
}

static bool replace(struct editor *editor, size_t from, size_t to, struct str with)
{
	struct buf *text = &editor->text;

	buf_reserve(text, with.len);
	memmove(text->data + from + with.len, text->data + to, text->len - to);
	memcpy(text->data + from, with.ptr, with.len);
	text->len += with.len - (to - from);
	buf_cstr(text);
	editor->cursor = from + with.len;
	return with.len || to > from;
}

static bool insert(struct editor *editor, uint32_t press)
{
	char bytes[MB_LEN_MAX];

	if (press < ' ' || press == 0x7f || press >= PRESS_UP || editor->text.len > LONGEST_LINE)
		return false;

	size_t len = wcrtomb(bytes, (wchar_t)press, &(mbstate_t){ 0 });

	return len <= sizeof(bytes) &&
	       replace(editor, editor->cursor, editor->cursor, (struct str){ bytes, len });
}

bool editor_input(struct editor *editor, uint32_t press)
{
	const struct str nothing = STR_INIT("");
	size_t at = editor->cursor;

	switch (press) {
	case PRESS_LEFT:
	case PRESS_RIGHT:
		editor->cursor = step(editor, at, press == PRESS_LEFT ? -1 : 1);
		return false;
	case PRESS_HOME:
	case PRESS_CONTROL('A'):
		editor->cursor = 0;
		return false;
	case PRESS_END:
	case PRESS_CONTROL('E'):
		editor->cursor = editor->text.len;
		return false;
	case PRESS_BACKSPACE:
		return replace(editor, step(editor, at, -1), at, nothing);
	case PRESS_DELETE:
		return replace(editor, at, step(editor, at, 1), nothing);
	case PRESS_CONTROL('W'):
		return replace(editor, word_before(editor), at, nothing);
	case PRESS_CONTROL('U'):
		return replace(editor, 0, at, nothing);
	case PRESS_CONTROL('K'):
		return replace(editor, at, editor->text.len, nothing);
	default:
		return insert(editor, press);
	}
}

void editor_draw(const struct editor *editor, struct pen *pen, int width)
{
	struct pen box = pen_box(pen, 0, 0, width, 1);
	int before = (int)text_width((struct str){ editor->text.data, editor->cursor });

	box.x -= MAX(before - width + 1, 0);
	pen->grid->cursor.x = box.x + before;
	pen->grid->cursor.y = box.y;
	pen->grid->cursor.visible = width > 0;
	pen_write(&box, INK_PLAIN, buf_str(&editor->text));
	pen->x += width;
}
