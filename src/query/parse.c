/* The grammar: state words, and tests joined by and, or, not and brackets. */
#include "base/suggest.h"
#include "parser.h"
#include "selection.h"

enum {
	FILTER_DEPTH_MAX = 1000
};

#define FAIL(parser, token, kind, ...)                                                  \
	(lexer_blame(&(parser)->lexer, token, error_##kind((parser)->err, __VA_ARGS__), \
		     (parser)->err),                                                    \
	 -EINVAL)

/* For "%.*s". */
#define SHOWN(parser, token) \
	(int)MIN((token).end - (token).start, 60), token_text(&(parser)->lexer, token).ptr

enum subject_kind {
	SUBJECT_HOST,
	SUBJECT_PORT,
	SUBJECT_DEVICE,
	SUBJECT_MARK,
	SUBJECT_CGROUP,
	SUBJECT_AUTOBOUND,
	SUBJECT_FIELD,
};

/* What a test starts with. */
struct subject {
	const char *name;
	enum subject_kind kind;
	enum field_id field; /* which answers the operators that ss lacks */
	unsigned ends;
};

static const struct subject subjects[] = {
	{ "src", SUBJECT_HOST, F_src, ENDS_LOCAL },
	{ "dst", SUBJECT_HOST, F_dst, ENDS_PEER },
	{ "host", SUBJECT_HOST, F_src, ENDS_BOTH },
	{ "sport", SUBJECT_PORT, F_sport, ENDS_LOCAL },
	{ "dport", SUBJECT_PORT, F_dport, ENDS_PEER },
	{ "port", SUBJECT_PORT, F_sport, ENDS_BOTH },
	{ "dev", SUBJECT_DEVICE, F_dev },
	{ "fwmark", SUBJECT_MARK, F_fwmark },
	{ "cgroup", SUBJECT_CGROUP, F_cgroup },
	{ "autobound", SUBJECT_AUTOBOUND },
};

static const struct subject *subject_find(const struct parser *parser, struct token token)
{
	for (size_t i = 0; i < ARRAY_LEN(subjects); i++)
		if (token_is(&parser->lexer, token, subjects[i].name))
			return &subjects[i];
	return NULL;
}

static bool is_exclude(const struct parser *parser, struct token token)
{
	return token_is(&parser->lexer, token, "exclude") ||
	       token_is(&parser->lexer, token, "excl");
}

static bool is_state_word(const struct parser *parser, struct token token)
{
	return is_exclude(parser, token) ||
	       (token_is(&parser->lexer, token, "state") &&
		lexer_scan(&parser->lexer, token.end).kind != TOKEN_OP);
}

static int parse_state_word(struct parser *parser, struct token keyword)
{
	struct token name = lexer_scan(&parser->lexer, keyword.end);
	uint32_t flagged = parser->text->flags.states, states = 0;
	bool excludes = is_exclude(parser, keyword);

	if (name.kind != TOKEN_WORD)
		return FAIL(parser, keyword, usage, "\"%.*s\" needs the name of a state",
			    SHOWN(parser, keyword));

	int result = lexer_take_word(&parser->lexer, &name, WORD_PLAIN, parser->err);

	if (!result)
		result = states_parse(parser_word(parser), &states, parser->err);
	if (result < 0)
		return lexer_blame(&parser->lexer, name, result, parser->err);
	if (!parser->has_state_words && excludes)
		parser->states = flagged ? flagged : STATES_ALL;
	parser->has_state_words = true;
	parser->states = excludes ? parser->states & ~states : parser->states | states;
	return 0;
}

static int refuse_state_word(struct parser *parser, struct token keyword)
{
	struct token name = lexer_scan(&parser->lexer, keyword.end);

	return FAIL(parser, keyword, usage,
		    "a state word stands before or after the expression; inside it, write "
		    "\"state %s %.*s\"",
		    is_exclude(parser, keyword) ? "!=" : "=", SHOWN(parser, name));
}

/* The command line and the file may each begin and end with state words. */
static int parse_state_words(struct parser *parser, bool has_expression)
{
	struct lexer *lexer = &parser->lexer;
	struct token next, last = { .kind = TOKEN_END };
	bool after_arguments = lexer->at <= lexer->file_at;

	while (is_state_word(parser, next = lexer_peek(lexer))) {
		int result = parse_state_word(parser, last = next);

		if (result < 0)
			return result;
	}
	if (last.kind == TOKEN_END || next.kind == TOKEN_END)
		return 0;
	if (has_expression ? after_arguments && next.start >= lexer->file_at
			   : next.kind != TOKEN_AND && next.kind != TOKEN_OR)
		return 0;
	return refuse_state_word(parser, last);
}

/* What ss takes for a keyword is never an operand: a variable before it must have been empty. */
static bool is_operand(const struct parser *parser, struct token token, bool is_text)
{
	char first = parser->lexer.text.data[token.start];
	const struct subject *subject = subject_find(parser, token);

	if (token.kind == TOKEN_WORD)
		return is_text || !subject || subject->ends == ENDS_BOTH;
	/* As in: process = (sd-pam) */
	return is_text && (token.kind == TOKEN_OPEN || first == '\\') &&
	       token.end < parser->lexer.text.len && parser->lexer.text.data[token.end] > ' ';
}

/* "process != $NAME dport=80" must not become a test on the name "dport=80". */
static bool could_start_test(const struct parser *parser, struct token token)
{
	const struct lexer *lexer = &parser->lexer;

	if (token_is_quoted(lexer, token))
		return false;
	return token.kind != TOKEN_WORD || token_text(lexer, token).ptr[0] == ':' ||
	       subject_find(parser, token) || lexer_scan(lexer, token.end).kind == TOKEN_OP;
}

static int parse_operand(struct parser *parser, struct node *node, const struct subject *subject,
			 enum op op)
{
	bool equality = op == OP_EQ || op == OP_NE;

	if (subject->kind == SUBJECT_PORT && !op_is_pattern(op))
		return operand_port(parser, node, subject->ends, op);
	if (subject->kind == SUBJECT_HOST && equality) {
		parser->lexer.beyond_ss |= op == OP_NE;
		return operand_host(parser, node, subject->ends, op);
	}
	if (subject->kind == SUBJECT_DEVICE && equality)
		return operand_device(parser, node, op);
	if (subject->kind == SUBJECT_MARK && equality)
		return operand_mark(parser, node, op);
	if (subject->kind == SUBJECT_CGROUP && equality)
		return operand_cgroup(parser, node, op);
	parser->lexer.beyond_ss = true;
	node->ends = (uint8_t)subject->ends;
	return operand_field(parser, node, subject->field, op);
}

static int parse_comparison(struct parser *parser, struct node *node, const struct subject *subject,
			    struct token before, enum op op)
{
	bool is_text = op_is_pattern(op) || (subject->kind == SUBJECT_FIELD &&
					     type_is_text(fields[subject->field]->type));

	parser->operand = lexer_peek(&parser->lexer);
	if (!is_operand(parser, parser->operand, is_text))
		return FAIL(parser, parser->operand.kind == TOKEN_END ? before : parser->operand,
			    usage, "\"%s\" needs a value%s", subject->name,
			    parser->operand.kind == TOKEN_END ? "" : " here");
	if (is_text && parser->text->destructive && could_start_test(parser, parser->operand))
		return FAIL(parser, parser->operand, usage,
			    "-K needs quotes around a value that reads like a test; is a variable "
			    "unset?");
	if (subject->ends == ENDS_BOTH)
		parser->lexer.beyond_ss = parser->wants_all_states = true;

	int result = parse_operand(parser, node, subject, op);

	return result < 0 ? lexer_blame(&parser->lexer, parser->operand, result, parser->err) : 0;
}

static int parse_search(struct parser *parser, struct node *node, struct token word)
{
	int result = lexer_take_word(&parser->lexer, &word, WORD_TEXT, parser->err);

	if (result < 0)
		return lexer_blame(&parser->lexer, word, result, parser->err);
	node->kind = NODE_SEARCH;
	node->search = parser_keep(parser, parser_word(parser));
	node->late = parser->lexer.beyond_ss = true;
	parser->filter->needs |= NEED_OWNERS;
	return 0;
}

static const char *nearest_keyword(struct str typed)
{
	static const char *const others[] = { "state", "exclude" };
	struct suggestion nearest = { .typed = typed };

	for (size_t i = 0; i < ARRAY_LEN(subjects); i++)
		suggest_consider(&nearest, str_of(subjects[i].name), subjects[i].name);
	for (size_t i = 0; i < ARRAY_LEN(others); i++)
		suggest_consider(&nearest, str_of(others[i]), others[i]);
	/* Beyond one slip, a field is as likely to be meant. */
	return nearest.distance == 1 && typed.len > 3 ? nearest.best : NULL;
}

/* ss calls a stray address bad usage, and any other stray word a bad operand. */
static int refuse_word(struct parser *parser, struct token word, bool before_operator)
{
	struct str text = token_text(&parser->lexer, word);
	AUTO_FREE char *typed = mem_dup(text.ptr, MIN(text.len, 60));
	const char *keyword = nearest_keyword(text);
	uint32_t states;

	if (!before_operator && !typed[strspn(typed, "0123456789")])
		return FAIL(parser, word, usage, "\"%s\" is not a test; for a port, write \":%s\"",
			    typed, typed);
	if (!before_operator && strpbrk(typed, ".:/@*"))
		return FAIL(parser, word, usage,
			    "\"%s\" is not a test; for an address, put src, dst or host before it",
			    typed);
	if (!states_parse(typed, &states, parser->err))
		return FAIL(parser, word, invalid,
			    "\"%s\" is not a test; did you mean \"state %s\"?", typed, typed);
	if (keyword)
		return FAIL(parser, word, invalid, "unknown word \"%s\"; did you mean \"%s\"?",
			    typed, keyword);
	if (!before_operator && !field_suggest(text))
		return FAIL(parser, word, invalid,
			    "\"%s\" is not a test; for a process, write \"process = %s\"", typed,
			    typed);
	return lexer_blame(&parser->lexer, word, field_lookup(text, parser->err), parser->err);
}

static bool is_bare_port(struct str word)
{
	return word.ptr[0] == ':' && !memchr(word.ptr + 1, ':', word.len - 1);
}

static int parse_test(struct parser *parser, struct node *node, struct token word)
{
	struct lexer *lexer = &parser->lexer;
	const struct subject *subject = subject_find(parser, word);
	struct token op = lexer_scan(lexer, word.end);
	struct subject field = { .kind = SUBJECT_FIELD };

	if (is_bare_port(token_text(lexer, word))) {
		const struct subject port = { "port", SUBJECT_PORT, F_sport, ENDS_BOTH };

		return parse_comparison(parser, node, &port, word, OP_EQ);
	}
	if (!subject) {
		if (op.kind != TOKEN_OP && parser->text->bare_words_search)
			return parse_search(parser, node, word);
		field.field = field_find(token_text(lexer, word));
		if (field.field == FIELD_COUNT)
			return refuse_word(parser, word, op.kind == TOKEN_OP);
		field.name = fields[field.field]->name;
		if (op.kind != TOKEN_OP)
			return FAIL(parser, word, usage,
				    "\"%s\" needs an operator and a value, as in \"%s = ...\"%s",
				    field.name, field.name,
				    op.kind == TOKEN_END ? "; quote < and > from the shell" : "");
		subject = &field;
	}
	lexer_take(lexer, word);
	if (subject->kind == SUBJECT_AUTOBOUND) {
		int result = operand_autobound(parser, node);

		return result < 0 ? lexer_blame(lexer, word, result, parser->err) : 0;
	}
	if (op.kind != TOKEN_OP)
		return parse_comparison(parser, node, subject, word, OP_EQ);
	lexer_take(lexer, op);
	return parse_comparison(parser, node, subject, op, op.op);
}

static int refuse_depth(struct parser *parser, struct token token)
{
	return FAIL(parser, token, invalid, "the filter is nested more than %d levels deep",
		    FILTER_DEPTH_MAX);
}

static int parse_list(struct parser *parser, struct node **list);

static int parse_brackets(struct parser *parser, struct node **term, struct token open)
{
	struct lexer *lexer = &parser->lexer;

	if (++lexer->depth > FILTER_DEPTH_MAX)
		return refuse_depth(parser, open);
	lexer_take(lexer, open);

	int result = parse_list(parser, term);
	struct token close = lexer_peek(lexer);

	if (result)
		return result;
	if (close.kind != TOKEN_CLOSE)
		return FAIL(parser, open, usage, "the bracket is not closed");
	lexer_take(lexer, close);
	lexer->depth--;
	return 0;
}

static int parse_term(struct parser *parser, struct node **term)
{
	struct token token;
	bool negated = false;
	int result;

	for (; (token = lexer_peek(&parser->lexer)).kind == TOKEN_NOT; negated = !negated)
		lexer_take(&parser->lexer, token);
	if (is_state_word(parser, token))
		return refuse_state_word(parser, token);
	if (token.kind == TOKEN_OPEN) {
		result = parse_brackets(parser, term, token);
	} else if (token.kind == TOKEN_WORD) {
		*term = filter_alloc(parser->filter, sizeof(**term));
		result = parse_test(parser, *term, token);
	} else if (token.kind == TOKEN_END) {
		return FAIL(parser, token, usage, "the filter ends where a test should follow");
	} else {
		return FAIL(parser, token, usage, "expected a test, not \"%.*s\"",
			    SHOWN(parser, token));
	}
	if (!result)
		(*term)->negated ^= negated;
	return result;
}

static struct node *join(struct filter *filter, struct node *left, enum node_kind joiner,
			 struct node *right)
{
	bool extends = left->kind == joiner && !left->negated;
	struct node *list = left;

	if (!extends) {
		list = filter_alloc(filter, sizeof(*list));
		list->kind = joiner;
		list->depth = left->depth + 1;
		list->list.first = list->list.last = left;
	}
	list->list.last->next = right;
	list->list.last = right;
	list->depth = MAX(list->depth, right->depth + 1);
	return list;
}

/* As in ss, "and" and "or" are equal and group from the left. */
static int parse_list(struct parser *parser, struct node **list)
{
	bool after_or = false;
	int result = parse_term(parser, list);

	while (!result) {
		if (!parser->lexer.depth && (result = parse_state_words(parser, true)) < 0)
			break;

		struct token token = lexer_peek(&parser->lexer);
		struct node *right;

		if (token.kind == TOKEN_END || token.kind == TOKEN_CLOSE)
			break;
		if (token.kind == TOKEN_AND || token.kind == TOKEN_OR)
			lexer_take(&parser->lexer, token);
		if (token.kind == TOKEN_OR)
			after_or = true;
		else if (after_or && parser->surprising_and.kind == TOKEN_END)
			parser->surprising_and = token;
		if ((result = parse_term(parser, &right)))
			break;
		*list = join(parser->filter, *list, token.kind == TOKEN_OR ? NODE_OR : NODE_AND,
			     right);
		if ((*list)->depth > FILTER_DEPTH_MAX)
			result = refuse_depth(parser, token);
	}
	return result;
}

static int check_precedence(struct parser *parser)
{
	if (parser->surprising_and.kind == TOKEN_END)
		return 0;
	if (parser->lexer.beyond_ss)
		return FAIL(parser, parser->surprising_and, usage,
			    "\"a or b and c\" needs brackets: \"( a or b ) and c\", or "
			    "\"a or ( b and c )\"");
	notify(parser->text->notifier, NOTICE_WARNING,
	       "as in ss, \"a or b and c\" is read as \"( a or b ) and c\"; brackets make it "
	       "clear");
	return 0;
}

int parse_filter(struct parser *parser)
{
	int result = parse_state_words(parser, false);

	if (result < 0 || lexer_peek(&parser->lexer).kind == TOKEN_END)
		return result;
	result = parse_list(parser, &parser->filter->root);
	if (result < 0)
		return result;

	struct token rest = lexer_peek(&parser->lexer);

	if (rest.kind != TOKEN_END)
		return FAIL(parser, rest, usage, "the bracket closes nothing");
	return check_precedence(parser);
}

void parse_put_words(struct buf *out)
{
	for (size_t i = 0; i < ARRAY_LEN(subjects); i++)
		if (field_find(str_of(subjects[i].name)) == FIELD_COUNT)
			buf_printf(out, "%s\n", subjects[i].name);
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		buf_printf(out, "%s\n", fields[id]->name);
	buf_puts(out, "exclude\nand\nor\nnot\nmatches\n");
}
