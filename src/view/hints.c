/* The line of keys at the bottom. */
#include "base/escape.h"
#include "state.h"

struct hint {
	const char *keys, *meaning; /* no meaning: it does not apply now */
};

static int hint_width(const struct hint *hint)
{
	return (int)(text_width(str_of(hint->keys)) + strlen(hint->meaning)) + 3;
}

/* As many as fit, and always the last two. */
static void draw_hints(struct pen *pen, const struct hint *hints, size_t count)
{
	int reserved = hint_width(&hints[count - 2]) + hint_width(&hints[count - 1]) - 2;

	for (size_t i = 0; i < count; i++) {
		if (!hints[i].meaning ||
		    (i < count - 2 && hint_width(&hints[i]) > pen_room(pen) - reserved))
			continue;
		pen_puts(pen, INK_ACCENT | STYLE_BOLD, hints[i].keys);
		pen_printf(pen, INK_PLAIN, " %s  ", hints[i].meaning);
	}
}

void hints_draw(struct view *view, struct pen pen)
{
	const struct view_status *status = view->status;
	bool file = status->feed == FEED_FILE;
	bool in_past = file || status->paused;
	bool in_table = !view->detail.open;
	const struct hint help_hints[] = { { "↑↓", "scroll" }, { "Esc", "back" } };
	const struct hint hints[] = {
		{ "Esc", view->detail.open || view->drill.from ? "back" : NULL },
		{ "↑↓", in_table ? NULL : "scroll" },
		{ "o", in_table ? NULL : "other end" },
		{ "Enter", in_table ? "open" : NULL },
		{ "Space", !status->paused ? "pause"
			   : file	   ? "play"
					   : "resume" },
		{ "←→", in_past ? "step" : NULL },
		{ "f", in_past ? "next finding" : NULL },
		{ "/", in_table ? "filter" : NULL },
		{ "Tab", "view" },
		{ "s", in_table ? "sort" : NULL },
		{ "←", in_past ? NULL : "history" },
		{ "+-", file			    ? "speed"
			: status->feed == FEED_LIVE ? "interval"
						    : NULL },
		{ "t", in_past ? "go to" : NULL },
		{ "C", in_table ? "columns" : NULL },
		{ "n", "names" },
		{ "w", file ? NULL : "save" },
		{ "K", status->feed == FEED_LIVE ? "close socket" : NULL },
		{ "?", "help" },
		{ "q", "quit" },
	};

	if (view->dialog == DIALOG_HELP)
		draw_hints(&pen, help_hints, ARRAY_LEN(help_hints));
	else
		draw_hints(&pen, hints, ARRAY_LEN(hints));
}
