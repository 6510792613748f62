#include <fcntl.h>
#include <poll.h>

#include "app/modes.h"

struct mode {
	mode_fn *run;
	struct session_setup setup;
};

static bool opens_view(const struct options *options, const struct console *console)
{
	bool streams = options->format_given || options->changes || options->count ||
		       options->quiet || options->group_by;

	return options->watch && console->screen.terminal && !streams;
}

static enum query_defaults listing_defaults(const struct options *options)
{
	/* Else the series of the listeners would be empty. */
	if (options->format == FORMAT_PROMETHEUS && !options->count)
		return DEFAULTS_INQUIRY;
	return options->watch ? DEFAULTS_WATCH : DEFAULTS_LISTING;
}

static struct mode choose_mode(const struct options *options, const struct console *console)
{
	const struct session_setup once = { DEFAULTS_LISTING, PACE_ONCE, 0 };
	const struct session_setup inquiry = { DEFAULTS_INQUIRY, PACE_SAMPLES, NEEDS_DIAGNOSIS };
	const struct session_setup recorded = { DEFAULTS_INQUIRY, PACE_SAMPLES,
						NEEDS_DIAGNOSIS | NEED_CLOSES };

	if (options->kill)
		return (struct mode){ mode_kill, once };
	if (options->dump_file)
		return (struct mode){ mode_dump, once };
	if (options->trace)
		return (struct mode){ options->record	? mode_record
				      : options->report ? mode_report
							: mode_events,
				      { DEFAULTS_INQUIRY, PACE_EVENTS, 0 } };
	if (options->events)
		return (struct mode){ mode_events, { DEFAULTS_LISTING, PACE_EVENTS, 0 } };
	if (options->report)
		return (struct mode){ mode_report, recorded };
	if (options->diff)
		return (struct mode){ mode_diff, recorded };
	if (opens_view(options, console)) {
		struct mode view = { mode_view, recorded };

		if (!options->why && !options->record && !options->replay)
			view.setup.defaults = DEFAULTS_WATCH;
		return view;
	}
	if (options->record)
		return (struct mode){ mode_record, recorded };
	if (options->why)
		return (struct mode){ mode_why, inquiry };
	if (options->wait || options->wait_gone)
		return (struct mode){ mode_wait, once };
	if (options_repeat(options))
		return (struct mode){ mode_stream, { listing_defaults(options), PACE_SAMPLES, 0 } };
	return (struct mode){ mode_list, { listing_defaults(options), PACE_ONCE, 0 } };
}

static int run_session(const struct options *options, struct console *console, struct error *err)
{
	struct mode mode = choose_mode(options, console);
	struct session session;
	int result = session_open(&session, options, console, &mode.setup, err);

	if (!result && options->summary)
		result = mode_summary(&session, err);
	if (!result && (!options->summary || options_select(options)))
		result = mode.run(&session, err);
	session_close(&session);
	return result;
}

static int run(const struct options *options, struct console *console, struct error *err)
{
	struct buf *out = &console->out.buf;
	int result = 0;

	if (options->help)
		options_put_help(out);
	else if (options->version)
		options_put_version(out);
	else if (options->complete && !options_put_words(out, options->complete))
		result = error_usage(err, "nothing to complete for \"%s\"", options->complete);
	else if (options->list_fields)
		result = list_fields(options, console, err);
	else if (!options->complete)
		result = run_session(options, console, err);
	if (result < 0)
		return result;

	int flushed = writer_flush(&console->out, err);

	return flushed < 0 ? flushed : result;
}

/* Else our first socket would take a closed descriptor's number and be sent the output. */
static void occupy_standard_descriptors(void)
{
	struct pollfd standard[] = { { .fd = 0 }, { .fd = 1 }, { .fd = 2 } };

	poll(standard, ARRAY_LEN(standard), 0);
	for (size_t i = 0; i < ARRAY_LEN(standard); i++)
		if (standard[i].revents & POLLNVAL)
			open("/", O_RDONLY | O_DIRECTORY);
}

static int report_failure(int result, const struct error *err)
{
	static const char hint[] = "Try \"sockq --help\".\n";

	if (result == -EPIPE)
		return STATUS_DONE;
	console_complain(err->text);
	if (!err->usage)
		return STATUS_FAILED;
	file_write_all(STDERR_FILENO, hint, sizeof(hint) - 1);
	return STATUS_USAGE;
}

int main(int argc, char **argv)
{
	struct error err = { 0 };
	struct options options;
	struct console console;

	occupy_standard_descriptors();

	int result = options_parse(&options, argc, argv, &err);

	console_open(&console, options.color);
	if (!result)
		result = run(&options, &console, &err);
	if (console.incomplete && result >= 0 && result != STATUS_TROUBLE)
		result = STATUS_FAILED;
	console_close(&console);
	options_free(&options);
	return result < 0 ? report_failure(result, &err) : result;
}
