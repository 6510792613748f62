/* Untrusted text in a page. */
#pragma once

#include "base/buf.h"

/* For content and for quoted attributes. Very long text is cut. */
void html_put(struct buf *out, struct str text);

static inline void html_puts(struct buf *out, const char *text)
{
	html_put(out, str_of(text));
}

/* Empty text gets no markup either. */
void html_put_between(struct buf *out, const char *before, struct str text, const char *after);
