/* Untrusted bytes as harmless text. */
#pragma once

#include "base/buf.h"

/* The length of the valid UTF-8 character that starts the text, or 0 if there is none. */
size_t utf8_decode(struct str text, uint32_t *codepoint);

/* C0, DEL and C1; line separators; and what makes a terminal reorder the text that follows. */
static inline bool is_control(uint32_t code)
{
	if (code < 0xa0)
		return code < ' ' || code >= 0x7f;
	return code == 0x61c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

enum escape_flags {
	ESCAPE_QUOTES = 1,    /* also " and \, for text that goes between quotes */
	ESCAPE_NUL_AS_AT = 2, /* NUL reads @, as in abstract unix names */
	ESCAPE_KEEP_LINES = 4,
	ESCAPE_NON_ASCII = 8,
};

/* Control characters and invalid UTF-8 become \xNN. */
void escape_text(struct buf *out, struct str text, unsigned flags);

/* The byte that a leading \xNN stands for, or -1. */
int escape_read_byte(struct str text);

/* The terminal columns that escaped text takes. Wide characters need a UTF-8 LC_CTYPE. */
size_t text_width(struct str text);
