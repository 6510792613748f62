/* Whatever takes the keyboard for a while: prompts, the question before K, lists and the help. */
#include "state.h"

void dialog_open(struct view *view, enum dialog dialog)
{
	view->dialog = dialog;
	view->choice = view->choice_top = 0;
	editor_set(&view->editor,
		   dialog == DIALOG_FILTER ? buf_str(&view->filter_text) : str_of(""));
	if (dialog == DIALOG_SAVE) {
		put_local_time(&view->editor.text, view->status->last, "sockq-%Y%m%d-%H%M%S.sockq");
		view->editor.cursor = view->editor.text.len;
	}
}

void view_accept_filter(struct view *view)
{
	view->filter_text.len = 0;
	buf_put_str(&view->filter_text, buf_str(&view->editor.text));
	view->dialog = DIALOG_NONE;
}

static struct action prompt_input(struct view *view, uint32_t press)
{
	enum dialog dialog = view->dialog;
	bool changed = editor_input(&view->editor, press);
	struct action action = { .text = buf_cstr(&view->editor.text) };

	if (dialog == DIALOG_FILTER) {
		if (press == PRESS_ESCAPE)
			view->dialog = DIALOG_NONE;
		action.kind = press == PRESS_ESCAPE  ? ACTION_FILTER_DROPPED
			      : press == PRESS_ENTER ? ACTION_FILTER_ENTERED
			      : changed		     ? ACTION_FILTER_TYPED
						     : ACTION_NONE;
	} else if (press == PRESS_ESCAPE || press == PRESS_ENTER) {
		view->dialog = DIALOG_NONE;
		if (press == PRESS_ENTER && *action.text)
			action.kind = dialog == DIALOG_SAVE ? ACTION_SAVE : ACTION_GO_TO;
	}
	return action;
}

struct action dialog_input(struct view *view, struct input input)
{
	int64_t motion = motion_of(input.press, view->marks.lines);

	switch (view->dialog) {
	case DIALOG_HELP:
		view->choice_top = (size_t)MAX((int64_t)view->choice_top + motion, 0);
		if (!motion)
			view->dialog = DIALOG_NONE;
		return NO_ACTION;
	case DIALOG_KILL:
		view->dialog = DIALOG_NONE;
		if (input.press == 'y' || input.press == 'Y')
			return (struct action){ ACTION_KILL, .key = view->doomed };
		view_say(view, INK_PLAIN, "Left open.");
		return NO_ACTION;
	case DIALOG_COLUMNS:
	case DIALOG_SORT:
		chooser_input(view, input);
		return NO_ACTION;
	default:
		return prompt_input(view, input.press);
	}
}

/* On as many lines as it takes to name the socket in full. */
void question_draw(struct view *view, struct pen *body)
{
	const struct tracked *entry = entry_of(view, view->doomed);
	struct buf *text = &view->scratch;

	text->len = 0;
	if (entry)
		put_socket(text, view, entry);
	else
		buf_puts(text, "The socket seems to have gone.");

	struct pen trial = pen_box(body, 0, 0, pen_room(body), 0);

	pen_wrap(&trial, INK_PLAIN, buf_str(text), pen_height(body));

	struct pen pen = pen_take_bottom(body, trial.y - body->y);

	pen_wrap(&pen, STYLE_BOLD, buf_str(text), pen_height(&pen));
}

bool dialog_draw_footer(struct view *view, struct pen *pen)
{
	static const struct {
		const char *label, *example;
	} prompts[DIALOG_KILL + 1] = {
		[DIALOG_COLUMNS] = { "Columns",
				     "type to search; Space or Enter toggles; Esc ends" },
		[DIALOG_SORT] = { "Sort by", "type to search; Enter chooses; Esc cancels" },
		[DIALOG_FILTER] = { "Filter",
				    "nginx   :8080   recv_q > 0   rtt > 50ms and dport = 443" },
		[DIALOG_SAVE] = { "Save to", "" },
		[DIALOG_GO_TO] = { "Go to", "14:02:11, or +90s from the start" },
	};

	const char *label = prompts[view->dialog].label;
	const char *hint = prompts[view->dialog].example;

	if (view->dialog == DIALOG_KILL) {
		pen_puts(pen, INK_STUCK | STYLE_REVERSE | STYLE_BOLD, " Close this socket? ");
		pen_puts(pen, INK_STUCK | STYLE_BOLD, " y/n");
		return true;
	}
	if (!label || !hint)
		return false;
	pen_printf(pen, INK_ACCENT | STYLE_REVERSE | STYLE_BOLD, " %s ", label);
	pen_puts(pen, INK_PLAIN, " ");

	struct pen example = *pen;

	editor_draw(&view->editor, pen, pen_room(pen) - 1);
	example.x += 2;
	if (!view->editor.text.len)
		pen_fit(&example, INK_DIM, str_of(hint), pen_room(&example), FIT_LEFT);
	return true;
}
