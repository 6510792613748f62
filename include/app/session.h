/* One run: where its sockets come from, which of them it wants, and how it shows them. */
#pragma once

#include "app/console.h"
#include "app/doubts.h"
#include "app/present.h"
#include "query/plan.h"
#include "source/source.h"

struct session {
	const struct options *options;
	struct console *console;
	struct source *source;
	struct host *host;
	enum query_defaults defaults;
	struct query query;
	struct presentation presentation;
	struct plan plan;
	struct doubts doubts;
	bool all_owned; /* a listing found an owner for every socket that can have one */
};

/* What a mode brings to its session. */
struct session_setup {
	enum query_defaults defaults;
	enum pace pace;
	uint32_t needs; /* besides those of the filter and the columns */
};

/* session_close() must follow, also after a failure. */
int session_open(struct session *session, const struct options *options, struct console *console,
		 const struct session_setup *setup, struct error *err);
void session_close(struct session *session);

/*
 * Gives each socket that the query selects to the sink, once, without flushing it. It takes two
 * samples if the plan needs a past. *time becomes that of the sample.
 */
int session_list(struct session *session, struct sink *sink, int64_t *time, struct error *err);

/* A hint on a terminal if owners were hidden for lack of privilege. */
void session_note_hidden(struct session *session);

/* For --replay: sets source and host, with the source placed before the first sample to show. */
int session_attach_replay(struct session *session, const struct session_setup *setup,
			  struct error *err);
/* For --trace: sets source, once host is set. */
int session_attach_trace(struct session *session, struct error *err);
/* For -N, before anything else is opened. */
int session_enter_netns(const char *spec, struct error *err);
/* For --all-netns: sets source, once host is set. */
int session_attach_all_netns(struct session *session, struct error *err);
