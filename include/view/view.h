/* The live view: what is shown and selected, how keys change that, and how it is laid out. */
#pragma once

#include "query/query.h"
#include "view/grid.h"
#include "view/journal.h"
#include "view/scene.h"

/* A press is a Unicode character, a control character, or one of these. */
enum press {
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_ENTER,
	PRESS_BACKSPACE,
	PRESS_DELETE,
	PRESS_BACK_TAB,
	PRESS_CLICK,
	PRESS_WHEEL_UP,
	PRESS_WHEEL_DOWN,
	PRESS_ESCAPE,
};

#define PRESS_CONTROL(letter) ((letter)&31)

struct input {
	uint32_t press;
	int x, y; /* of a click */
};

/* What the view cannot do by itself. */
struct action {
	enum action_kind {
		ACTION_NONE,
		ACTION_QUIT,
		ACTION_PAUSE,	/* or resume */
		ACTION_STEP,	/* by `amount` samples */
		ACTION_SEEK,	/* to the wall-clock time `amount` */
		ACTION_GO_TO,	/* the time that `text` names */
		ACTION_FINDING, /* the next one if `amount` is positive, else the one before */
		ACTION_PACE,	/* a longer interval or faster replay if `amount` is positive */
		ACTION_FILTER_TYPED,   /* the filter line now holds `text` */
		ACTION_FILTER_ENTERED, /* it stays open until view_accept_filter() */
		ACTION_FILTER_DROPPED, /* go back to the last that was accepted */
		ACTION_KILL,	       /* the socket `key`; the user has confirmed it */
		ACTION_SAVE,	       /* to the path `text` */
	} kind;
	int64_t amount;
	uint64_t key;
	const char *text; /* valid until the next input */
};

/* The state of sampling and playing. The caller keeps it up to date. */
struct view_status {
	enum feed {
		FEED_LIVE,
		FEED_FILE,
		FEED_STREAM, /* a recording that is still arriving */
	} feed;
	struct scene *scene; /* the one to show */
	const struct journal *journal;
	bool paused;
	bool ended; /* of a stream */
	bool closes_shed;
	bool recording;
	int64_t interval;
	int64_t stretched;   /* the interval in use, if samples cost too much; else 0 */
	int64_t first, last; /* wall clock: the reach of the history or recording */
	int64_t sought; /* wall clock: the moment that is being rebuilt, if that takes long; or 0 */
	int64_t scanned; /* wall clock: the journal is complete up to here */
	double speed;
	int64_t now; /* monotonic; messages fade by it */
};

struct view_setup {
	const struct view_status *status;
	const char *columns, *sort; /* as the options; may be NULL */
	const char *filter;	    /* of the command line, for the filter line to start from */
	bool exact;
	unsigned names; /* enum endpoint_names */
	bool with_netns;
	bool secrets;
	bool problems_first;
};

struct view;

/* view_free() must follow, also after a failure. */
int view_new(struct view **view, const struct view_setup *setup, struct error *err);
void view_free(struct view *view);

struct action view_input(struct view *view, struct input input);
/*
 * Filters and sorts, if that is due. view_draw() does so too; this lets a caller tell them apart.
 */
void view_prepare(struct view *view);
/* Onto a blank grid of any size. */
void view_draw(struct view *view, struct grid *grid);

/* Shows only the selected sockets that also match this. The view borrows it; NULL ends that. */
void view_set_filter(struct view *view, const struct query *query);
void view_accept_filter(struct view *view);
/* A line in place of the key hints, until the next key; all but INK_STUCK also fade. */
void view_say(struct view *view, enum ink ink, const char *text);

/*
 * Between samples. While paused, the keys of the only idle connections that the scene need hold.
 * NULL once the view has to have them all, and from then until it resumes.
 */
const struct map *view_reach(struct view *view);

/* Between samples: work that would take too long for a key. Returns whether there was any. */
bool view_study(struct view *view, const struct breather *breather);

/* enum need: of the columns and sort keys in use */
uint32_t view_needs(const struct view *view);
/* Whether host names are shown, which may arrive between samples. */
bool view_shows_hosts(const struct view *view);
