#include "app/present.h"

int presentation_parse(struct presentation *presentation, const struct options *options,
		       const struct selection *selection, enum pace pace, struct error *err)
{
	*presentation = (struct presentation){
		.options = options,
		.selection = *selection,
		.pace = pace,
		.needs = ss_options_needs(&options->show),
	};
	return 0;
}

void presentation_free(struct presentation *presentation)
{
	*presentation = (struct presentation){ 0 };
}

struct sink *presentation_sink(const struct presentation *presentation, struct console *console)
{
	const struct options *options = presentation->options;
	struct ss_table_setup setup = {
		.show = options->show,
		.screen = console->screen,
		.selection = presentation->selection,
		.with_time = presentation->pace == PACE_SAMPLES,
		.with_netns = options->all_netns,
		.with_event = options->changes,
		.header_needs_a_row = presentation->pace == PACE_EVENTS,
	};

	return ss_table_new(&setup, &console->out);
}
