#include "app/doubts.h"

#include "app/session.h"

static bool weigh_row(struct session *session, struct host *host, const struct row *row)
{
	struct doubts *doubts = &session->doubts;

	if (!filter_hinges_on_holder(session->query.filter, row))
		return false;
	if (!doubts->asked)
		doubts->raised = filter_cares_about_hidden(session->query.filter, host);
	doubts->asked = true;
	return doubts->raised;
}

bool doubts_weigh_row(struct session *session, const struct row *row)
{
	return weigh_row(session, session->host, row);
}

/* One sure match answers a question that is only whether anything matches. */
static bool are_moot(const struct session *session)
{
	const struct options *options = session->options;

	return session->doubts.sure_match &&
	       (options->wait_gone || (options->quiet && !options->why && !options->diff));
}

void doubts_tell(struct session *session)
{
	const struct options *options = session->options;
	/* A wait goes on instead, and a list of rows is true as far as it goes. */
	bool fails = (options->quiet || options->count || options->kill) && !options->wait &&
		     !options->wait_gone;

	if (session->doubts.raised && !are_moot(session))
		notify(&session->console->notifier, fails ? NOTICE_LOSS : NOTICE_WARNING,
		       "cannot tell whether some sockets match: their owners are hidden; run as "
		       "root, or test a port or a user instead");
}

void doubts_weigh_sample_of(struct session *session, struct host *host,
			    const struct tracker *tracker)
{
	session->doubts = (struct doubts){ 0 };
	if (!(filter_needs(session->query.filter) & NEED_OWNERS))
		return;
	TRACKER_FOR_EACH(entry, tracker)
		if (entry->sighting == SIGHTING_SEEN &&
		    selection_has(&session->query.selection, &entry->row.sock) &&
		    !weigh_row(session, host, &entry->row))
			session->doubts.sure_match |= entry->selected;
	doubts_tell(session);
}

void doubts_weigh_sample(struct session *session, const struct tracker *tracker)
{
	doubts_weigh_sample_of(session, session->host, tracker);
}
