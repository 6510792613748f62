#include "lexer.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/file.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* How much of a long line an error shows on each side of the start of the bad word. */
enum {
	BLAME_CONTEXT = 48
};

struct spelling {
	const char *text;
	enum token_kind kind;
	enum op op;
};

/* A symbol comes before those that it starts with. */
static const struct spelling symbols[] = {
	{ "(", TOKEN_OPEN },
	{ ")", TOKEN_CLOSE },
	{ "&&", TOKEN_AND },
	{ "&", TOKEN_AND },
	{ "||", TOKEN_OR },
	{ "|", TOKEN_OR },
	{ "==", TOKEN_OP, OP_EQ },
	{ "=~", TOKEN_OP, OP_MATCH },
	{ "=", TOKEN_OP, OP_EQ },
	{ "!=", TOKEN_OP, OP_NE },
	{ "!~", TOKEN_OP, OP_NO_MATCH },
	{ "!", TOKEN_NOT },
	{ "<=", TOKEN_OP, OP_LE },
	{ "<", TOKEN_OP, OP_LT },
	{ ">=", TOKEN_OP, OP_GE },
	{ ">", TOKEN_OP, OP_GT },
	{ "~", TOKEN_OP, OP_MATCH },
};

static const struct spelling keywords[] = {
	{ "and", TOKEN_AND },
	{ "or", TOKEN_OR },
	{ "not", TOKEN_NOT },
	{ "eq", TOKEN_OP, OP_EQ },
	{ "ne", TOKEN_OP, OP_NE },
	{ "neq", TOKEN_OP, OP_NE },
	{ "lt", TOKEN_OP, OP_LT },
	{ "le", TOKEN_OP, OP_LE },
	{ "leq", TOKEN_OP, OP_LE },
	{ "gt", TOKEN_OP, OP_GT },
	{ "ge", TOKEN_OP, OP_GE },
	{ "geq", TOKEN_OP, OP_GE },
	{ "matches", TOKEN_OP, OP_MATCH },
};

static bool is_blank(char byte)
{
	return !byte || byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool ends_line(char byte)
{
	return byte == '\n' || byte == '\r';
}

static bool is_symbol(char byte)
{
	return byte && strchr("()&|=!<>~", byte);
}

static bool is_quote(char byte)
{
	return byte == '"' || byte == '\'';
}

/* The text ends in a NUL, so looking one byte ahead is safe. */
static bool is_escape(const char *at)
{
	return at[0] == '\\' && at[1] && !ends_line(at[1]);
}

static bool starts_comment(const struct lexer *lexer, size_t at)
{
	return lexer->text.data[at] == '#' && at >= lexer->file_at;
}

static size_t skip_blanks(const struct lexer *lexer, size_t at)
{
	const char *text = lexer->text.data;

	while (at < lexer->text.len) {
		if (starts_comment(lexer, at))
			at += strcspn(text + at, "\r\n");
		else if (is_blank(text[at]) || (text[at] == '\\' && ends_line(text[at + 1])))
			at++;
		else
			break;
	}
	return at;
}

static int load_file(struct lexer *lexer, const struct query_text *text, struct error *err)
{
	bool from_stdin = text->file[0] == '-';
	int result = from_stdin ? file_read_fd(STDIN_FILENO, &lexer->text, FILTER_SIZE_MAX)
				: file_read(AT_FDCWD, text->file, &lexer->text, FILTER_SIZE_MAX);

	lexer->file_name = from_stdin ? "stdin" : text->file;
	if (result == -EFBIG)
		return error_invalid(err, "filter file %s is larger than %d MiB", lexer->file_name,
				     FILTER_SIZE_MAX >> 20);
	if (result < 0)
		return error_usage(err, "cannot read filter file %s: %s", lexer->file_name,
				   strerror(-result));

	char *start = lexer->text.data + lexer->file_at;

	if (strlen(start) != lexer->text.len - lexer->file_at)
		return error_invalid(err, "filter file %s holds NUL bytes; save it as UTF-8 text",
				     lexer->file_name);
	if (!strncmp(start, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		memset(start, ' ', strlen(BYTE_ORDER_MARK));
	if (text->destructive && skip_blanks(lexer, lexer->file_at) == lexer->text.len)
		return error_invalid(err, "-K refuses filter file %s, which is empty",
				     lexer->file_name);
	return 0;
}

int lexer_load(struct lexer *lexer, const struct query_text *text, struct error *err)
{
	for (size_t i = 0; i < text->word_count; i++) {
		const char *word = text->words[i];

		if (text->destructive && !word[strspn(word, " \t\n\v\f\r")])
			return error_invalid(err,
					     "-K refuses an empty argument; is a variable unset?");
		buf_put(&lexer->text, word, strlen(word) + 1);
	}
	lexer->file_at = lexer->text.len;
	buf_cstr(&lexer->text);
	return text->file ? load_file(lexer, text, err) : 0;
}

void lexer_free(struct lexer *lexer)
{
	buf_free(&lexer->text);
	buf_free(&lexer->word);
}

/* Where the symbol ends, or 0 if it is not there. As in ss, \( is still a bracket. */
static size_t symbol_end(const char *text, size_t at, const char *symbol)
{
	for (; *symbol; symbol++) {
		at += text[at] == '\\';
		if (text[at++] != *symbol)
			return 0;
	}
	return at;
}

static size_t plain_end(const struct lexer *lexer, size_t at)
{
	const char *text = lexer->text.data;

	while (!is_blank(text[at]) && !starts_comment(lexer, at)) {
		size_t escaped = is_escape(text + at);

		if (is_symbol(text[at + escaped]))
			break;
		at += 1 + escaped;
	}
	return at;
}

struct token lexer_scan(const struct lexer *lexer, size_t at)
{
	const char *text = lexer->text.data;
	struct token token = { .kind = TOKEN_END, .start = skip_blanks(lexer, at) };

	token.end = token.start;
	if (token.start == lexer->text.len)
		return token;
	token.kind = TOKEN_WORD;
	token.end = plain_end(lexer, token.start);
	for (size_t i = 0; token.end == token.start && i < ARRAY_LEN(symbols); i++) {
		size_t end = symbol_end(text, token.start, symbols[i].text);

		if (end)
			return (struct token){ symbols[i].kind, symbols[i].op, token.start, end };
	}
	for (size_t i = 0; isalpha((unsigned char)text[token.start]) && i < ARRAY_LEN(keywords);
	     i++)
		if (token_is(lexer, token, keywords[i].text))
			return (struct token){ keywords[i].kind, keywords[i].op, token.start,
					       token.end };
	return token;
}

void lexer_take(struct lexer *lexer, struct token token)
{
	lexer->at = token.end;
	if (token.start && !is_blank(lexer->text.data[token.start - 1]))
		lexer->beyond_ss = true;
}

bool token_is(const struct lexer *lexer, struct token token, const char *word)
{
	struct str text = token_text(lexer, token);

	return text.len && (text.ptr[0] | ' ') == word[0] && str_spells(text, word);
}

bool token_is_quoted(const struct lexer *lexer, struct token token)
{
	return is_quote(lexer->text.data[token.start]);
}

/* Within [...] of a pattern, a round bracket is an ordinary character. */
static size_t loose_end(const struct lexer *lexer, size_t at, enum word_kind kind)
{
	const char *text = lexer->text.data;
	bool in_class = false;

	for (size_t open = 0; !is_blank(text[at]); at++) {
		if (is_escape(text + at))
			at++;
		else if (kind == WORD_PATTERN && (in_class || text[at] == '['))
			in_class = text[at] != ']';
		else if (text[at] == '(')
			open++;
		else if (text[at] == ')' && open)
			open--;
		else if ((text[at] == ')' && lexer->depth) ||
			 (kind == WORD_TEXT && strchr("&|", text[at]) && text[at + 1] == text[at]))
			break;
	}
	return at;
}

/* \xNN is how sockq prints a byte that is not text. */
static void put_unescaped(struct buf *out, struct str raw, bool quoted)
{
	for (const char *at = raw.ptr, *end = at + raw.len; at < end; at++) {
		bool escape = *at == '\\' && end - at > 1;
		int byte = escape_read_byte((struct str){ at, (size_t)(end - at) });

		if (byte >= 0) {
			buf_putc(out, (char)(byte ? byte : '@'));
			at += 3;
		} else {
			at += escape && !quoted;
			buf_putc(out, *at ? *at : ' ');
		}
	}
}

int lexer_take_word(struct lexer *lexer, struct token *token, enum word_kind kind,
		    struct error *err)
{
	const char *start = lexer->text.data + token->start;
	bool quoted = is_quote(*start);
	struct str raw;

	if (quoted) {
		size_t len = strcspn(start + 1, (char[]){ *start, '\n', '\r', '\0' });

		if (start[1 + len] != *start)
			return error_usage(err, "the quote is not closed");
		raw = (struct str){ start + 1, len };
		token->end = token->start + len + 2;
	} else {
		token->end = kind == WORD_PLAIN ? plain_end(lexer, token->start)
						: loose_end(lexer, token->start, kind);
		raw = token_text(lexer, *token);
	}
	if (raw.len > FILTER_WORD_MAX)
		return error_invalid(err, "a word is longer than %d bytes", FILTER_WORD_MAX);
	lexer->word.len = 0;
	if (kind == WORD_PATTERN)
		buf_put_str(&lexer->word, raw);
	else
		put_unescaped(&lexer->word, raw, quoted);
	buf_cstr(&lexer->word);
	lexer_take(lexer, *token);
	return 0;
}

/* Returns the columns that it takes. */
static size_t put_shown(struct buf *out, const char *from, const char *to)
{
	AUTO_BUF line = { 0 };
	size_t start = out->len;

	for (; from < to; from++)
		buf_putc(&line, is_blank(*from) ? ' ' : *from);
	escape_text(out, buf_str(&line), 0);
	return text_width((struct str){ buf_cstr(out) + start, out->len - start });
}

static bool is_continuation_byte(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static void put_excerpt(struct buf *out, const char *first, const char *last, struct str word)
{
	const char *from = word.ptr, *to = word.ptr;

	while (from > first && !ends_line(from[-1]) && word.ptr - from < BLAME_CONTEXT)
		from--;
	while (to < last && !ends_line(*to) && to - word.ptr < BLAME_CONTEXT)
		to++;
	while (from < word.ptr && (is_continuation_byte(*from) || is_blank(*from)))
		from++;
	while (to > word.ptr && (is_continuation_byte(*to) || is_blank(to[-1])))
		to--;

	const char *word_end = MIN(word.ptr + word.len, to);

	buf_puts(out, "\n  ");

	size_t indent = put_shown(out, from, word.ptr);
	size_t width = put_shown(out, word.ptr, word_end);

	put_shown(out, word_end, to);
	buf_puts(out, "\n  ");
	buf_fill(out, ' ', indent);
	buf_fill(out, '^', MAX(width, 1));
}

int lexer_blame(const struct lexer *lexer, struct token token, int result, struct error *err)
{
	const char *text = lexer->text.data;
	AUTO_BUF message = { 0 };

	if (token.kind == TOKEN_END)
		token.start = token.end = lexer->at;

	bool in_file = token.start >= lexer->file_at && lexer->file_name;

	if (in_file) {
		size_t line = 1;

		for (size_t at = lexer->file_at; at < token.start; at++)
			line += text[at] == '\n' || (text[at] == '\r' && text[at + 1] != '\n');
		buf_printf(&message, "%.200s:%zu: ", lexer->file_name, line);
	}
	buf_puts(&message, err->text);
	if (memmem(text + token.start, token.end - token.start, NO_BREAK_SPACE,
		   strlen(NO_BREAK_SPACE)))
		buf_puts(&message, " (the word holds a no-break space, as pasted text often does)");
	put_excerpt(&message, text + (in_file ? lexer->file_at : 0),
		    text + (in_file ? lexer->text.len : lexer->file_at), token_text(lexer, token));
	snprintf(err->text, sizeof(err->text), "%s", buf_cstr(&message));
	return result;
}
