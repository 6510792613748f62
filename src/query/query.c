#include "parser.h"
#include "selection.h"

void *filter_alloc(struct filter *filter, size_t size)
{
	return memset(arena_alloc(&filter->arena, size), 0, size);
}

static void filter_free(struct filter *filter)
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
	query->is_specific = !parser->has_bare_colon && filter_is_specific(query->filter);
	filter_simplify(query->filter);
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
