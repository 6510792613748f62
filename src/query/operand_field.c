/* The VALUE of FIELD OP VALUE, read as the field's type says. */
#include <ctype.h>
#include <strings.h>
#include <time.h>

#include "advice.h"
#include "base/quantity.h"
#include "parser.h"
#include "selection.h"

static int check_word(const struct field *field, const char *text, struct error *err)
{
	AUTO_ADVICE advice = { .nearest.typed = str_of(text) };

	for (const char *const *word = field->words; *word; word++)
		if (!strcasecmp(*word, text))
			return 0;
	for (const char *const *word = field->words; *word; word++)
		advice_add(&advice, *word);
	return error_invalid(err, "%s is never \"%.60s\"; %s", field->name, text,
			     advice_text(&advice));
}

static int parse_text(struct parser *parser, struct field_test *test, const char *text)
{
	const struct field *field = fields[test->id];
	struct str kept = str_of(parser_keep(parser, text));

	/* The kernel keeps only the start of a process's name. */
	if (test->id == F_process || test->id == F_peer_process)
		kept.len = MIN(kept.len, sizeof(((struct holder *)NULL)->name) - 1);
	test->operand = value_of_str(kept);
	return field->words ? check_word(field, text, parser->err) : 0;
}

static int parse_id(const char *text, uint64_t *id, struct error *err)
{
	while (text[0] == '0' && isdigit((unsigned char)text[1]))
		text++;
	if (!number_parse(text, UINT64_MAX, id))
		return error_invalid(err, "\"%.60s\" is not a whole number, such as 17 or 0x11",
				     text);
	return 0;
}

static int parse_bool(const char *text, uint64_t *truth, struct error *err)
{
	static const char *const spellings[] = { "0", "1", "false", "true", "no", "yes" };

	for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
		if (!strcasecmp(text, spellings[i])) {
			*truth = i % 2;
			return 0;
		}
	}
	return error_invalid(err, "\"%.60s\" is neither true nor false", text);
}

/* As the JSON and the CSV output write it. */
static int parse_time(const char *text, uint64_t *time, struct error *err)
{
	struct tm moment = { 0 }, zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:", &moment);
	size_t len = strspn(rest ? rest : text, "0123456789.");
	AUTO_FREE char *seconds = mem_dup(rest ? rest : text, len);
	const char *end = rest ? strptime(rest + len, "%z", &zone) : text + len;
	long double usec;

	if (!end || *end || quantity_parse(seconds, QUANTITY_SECONDS, &usec, err) < 0 ||
	    (rest && moment.tm_year < 70))
		return error_invalid(
			err,
			"\"%.60s\" is not a time, such as 2030-01-31T14:02:11Z or Unix "
			"seconds",
			text);
	*time = (uint64_t)usec;
	if (rest)
		*time += (uint64_t)((int64_t)timegm(&moment) - zone.tm_gmtoff) * USEC_PER_SEC;
	return 0;
}

static int parse_number(struct field_test *test, const char *text, struct error *err)
{
	static const enum quantity_kind kinds[TYPE_PERCENT + 1] = {
		[TYPE_BYTES] = QUANTITY_BYTES,	       [TYPE_USEC] = QUANTITY_DURATION,
		[TYPE_BYTE_RATE] = QUANTITY_BYTE_RATE, [TYPE_EVENT_RATE] = QUANTITY_EVENT_RATE,
		[TYPE_PERCENT] = QUANTITY_PERCENT,
	};
	enum type type = fields[test->id]->type;
	long double number;

	test->operand.present = true;
	if (type == TYPE_ID || type == TYPE_HEX || type == TYPE_PORT)
		return parse_id(text, &test->operand.u, err);
	if (type == TYPE_BOOL)
		return parse_bool(text, &test->operand.u, err);
	if (type == TYPE_TIME)
		return parse_time(text, &test->operand.u, err);

	int result = quantity_parse(text, kinds[type], &number, err);

	if (result < 0)
		return result;
	test->operand =
		type_is_real(type) ? value_of_real((double)number) : value_of_u64((uint64_t)number);
	test->fraction = !type_is_real(type) && number > test->operand.u;
	return 0;
}

/* As in "rtt > 50 ms". No keyword or field is spelled like a unit. */
static bool has_detached_unit(const struct parser *parser, enum field_id id)
{
	struct token next = lexer_scan(&parser->lexer, parser->operand.end);
	struct field_test trial = { .id = id };
	struct error ignored;
	AUTO_BUF joined = { 0 };

	if (next.kind != TOKEN_WORD || !*type_unit(fields[id]->type))
		return false;

	struct str unit = token_text(&parser->lexer, next);

	buf_puts(&joined, parser_word(parser));
	buf_put_str(&joined, unit);
	return !isdigit((unsigned char)unit.ptr[0]) &&
	       !parse_number(&trial, buf_cstr(&joined), &ignored);
}

/* Rows from /proc/net lack these, which does no harm in a column. */
static bool only_netlink_knows(enum field_id id)
{
	return id == F_dev || id == F_cookie || id == F_cgroup || id == F_unit ||
	       id == F_container || id == F_pod;
}

static int check_operator(const struct field *field, enum op op, struct error *err)
{
	if (op_is_pattern(op) && !type_is_text(field->type))
		return error_usage(err, "%s is a number, so a pattern cannot match it",
				   field->name);
	if (op_is_order(op) && type_is_text(field->type))
		return error_usage(err, "%s has no order; test it with =, !=, ~ or !~",
				   field->name);
	return 0;
}

static enum word_kind word_kind_of(enum type type, enum op op)
{
	if (op_is_pattern(op))
		return WORD_PATTERN;
	return type == TYPE_PATH ? WORD_PATH : type == TYPE_TEXT ? WORD_TEXT : WORD_PLAIN;
}

int operand_field(struct parser *parser, struct node *node, enum field_id id, enum op op)
{
	const struct field *field = fields[id];
	int result = parser_read_operand(parser, word_kind_of(field->type, op));
	const char *text = parser_word(parser);
	uint64_t uid;

	if (result < 0 || (result = check_operator(field, op, parser->err)) < 0)
		return result;
	if (id == F_count)
		return error_invalid(parser->err,
				     "a filter tests sockets, not groups; for the largest "
				     "groups, use --top");
	if (!*text && parser->text->destructive)
		return error_invalid(parser->err, "-K refuses an empty operand");
	node->inverse = op_is_inverse(op);
	parser->wants_all_states |= id == F_state;
	if (id == F_state && !op_is_pattern(op)) {
		node->kind = NODE_STATES;
		return states_parse(text, &node->states, parser->err);
	}
	if (id == F_user && !op_is_pattern(op) && number_parse(text, UINT32_MAX, &uid))
		id = F_uid;
	node->kind = NODE_FIELD;
	node->field = (struct field_test){ .id = id, .op = node->inverse ? OP_EQ : op };
	node->late = field->needs & NEEDS_LATE || id == F_event;
	parser->filter->needs |= field->needs | (only_netlink_knows(id) ? NEED_NETLINK : 0);
	if (op_is_pattern(op))
		return pattern_parse(parser, &node->field, text);
	if (type_is_text(fields[id]->type))
		return parse_text(parser, &node->field, text);
	return has_detached_unit(parser, id)
		       ? error_invalid(parser->err,
				       "write the unit right after the number, without a blank")
		       : parse_number(&node->field, text, parser->err);
}
