/* The help page. */
#include "state.h"

enum {
	KEYS_WIDTH = 17,
	HELP_WIDTH = 78,
};

/* A line without keys is a heading. */
static const struct {
	const char *keys, *meaning;
} help[] = {
	{ NULL, "Moving" },
	{ "Tab  1 to 6", "sockets, problems, listeners, processes, peers, events" },
	{ "↑ ↓  j k  g G", "select; also PgUp, PgDn, Home, End and the mouse" },
	{ "Enter  Esc", "open a socket, a group or the moment of an event; go back" },
	{ "o", "go to the other end, if it is on this host" },
	{ NULL, "Choosing" },
	{ "/", "filter as on the command line; a bare word searches" },
	{ "s  < >  S", "sort: from a list, by the next column, in reverse" },
	{ "C", "choose columns" },
	{ "n", "numbers, service names, or host names too" },
	{ "p", "hide or show the panes under the table" },
	{ NULL, "Time" },
	{ "Space", "pause the picture; sampling goes on" },
	{ "← →  [ ]  t", "step through history; leap; go to a time" },
	{ "f  F", "go to the next finding; the one before" },
	{ "+  -", "longer or shorter interval; in a replay, faster or slower" },
	{ NULL, "Doing" },
	{ "w", "save the history as a recording" },
	{ "K", "close the selected socket, after a question" },
	{ "q", "quit" },
	{ NULL, "Marks" },
	{ "!!  !  ?  i", "stuck; slow or at risk; a guess; information" },
	{ "+  x", "just opened; closed, with bytes received ↓ and sent ↑" },
	{ "■■··  full  F", "a buffer in use; one that blocks its writer" },
};

void help_draw(struct view *view, struct pen pen)
{
	struct pen page;

	view->marks.lines = pen_height(&pen);
	view->choice_top = MIN(view->choice_top, (size_t)view->help_overflow);
	page = pen_box(&pen, 0, 0, MIN(pen_room(&pen), HELP_WIDTH), FAR_AWAY);
	page.y -= (int)view->choice_top;
	for (size_t i = 0; i < ARRAY_LEN(help); i++) {
		if (!help[i].keys) {
			rule_draw(&page, STYLE_BOLD, str_of(help[i].meaning));
			continue;
		}
		page.x += 1;
		pen_fit(&page, INK_ACCENT | STYLE_BOLD, str_of(help[i].keys), KEYS_WIDTH, FIT_LEFT);
		pen_wrap(&page, INK_PLAIN, str_of(help[i].meaning), 4);
	}
	view->help_overflow = MAX(page.y + (int)view->choice_top - pen.bottom, 0);
}
