#include "parser.h"
#include "selection.h"

void *filter_alloc(struct filter *filter, size_t size)
{
	return memset(arena_alloc(&filter->arena, size), 0, size);
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	for (size_t i = 0; i < filter->regexes.len; i++)
		regfree(filter->regexes.items[i]);
	for (size_t i = 0; i < filter->indexes.len; i++)
		ip_index_free(filter->indexes.items[i]);
	free(filter->regexes.items);
	free(filter->indexes.items);
	arena_free(&filter->arena);
	free(filter);
}

static void finish_sets(struct filter *filter, struct node *node)
{
	if (node->kind == NODE_IP)
		ip_set_finish(&node->ips, filter);
	if (node_is_list(node))
		for (struct node *child = node->list.first; child; child = child->next)
			finish_sets(filter, child);
}

static bool has_wildcard(const struct ip_set *set)
{
	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		if (!pattern->bits && !pattern->device && pattern->ports.low <= 1 &&
		    pattern->ports.high == UINT16_MAX)
			return true;
	return false;
}

/* Whether a test tells sockets apart by more than their state and their kind. */
static bool test_is_specific(const struct node *node)
{
	const struct field_test *test = &node->field;

	switch (node->kind) {
	case NODE_WILDCARD:
	case NODE_STATES:
		return false;
	case NODE_IP:
		return !has_wildcard(&node->ips);
	case NODE_MARK:
		return node->mark.mask;
	case NODE_FIELD:
		if (test->id == F_state || test->id == F_proto || test->id == F_family)
			return false;
		return !test->regex || regexec(test->regex, "\1", 0, NULL, 0) != 0;
	default:
		return true;
	}
}

static bool is_specific(const struct node *node, bool negated)
{
	if (!node_is_list(node))
		return test_is_specific(node);
	negated ^= node->negated;

	bool one_is_enough = (node->kind == NODE_AND) != negated;

	for (struct node *child = node->list.first; child; child = child->next)
		if (is_specific(child, negated) == one_is_enough)
			return one_is_enough;
	return !one_is_enough;
}

static uint32_t protos_of_tables(uint32_t tables)
{
	uint32_t protos = 0;

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (tables & BIT(table))
			protos |= table_info[table].protos;
	return protos;
}

static uint32_t possible_tables(const struct node *node, bool negated)
{
	negated ^= node->negated;
	if (node_is_list(node)) {
		bool needs_all = (node->kind == NODE_AND) != negated;
		uint32_t tables = needs_all ? UINT32_MAX : 0;

		for (struct node *child = node->list.first; child; child = child->next) {
			uint32_t own = possible_tables(child, negated);

			tables = needs_all ? tables & own : tables | own;
		}
		return tables;
	}
	if (!negated && (node->kind == NODE_IP || node->kind == NODE_MARK))
		return TABLES_INET;
	return !negated && node->kind == NODE_END ? node->end.tables : UINT32_MAX;
}

uint32_t filter_protos(const struct filter *filter)
{
	return protos_of_tables(filter ? possible_tables(filter->root, false) : UINT32_MAX);
}

static bool tests_field(const struct node *node, enum field_id id)
{
	switch (node->kind) {
	case NODE_AND:
	case NODE_OR:
		for (struct node *child = node->list.first; child; child = child->next)
			if (tests_field(child, id))
				return true;
		return false;
	case NODE_DEVICE:
		return id == F_dev;
	case NODE_MARK:
		return id == F_fwmark;
	case NODE_CGROUP:
		return id == F_cgroup;
	case NODE_STATES:
		return id == F_state;
	default:
		return node->kind == NODE_FIELD && node->field.id == id;
	}
}

bool filter_tests(const struct filter *filter, enum field_id id)
{
	return filter && tests_field(filter->root, id);
}

static void choose_states(struct selection *selection, const struct parser *parser)
{
	const struct query_text *text = parser->text;
	const struct selection_flags *flags = &text->flags;

	if (parser->has_state_words) {
		selection->states = parser->states;
	} else if (flags->states) {
		selection->states = flags->states;
	} else if (text->defaults == DEFAULTS_WATCH && !flags->any_table && !flags->any_family) {
		selection->states = STATES_ALL;
		selection->protos =
			protos_of_tables(BIT(TABLE_TCP) | BIT(TABLE_UDP) | parser->operand_tables);
	} else if (text->defaults == DEFAULTS_INQUIRY || parser->wants_all_states) {
		selection->states = STATES_ALL;
	} else {
		selection->states = selection_default_states(flags);
	}
}

static int parse_words(struct parser *parser, struct query *query)
{
	int result = lexer_load(&parser->lexer, parser->text, parser->err);

	parser->filter = MEM_NEW(struct filter);
	if (!result)
		result = parse_filter(parser);
	lexer_free(&parser->lexer);
	if (result < 0 || !parser->filter->root) {
		filter_free(parser->filter);
		return result;
	}
	query->filter = parser->filter;
	query->is_specific = !parser->has_bare_colon && is_specific(query->filter->root, false);
	finish_sets(query->filter, query->filter->root);
	return 0;
}

int query_parse(struct query *query, const struct query_text *text, struct error *err)
{
	*query = (struct query){ 0 };
	selection_choose_tables(&query->selection, &text->flags, text->defaults);

	struct parser parser = {
		.text = text,
		.err = err,
		.protos = query->selection.protos,
		.family = text->flags.last_family,
	};
	int result = text->word_count || text->file ? parse_words(&parser, query) : 0;

	if (result < 0)
		return result;
	query->has_state_words = parser.has_state_words;
	choose_states(&query->selection, &parser);
	if (!query->selection.protos)
		notify(text->notifier, NOTICE_WARNING,
		       "no table is selected; to leave one out, write -A 'all,!tcp'");
	return 0;
}

void query_free(struct query *query)
{
	filter_free(query->filter);
	query->filter = NULL;
}

bool query_put_words(struct buf *out, const char *kind)
{
	if (!strcmp(kind, "states"))
		selection_put_states(out);
	else if (!strcmp(kind, "filter"))
		parse_put_words(out);
	else if (!strcmp(kind, "tables"))
		selection_put_tables(out);
	else if (!strcmp(kind, "families"))
		selection_put_families(out);
	else
		return false;
	return true;
}
