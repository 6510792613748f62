#include "app/modes.h"

int mode_list(struct session *session, struct error *err)
{
	struct sink *sink = presentation_sink(&session->presentation, session->console);
	int64_t time = 0;

	filter_narrow_states(session->query.filter, &session->plan.request);

	int result = session_list(session, sink, &time, err);

	if (result >= 0)
		result = sink->flush(sink, time, err);
	sink->free(sink);
	if (result < 0)
		return result;
	session_note_hidden(session);
	return presentation_found_nothing(&session->presentation) ? STATUS_NOTHING : STATUS_DONE;
}
