/* Regular expressions, within what libc can compile and run quickly. */
#include <ctype.h>

#include "parser.h"

/* regcomp() copies a repeated part once for each repetition, and may need the square of that. */
enum {
	PATTERN_SIZE_MAX = 1000,
	PATTERN_DEPTH_MAX = 32,
	PATTERN_COUNT_MAX = 1000,
	/* Each anchor copies all that can follow it without a byte between, other anchors too. */
	PATTERN_ANCHORS_MAX = 4,
	/* And each second way to match nothing, as in (a*)* or (a?|b?), doubles that work. */
	PATTERN_FORKS_MAX = 4,
};

struct repetition {
	size_t copies; /* that libc makes */
	bool optional; /* the least count is 0 */
	bool exact;
};

/* Reads *, +, ?, {N}, {N,} or {N,M}, and moves to its last byte. */
static struct repetition read_repetition(const char **at)
{
	struct repetition repetition = { **at == '+' ? 2 : 1, **at != '+' };

	if (**at != '{')
		return repetition;
	while (**at == '{' || **at == ',') {
		char *end;
		unsigned long number = strtoul(*at + 1, &end, 10);

		if (**at == '{')
			repetition = (struct repetition){ 1, !number, *end != ',' };
		repetition.copies =
			MAX(repetition.copies, MIN(number, PATTERN_SIZE_MAX) + (*end == ','));
		*at = end;
	}
	*at -= **at != '}';
	return repetition;
}

/* Moves to the last byte of a bracket expression. */
static const char *skip_class(const char *at)
{
	at += at[1] == '^';
	at += at[1] == ']';
	while (at[1] && *++at != ']') {
		const char *end = *at == '[' && at[1] && strchr(":.=", at[1])
					  ? strstr(at + 2, (char[]){ at[1], ']', '\0' })
					  : NULL;

		at = end ? end + 1 : at;
	}
	return at;
}

/* What a character, a class, a bracket or a run of those costs. Zeroed is the empty pattern. */
struct cost {
	size_t size;
	size_t anchors; /* on the way through it that has the most */
	size_t forks;
	bool solid; /* it cannot match nothing */
};

static struct cost cost_of_atom(bool anchor)
{
	return (struct cost){ .size = 1, .anchors = anchor, .solid = !anchor };
}

static struct cost cost_of_both(struct cost a, struct cost b)
{
	return (struct cost){ a.size + b.size, a.anchors + b.anchors, a.forks + b.forks,
			      a.solid || b.solid };
}

static struct cost cost_of_either(struct cost a, struct cost b)
{
	return (struct cost){ a.size + b.size + 1, MAX(a.anchors, b.anchors),
			      MAX(a.forks, b.forks) + (!a.solid && !b.solid), a.solid && b.solid };
}

/* The inside of a bracket, so far. */
struct level {
	struct cost earlier; /* the alternatives before the last | */
	struct cost run;     /* the one after it, less its last piece */
	struct cost last;
};

#define LEVEL_EMPTY ((struct level){ .earlier.solid = true })

static void add_piece(struct level *level, struct cost piece)
{
	level->run = cost_of_both(level->run, level->last);
	level->last = piece;
}

static struct cost cost_of(const struct level *level)
{
	return cost_of_either(level->earlier, cost_of_both(level->run, level->last));
}

/* These three move to the last byte of what they read. */
static int read_repeated(const char **at, struct cost *piece, struct error *err)
{
	if (piece->anchors && **at != '?')
		return error_invalid(err, "a pattern cannot repeat an anchor such as ^, $ or \\b");

	struct repetition repetition = read_repetition(at);

	piece->size = piece->size * repetition.copies + 1;
	piece->forks = (piece->forks + (!piece->solid && !repetition.exact)) * repetition.copies;
	piece->solid &= !repetition.optional;
	return 0;
}

static int read_escape(const char **at, struct level *level, struct error *err)
{
	char letter = *++*at;
	bool anchor = strchr("bB<>`'", letter);

	if (letter >= '1' && letter <= '9')
		return error_invalid(err, "a pattern cannot hold a back-reference");
	/* libc would take \d for the letter d, and quietly match something else. */
	if (isalnum((unsigned char)letter) && !anchor && !strchr("wWsS", letter))
		return error_invalid(err, "an extended regular expression has no \\%c%s", letter,
				     letter == 'd' ? "; write [0-9]" : "");
	add_piece(level, cost_of_atom(anchor));
	return 0;
}

static int read_item(const char **at, struct level *level, struct error *err)
{
	if (strchr("+{*?", **at))
		return read_repeated(at, &level->last, err);
	if (**at == '\\' && (*at)[1])
		return read_escape(at, level, err);
	if (**at == '|') {
		*level = (struct level){ .earlier = cost_of(level) };
	} else {
		add_piece(level, cost_of_atom(**at == '^' || **at == '$'));
		*at = **at == '[' ? skip_class(*at) : *at;
	}
	return 0;
}

static int check_cost(struct cost cost, struct error *err)
{
	if (cost.size > PATTERN_SIZE_MAX)
		return error_invalid(err, "the pattern expands to more than %d characters",
				     PATTERN_SIZE_MAX);
	if (cost.anchors > PATTERN_ANCHORS_MAX)
		return error_invalid(err,
				     "one alternative of the pattern has more than %d anchors such "
				     "as ^, $ and \\b",
				     PATTERN_ANCHORS_MAX);
	if (cost.forks > PATTERN_FORKS_MAX)
		return error_invalid(err,
				     "the pattern has too many parts that can match nothing in "
				     "two ways, as (a*)* and (a?|b?) do");
	return 0;
}

/* Refuses the patterns on which libc would spend minutes or gigabytes. */
static int check_pattern(const char *pattern, struct error *err)
{
	struct level levels[PATTERN_DEPTH_MAX + 1] = { LEVEL_EMPTY };
	struct level *level = levels;
	int result = 0;

	for (const char *at = pattern; *at && !result; at++) {
		if (*at == '(') {
			if (level == levels + PATTERN_DEPTH_MAX)
				return error_invalid(err, "the pattern nests more than %d brackets",
						     PATTERN_DEPTH_MAX);
			*++level = LEVEL_EMPTY;
		} else if (*at == ')' && level > levels) {
			level--;
			add_piece(level, cost_of(level + 1));
		} else {
			result = read_item(&at, level, err);
		}
		if (!result)
			result = check_cost(cost_of(level), err);
	}
	return result;
}

int pattern_parse(struct parser *parser, struct field_test *test, const char *pattern)
{
	struct filter *filter = parser->filter;
	int flags =
		REG_EXTENDED | REG_NOSUB | (fields[test->id]->type == TYPE_WORD ? REG_ICASE : 0);
	int result = check_pattern(pattern, parser->err);

	if (result < 0)
		return result;
	if (filter->regexes.len == PATTERN_COUNT_MAX)
		return error_invalid(parser->err, "the filter has more than %d patterns",
				     PATTERN_COUNT_MAX);

	regex_t *regex = filter_alloc(filter, sizeof(*regex));
	locale_t usual = locale_use_bytes();
	int failure = regcomp(regex, pattern, flags);

	uselocale(usual);
	if (failure) {
		char cause[100];

		regerror(failure, regex, cause, sizeof(cause));
		return error_invalid(parser->err, "bad regular expression \"%.60s\": %s", pattern,
				     cause);
	}
	test->regex = *VEC_PUSH(&filter->regexes) = regex;
	return 0;
}
