/* The words of a filter. How far an operand runs depends on what it is for, so the parser leads. */
#pragma once

#include "filter.h"

enum {
	FILTER_SIZE_MAX = 16 << 20,
	FILTER_WORD_MAX = 4096,
};

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_OPEN,
	TOKEN_CLOSE,
	TOKEN_AND,
	TOKEN_OR,
	TOKEN_NOT,
	TOKEN_OP,
};

struct token {
	enum token_kind kind;
	enum op op;
	size_t start, end;
};

enum word_kind {
	WORD_PLAIN,   /* ends at any bracket or operator */
	WORD_TEXT,    /* ends at a blank, an unbalanced closing bracket, && or || */
	WORD_PATH,    /* ends at a blank or an unbalanced closing bracket */
	WORD_PATTERN, /* the same, and keeps its backslashes */
};

/* Zeroed is empty. */
struct lexer {
	struct buf text; /* the arguments, each followed by a NUL, and then the file */
	size_t file_at;
	const char *file_name;
	size_t at;
	unsigned depth;	 /* of the brackets that are open */
	bool beyond_ss;	 /* the filter uses something that ss would refuse */
	struct buf word; /* the last operand, without its quotes and escapes */
};

/* Gathers the arguments and the file. */
int lexer_load(struct lexer *lexer, const struct query_text *text, struct error *err);
void lexer_free(struct lexer *lexer);

/* The token that comes first at or after an offset. */
struct token lexer_scan(const struct lexer *lexer, size_t at);
void lexer_take(struct lexer *lexer, struct token token);
/* Letter case is free. */
bool token_is(const struct lexer *lexer, struct token token, const char *word);
bool token_is_quoted(const struct lexer *lexer, struct token token);

static inline struct token lexer_peek(const struct lexer *lexer)
{
	return lexer_scan(lexer, lexer->at);
}

static inline struct str token_text(const struct lexer *lexer, struct token token)
{
	return (struct str){ lexer->text.data + token.start, token.end - token.start };
}

/* Takes the operand that starts where the token does, into lexer->word, and sets token->end. */
int lexer_take_word(struct lexer *lexer, struct token *token, enum word_kind kind,
		    struct error *err);

/* Adds the token's line and a caret under it to the message in err. Returns result. */
int lexer_blame(const struct lexer *lexer, struct token token, int result, struct error *err);
