#include "typed_filter.h"

#include "query_job.h"

void typed_filter_put_initial(struct buf *out, const struct options *options)
{
	for (size_t i = 0; i < options->words.len; i++) {
		if (i)
			buf_putc(out, ' ');
		buf_puts(out, options->words.items[i]);
	}
}

static struct query_text text_of(const struct typed_filter *filter, const char *const *line)
{
	const struct options *options = filter->session->options;

	return (struct query_text){
		.flags = options->selection,
		.defaults = filter->session->defaults,
		.words = line,
		.word_count = (*line)[strspn(*line, " ")] != '\0',
		.bare_words_search = true,
		.elsewhere = options->replay || options->all_netns,
		.host = filter->session->host,
	};
}

/* Takes the result of a parse, and frees the query if it cannot be used. */
static int vet(struct query *query, int result, struct error *err)
{
	if (!result && filter_needs(query->filter) & NEED_BYTECODE)
		result = error_invalid(err, "autobound works on the command line only");
	if (result)
		query_free(query);
	return result;
}

/* -EAGAIN if it holds a host name. */
static int parse(const struct typed_filter *filter, struct query *query, const char *line,
		 struct error *err)
{
	struct query_text text = text_of(filter, &line);

	text.no_host_names = true;
	*query = (struct query){ 0 };
	return vet(query, query_parse(query, &text, err), err);
}

static void replace(struct query *query, const struct query *with)
{
	query_free(query);
	*query = *with;
}

/* Whether the session's query may leave out sockets that this one would match. */
static bool reaches_further(const struct typed_filter *filter, const struct query *query)
{
	const struct query *scope =
		filter->has_next_scope ? &filter->next_scope : &filter->session->query;

	return scope->filter || query->selection.states & ~scope->selection.states ||
	       query->selection.protos & ~scope->selection.protos ||
	       query->selection.ipv4 > scope->selection.ipv4 ||
	       query->selection.ipv6 > scope->selection.ipv6;
}

static void type(struct typed_filter *filter, const char *line)
{
	struct query query;
	struct error err;
	int result = parse(filter, &query, line, &err);

	if (result == -EAGAIN) {
		view_say(filter->view, INK_ACCENT, "Enter looks up the host name.");
	} else if (result) {
		view_say(filter->view, INK_STUCK, err.text);
	} else {
		replace(&filter->typed, &query);
		view_set_filter(filter->view, &filter->typed);
		if (reaches_further(filter, &query) && !filter->session->options->record)
			view_say(filter->view, INK_ACCENT,
				 "Enter also looks beyond these sockets.");
	}
}

static void accept_query(struct typed_filter *filter, const struct query *query)
{
	bool widens = reaches_further(filter, query);
	bool recording = filter->session->options->record;

	view_accept_filter(filter->view);
	if (widens && !recording) {
		replace(&filter->next_scope, query);
		filter->has_next_scope = true;
		filter->has_entered = false;
		view_set_filter(filter->view, &filter->next_scope);
		return;
	}
	if (widens)
		view_say(filter->view, INK_PLAIN, "While recording, a filter can only narrow.");
	replace(&filter->entered, query);
	filter->has_entered = true;
	view_set_filter(filter->view, &filter->entered);
}

static void enter(struct typed_filter *filter, const char *line)
{
	struct query_text text = text_of(filter, &line);
	struct query query;
	struct error err;
	int result = parse(filter, &query, line, &err);

	if (result == -EAGAIN) {
		filter->lookup = query_job_start(&text);
		view_say(filter->view, INK_ACCENT, "Looking up host names…");
	} else if (result) {
		view_say(filter->view, INK_STUCK, err.text);
	} else {
		accept_query(filter, &query);
	}
}

static void finish_lookup(struct typed_filter *filter)
{
	struct query query;
	struct error err;
	int result = query_job_result(filter->lookup, &query, &err);

	if (result == -EINPROGRESS)
		return;
	query_job_free(filter->lookup);
	filter->lookup = NULL;
	result = vet(&query, result, &err);
	view_say(filter->view, INK_STUCK, result ? err.text : "");
	if (!result)
		accept_query(filter, &query);
}

static void show_entered(struct typed_filter *filter)
{
	view_set_filter(filter->view, filter->has_entered ? &filter->entered : NULL);
}

void typed_filter_act(struct typed_filter *filter, const struct action *action)
{
	query_job_free(filter->lookup);
	filter->lookup = NULL;
	if (action->kind == ACTION_FILTER_TYPED)
		type(filter, action->text);
	else if (action->kind == ACTION_FILTER_ENTERED)
		enter(filter, action->text);
	else
		show_entered(filter);
}

/*
 * A dump that already brings every socket stays as it is, so that rates and verdicts go on. Any
 * other change of plan would read as sockets that open and close, so tracking starts again.
 */
static int adopt_scope(struct typed_filter *filter, struct error *err)
{
	struct session *session = filter->session;
	struct request *request = &session->plan.request;
	bool replan = !session->options->replay &&
		      (request->bytecode.len ||
		       filter->next_scope.selection.protos & ~request->selection.protos);

	replace(&session->query, &filter->next_scope);
	filter->next_scope = (struct query){ 0 };
	filter->has_next_scope = false;
	show_entered(filter);
	deck_requery(filter->deck, replan);
	return replan ? plan_make(&session->plan, &session->query, request->needs & ~NEED_BYTECODE,
				  err)
		      : 0;
}

int typed_filter_commit(struct typed_filter *filter, struct error *err)
{
	struct session *session = filter->session;

	if (filter->lookup)
		finish_lookup(filter);

	int result = filter->has_next_scope ? adopt_scope(filter, err) : 0;

	session->plan.request.needs |= (view_needs(filter->view) & ~NEED_NETLINK) |
				       filter_needs(session->query.filter) |
				       (filter_needs(filter->entered.filter) & ~NEED_NETLINK);
	return result;
}

void typed_filter_free(struct typed_filter *filter)
{
	query_job_free(filter->lookup);
	query_free(&filter->typed);
	query_free(&filter->entered);
	query_free(&filter->next_scope);
}
