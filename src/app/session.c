#include "app/session.h"

#include "lookup/live_host.h"

static int attach_machine(struct session *session, const struct session_setup *setup,
			  struct error *err)
{
	const struct options *options = session->options;
	int result = options->netns ? session_enter_netns(options->netns, err) : 0;

	if (result)
		return result;
	if (options->replay)
		return session_attach_replay(session, setup, err);
	if (options->show.contexts && !selinux_is_enabled())
		return error_invalid(err, "SELinux is not enabled");
	session->host = live_host_new(&(struct live_host_options){
		.notifier = &session->console->notifier,
		.rpc_names = options->show.resolve && !options->show.numeric,
	});
	if (options->trace)
		return session_attach_trace(session, err);
	if (options->all_netns)
		return session_attach_all_netns(session, err);
	session->source = source_live_new(0, &session->console->notifier);
	return 0;
}

static int parse_query(struct session *session, const struct session_setup *setup,
		       struct error *err)
{
	const struct options *options = session->options;
	struct query_text text = {
		.flags = options->selection,
		.defaults = setup->defaults,
		.words = options->words.items,
		.word_count = options->words.len,
		.file = options->filter_file,
		.destructive = options->kill,
		.elsewhere = options->replay || options->all_netns,
		.host = session->host,
		.notifier = &session->console->notifier,
	};

	return query_parse(&session->query, &text, err);
}

int session_open(struct session *session, const struct options *options, struct console *console,
		 const struct session_setup *setup, struct error *err)
{
	*session = (struct session){
		.options = options,
		.console = console,
		.defaults = setup->defaults,
		.plan.request = {
			.ordered = !options->count && !options->quiet && !options->group_by &&
				   !(setup->needs & NEED_VERDICT),
			.bpf_storage = options->show.bpf_maps,
			.bpf_map_ids = options->bpf_map_ids,
			.bpf_map_count = options->bpf_map_count,
		},
	};

	int result = attach_machine(session, setup, err);

	if (!result)
		result = parse_query(session, setup, err);
	if (!result)
		result = presentation_parse(&session->presentation, session->options,
					    &session->query.selection, setup->pace, err);
	if (!result)
		result = plan_make(&session->plan, &session->query,
				   setup->needs | session->presentation.needs, err);
	if (!result && session->plan.request.needs & NEED_BYTECODE &&
	    session->plan.request.selection.protos & PROTOS_INET &&
	    (options->replay || setup->pace == PACE_EVENTS))
		return error_invalid(err, "autobound works on a live listing only, since only the "
					  "kernel knows it");
	return result;
}

void session_close(struct session *session)
{
	plan_free(&session->plan);
	query_free(&session->query);
	if (session->source)
		session->source->free(session->source);
	if (session->host)
		session->host->free(session->host);
}

void session_note_hidden(struct session *session)
{
	if (!(session->plan.request.needs & NEED_OWNERS) || session->all_owned ||
	    session->doubts.raised)
		return;

	const char *hidden = host_ask(session->host, FACT_HIDDEN_PROCESSES, 0, 0);

	if (hidden)
		notify(&session->console->notifier, NOTICE_HINT,
		       "some owners may be hidden: %s processes cannot be read without root",
		       hidden);
}
