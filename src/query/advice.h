/* What to tell someone who typed a word that is not in a short list. */
#pragma once

#include "base/buf.h"
#include "base/suggest.h"

/* Set nearest.typed, add each word, then take the text. */
struct advice {
	struct suggestion nearest;
	struct buf text;
};

static inline void advice_add(struct advice *advice, const char *word)
{
	suggest_consider(&advice->nearest, str_of(word), word);
	buf_printf(&advice->text, "%s%s", advice->text.len ? ", " : "choose from ", word);
}

/* The nearest word, or else all of them. */
static inline const char *advice_text(struct advice *advice)
{
	if (advice->nearest.best) {
		advice->text.len = 0;
		buf_printf(&advice->text, "did you mean \"%s\"?", advice->nearest.best);
	}
	return buf_cstr(&advice->text);
}

static inline void advice_free(struct advice *advice)
{
	buf_free(&advice->text);
}

#define AUTO_ADVICE __attribute__((cleanup(advice_free))) struct advice
