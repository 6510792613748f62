/* -W on a terminal. One thread: keys are answered between samples, and in a sample's breaths. */
#include "app/destroy.h"
#include "app/modes.h"
#include "app/stop.h"
#include "field/endpoint.h"
#include "lookup/live_host.h"
#include "term/term.h"
#include "typed_filter.h"

enum {
	LATE_INTERVAL = 200 * USEC_PER_MSEC,	/* how soon a late answer shows, once it has come */
	DRAWING_ALLOWANCE = 10 * USEC_PER_MSEC, /* of waiting for /proc, in one frame */
	KEYS_PER_FRAME = 64,
	LOOK_INTERVAL = 2 * USEC_PER_MSEC, /* for keys, during a sample */
};

struct watch {
	struct session *session;
	struct deck deck;
	struct view *view;
	struct term *term;
	struct typed_filter filter;
	bool quit;
	int64_t looked_at;

	/* What must wait for the end of a sample */
	struct action deferred;
	struct buf path;

	struct map warned;
	struct buf warnings; /* each with a NUL, to repeat once the screen has closed */
};

/* The console's notifier has no room for a context, and its address is all that callers keep. */
static struct watch *watch_of(struct notifier *notifier)
{
	return CONTAINER_OF(notifier, struct console, notifier)->listener;
}

static void say_on_screen(struct notifier *notifier, enum notice_level level, const char *text)
{
	struct watch *watch = watch_of(notifier);
	size_t len = strlen(text);

	watch->session->console->incomplete |= level == NOTICE_LOSS;
	if (level != NOTICE_HINT) {
		if (map_add(&watch->warned, hash_bytes(0, text, len), 1) != MAP_NONE)
			return;
		buf_put(&watch->warnings, text, len + 1);
	}
	view_say(watch->view, level == NOTICE_HINT ? INK_PLAIN : INK_STUCK, text);
}

static void draw(struct watch *watch)
{
	struct host *live = watch->deck.status.feed == FEED_LIVE ? watch->session->host : NULL;

	watch->deck.status.now = clock_mono();
	view_prepare(watch->view);
	if (live)
		live_host_allow(live, DRAWING_ALLOWANCE);
	view_draw(watch->view, term_canvas(watch->term));
	if (live)
		live_host_allow(live, INT64_MAX);
	term_show(watch->term);
}

static void go_to(struct watch *watch, const char *text)
{
	struct mark mark;
	struct error err;

	if (timeline_parse_time(watch->deck.timeline, text, &mark, &err) < 0)
		view_say(watch->view, INK_STUCK, err.text);
	else
		deck_show(&watch->deck, mark.number);
}

static void act(struct watch *watch, const struct action *action)
{
	struct deck *deck = &watch->deck;

	switch (action->kind) {
	case ACTION_NONE:
		break;
	case ACTION_QUIT:
		watch->quit = true;
		break;
	case ACTION_PAUSE:
		deck_toggle_pause(deck);
		break;
	case ACTION_STEP:
		deck_step(deck, action->amount);
		break;
	case ACTION_SEEK:
		deck_seek(deck, action->amount);
		break;
	case ACTION_GO_TO:
		go_to(watch, action->text);
		break;
	case ACTION_FINDING:
		deck_seek_finding(deck, action->amount > 0);
		break;
	case ACTION_PACE:
		deck_change_pace(deck, action->amount > 0);
		break;
	case ACTION_FILTER_TYPED:
	case ACTION_FILTER_ENTERED:
	case ACTION_FILTER_DROPPED:
		typed_filter_act(&watch->filter, action);
		break;
	case ACTION_KILL:
	case ACTION_SAVE:
		watch->deferred = *action;
		watch->path.len = 0;
		buf_puts(&watch->path, action->text ? action->text : "");
		break;
	}
}

/* Returns whether more keys may be waiting inside ncurses, where poll() cannot see them. */
static bool answer_keys(struct watch *watch)
{
	enum term_event event = TERM_INPUT;
	struct input input = { 0 };
	int count = 0;

	while (!watch->quit && !watch->deferred.kind && count < KEYS_PER_FRAME &&
	       (event = term_read(watch->term, &input)) != TERM_QUIET) {
		count++;
		if (event == TERM_GONE) {
			watch->quit = true;
		} else if (event == TERM_INPUT) {
			struct action action = view_input(watch->view, input);

			act(watch, &action);
		}
	}
	if (count && !watch->quit)
		draw(watch);
	return event != TERM_QUIET;
}

static void breathe_keys(void *context)
{
	struct watch *watch = context;

	if (!watch->term || clock_mono() - watch->looked_at < LOOK_INTERVAL)
		return;
	answer_keys(watch);
	watch->looked_at = clock_mono();
}

static int close_socket(struct watch *watch, uint64_t key, struct error *err)
{
	const struct tracked *entry = tracker_find(&watch->deck.front.sampler.tracker, key);

	if (!entry || entry->sighting == SIGHTING_CLOSED)
		return error_invalid(err, "That socket has already closed.");
	return session_destroy(watch->session, &entry->row.sock, err);
}

static void do_deferred(struct watch *watch)
{
	struct notifier *notifier = &watch->session->console->notifier;
	const char *path = buf_cstr(&watch->path);
	bool saving = watch->deferred.kind == ACTION_SAVE;
	struct error err;
	int result = saving ? timeline_save(watch->deck.timeline, path, &err)
			    : close_socket(watch, watch->deferred.key, &err);

	watch->deferred.kind = ACTION_NONE;
	if (result < 0)
		view_say(watch->view, INK_STUCK, err.text);
	else if (saving)
		notify(notifier, NOTICE_HINT, "Saved; open it with: sockq -W --replay %s", path);
	else
		view_say(watch->view, INK_GOOD, "Closed.");
	draw(watch);
}

/* Whether a host name, or a slow read of /proc, may change the picture between samples. */
static bool awaits_answers(const struct watch *watch)
{
	return view_shows_hosts(watch->view) || watch->filter.lookup ||
	       (watch->deck.status.feed == FEED_LIVE && live_host_is_behind(watch->session->host));
}

static int run(struct watch *watch, struct error *err)
{
	int result = 1;
	bool awaiting = false;

	while (result >= 0 && !watch->quit && !watch->deck.finished && !stop_requested()) {
		bool more_keys = answer_keys(watch);

		if (watch->deferred.kind)
			do_deferred(watch);
		if (typed_filter_commit(&watch->filter, err))
			return -EINVAL;
		if (watch->quit)
			break;
		if (result || awaiting)
			draw(watch);
		if (view_study(watch->view, &(struct breather){ breathe_keys, watch })) {
			result = 1;
			continue;
		}
		awaiting = awaits_answers(watch);
		watch->deck.reach = view_reach(watch->view);

		int64_t deadline = more_keys ? 1 : awaiting ? clock_mono() + LATE_INTERVAL : 0;

		result = deck_run(&watch->deck, term_fd(watch->term), deadline, err);
		if (watch->deck.finished)
			draw(watch);
	}
	return MIN(result, 0);
}

static int run_on_screen(struct watch *watch, struct error *err)
{
	struct console *console = watch->session->console;
	struct notifier usual = console->notifier;

	stop_signals_catch();

	int result = term_open(&watch->term, console->screen.color, err);

	console->listener = watch;
	console->notifier.say = say_on_screen;
	if (!result)
		result = run(watch, err);
	console->notifier = usual;
	term_close(watch->term);
	watch->term = NULL;
	for (size_t at = 0; at < watch->warnings.len; at += strlen(watch->warnings.data + at) + 1)
		notify(&console->notifier, NOTICE_WARNING, "%s", watch->warnings.data + at);
	/* The reason has just been repeated among the warnings. */
	return !result && watch->deck.failed ? STATUS_FAILED : result;
}

static int open_view(struct watch *watch, const char *filter, struct error *err)
{
	const struct options *options = watch->session->options;
	struct view_setup setup = {
		.status = &watch->deck.status,
		.columns = options->columns,
		.sort = options->sort,
		.filter = filter,
		.exact = options->show.numeric,
		.names = (options->show.numeric ? 0 : NAME_SERVICES) |
			 (options->show.resolve ? NAME_HOSTS : 0),
		.with_netns = options->all_netns,
		.secrets = options->show.secrets,
		.problems_first = options->why,
	};
	int result = view_new(&watch->view, &setup, err);

	watch->filter = (struct typed_filter){ watch->session, &watch->deck, watch->view };
	return result;
}

int mode_view(struct session *session, struct error *err)
{
	struct watch watch = { .session = session };
	AUTO_BUF filter = { 0 };

	/* Names are looked up in the background, and only for the rows on screen. */
	session->plan.request.needs &= ~NEED_HOSTNAMES;
	if (!session->options->replay)
		live_host_never_wait(session->host);
	typed_filter_put_initial(&filter, session->options);

	int result =
		deck_open(&watch.deck, session, (struct breather){ breathe_keys, &watch }, err);

	if (!result)
		result = open_view(&watch, buf_cstr(&filter), err);
	if (!result)
		result = run_on_screen(&watch, err);
	view_free(watch.view);
	deck_close(&watch.deck);
	typed_filter_free(&watch.filter);
	buf_free(&watch.path);
	buf_free(&watch.warnings);
	map_free(&watch.warned);
	return result;
}
