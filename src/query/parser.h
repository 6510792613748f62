/* What the grammar and the readers of operands share. */
#pragma once

#include "lexer.h"

struct parser {
	struct lexer lexer;
	const struct query_text *text;
	struct filter *filter;
	struct error *err;
	uint32_t protos;      /* selected; they decide how an operand without a prefix is read */
	int family;	      /* of the last flag or prefix; 0 if there was none */
	struct token operand; /* the one being read; its text is parser_word() */

	uint32_t states;
	bool has_state_words;
	bool wants_all_states;	     /* by port, host, :PORT or "state =" */
	bool has_bare_colon;	     /* which is what $HOST:$PORT leaves when both are unset */
	uint32_t operand_tables;     /* that the operands of families other than inet apply to */
	struct token surprising_and; /* the first that follows an "or"; TOKEN_END if none does */
};

/* Reads state words and the expression. filter->root stays NULL if there is no expression. */
int parse_filter(struct parser *parser);
/* The words that a filter is made of, one a line. */
void parse_put_words(struct buf *out);

static inline const char *parser_word(const struct parser *parser)
{
	return parser->lexer.word.data;
}

/* Reads the operand, again if it has been read. */
static inline int parser_read_operand(struct parser *parser, enum word_kind kind)
{
	return lexer_take_word(&parser->lexer, &parser->operand, kind, parser->err);
}

static inline char *parser_keep(struct parser *parser, const char *text)
{
	return arena_dup(&parser->filter->arena, text, strlen(text));
}

/* Each of these reads parser->operand into a zeroed node. */

int operand_host(struct parser *parser, struct node *node, unsigned ends, enum op op);
int operand_port(struct parser *parser, struct node *node, unsigned ends, enum op op);
int operand_device(struct parser *parser, struct node *node, enum op op);
int operand_mark(struct parser *parser, struct node *node, enum op op);
int operand_cgroup(struct parser *parser, struct node *node, enum op op);
int operand_field(struct parser *parser, struct node *node, enum field_id id, enum op op);
/* This one has no operand. */
int operand_autobound(struct parser *parser, struct node *node);

/* Sets test->regex, for the field test->id. */
int pattern_parse(struct parser *parser, struct field_test *test, const char *pattern);
/* C's syntax, without a sign. */
bool number_parse(const char *text, uint64_t max, uint64_t *number);
/* A name or an index. The filter owns the device. */
int device_parse_kept(struct parser *parser, const char *text, const struct device **kept);
/* The numbers within `all` that stand in this relation to `number`; != gives the same as =. */
struct range range_compared(struct range all, enum op op, int64_t number);

/* An operand of src, dst, host, sport, dport or port, less its family prefix. */
struct end_operand {
	const char *text;
	int family; /* of the prefix, or 0 */
	unsigned ends;
	enum op op;
	bool port_only;
};

/* Without may_resolve, a host name is -EAGAIN. */
int ip_operand_parse(struct parser *parser, struct node *node, const struct end_operand *operand,
		     bool may_resolve);
