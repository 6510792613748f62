#include "app/events.h"
#include "app/modes.h"

int mode_events(struct session *session, struct error *err)
{
	struct sink *sink = presentation_sink(&session->presentation, session->console);
	int result = events_run(session, sink, err);

	sink->free(sink);
	if (result)
		return result;
	return presentation_found_nothing(&session->presentation) ? STATUS_NOTHING : STATUS_DONE;
}
