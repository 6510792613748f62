/* What keys and clicks do while no dialog is open. */
#include "field/endpoint.h"
#include "state.h"

enum {
	WHEEL_LINES = 3,
	LEAPS = 20, /* that cross the timeline */
};

int64_t motion_of(uint32_t press, int lines)
{
	switch (press) {
	case PRESS_UP:
	case 'k':
		return -1;
	case PRESS_DOWN:
	case 'j':
		return 1;
	case PRESS_WHEEL_UP:
		return -WHEEL_LINES;
	case PRESS_WHEEL_DOWN:
		return WHEEL_LINES;
	case PRESS_PAGE_UP:
		return -MAX(lines, 1);
	case PRESS_PAGE_DOWN:
		return MAX(lines, 1);
	case PRESS_HOME:
	case 'g':
		return -FAR_AWAY;
	case PRESS_END:
	case 'G':
		return FAR_AWAY;
	default:
		return 0;
	}
}

static void turn_to(struct view *view, enum page_id page)
{
	view->page = page;
	view->detail.open = false;
	view->drill.from = PAGE_SOCKETS;
	view_invalidate(view);
}

static void open_detail(struct view *view, uint64_t key)
{
	view->detail.open = true;
	view->detail.key = key;
	view->detail.top = 0;
}

static void drill_into(struct view *view, const struct line *line)
{
	enum page_id from = view->page;
	struct buf *label = &view->drill.label;
	const struct column *naming = pages[from]->columns;

	while (from == PAGE_LISTENERS && naming->field != F_src)
		naming++;
	label->len = 0;
	column_put(label, view, naming, line, INT_MAX);
	view->drill.key = sheet_of(view)->selected;
	turn_to(view, PAGE_SOCKETS);
	view->drill.from = from;
	sheet_of(view)->anchored = false;
}

static struct action open_selected(struct view *view)
{
	struct line line;

	if (!sheet_selected_line(view, &line))
		return NO_ACTION;
	sheet_of(view)->anchored = true;
	if (line.note) {
		if (line.note->key)
			open_detail(view, line.note->key);
		return (struct action){ ACTION_SEEK, line.note->time };
	}
	if (line.group || (view->page == PAGE_PROBLEMS && line.problem->finding.count > 1))
		drill_into(view, &line);
	else if (line.entry)
		open_detail(view, line.entry->key);
	return NO_ACTION;
}

static struct action go_back(struct view *view)
{
	if (view->detail.open) {
		view->detail.open = false;
	} else if (view->drill.from != PAGE_SOCKETS) {
		turn_to(view, view->drill.from);
	} else if (!str_equal(buf_str(&view->filter_text), str_of(view->setup.filter))) {
		view->filter_text.len = 0;
		buf_puts(&view->filter_text, view->setup.filter);
		editor_set(&view->editor, buf_str(&view->filter_text));
		return (struct action){ ACTION_FILTER_ENTERED, .text = view->setup.filter };
	}
	return NO_ACTION;
}

/* NULL unless exactly one socket is meant. */
static const struct tracked *current_socket(struct view *view)
{
	struct line line;

	if (view->detail.open)
		return entry_of(view, view->detail.key);
	if (view->page != PAGE_SOCKETS && view->page != PAGE_LISTENERS)
		return NULL;
	return sheet_selected_line(view, &line) ? line.entry : NULL;
}

static void go_to_other_end(struct view *view)
{
	const struct tracked *entry = current_socket(view);
	const struct tracked *peer = entry ? tracked_of_row(entry->row.peer) : NULL;
	size_t position = peer ? ranking_position(&view->ranking, peer->key) : SIZE_MAX;

	if (!peer)
		view_say(view, INK_PLAIN, "No other end is known on this host.");
	else if (view->detail.open || position == SIZE_MAX)
		open_detail(view, peer->key);
	else
		sheet_select(view, position);
}

static void ask_to_kill(struct view *view)
{
	const struct tracked *entry = current_socket(view);

	if (view->status->feed != FEED_LIVE) {
		view_say(view, INK_SLOW, "A recording's sockets cannot be closed.");
	} else if (!entry) {
		view_say(view, INK_PLAIN, "Select one socket to close.");
	} else {
		view->doomed = entry->key;
		sheet_of(view)->anchored = true;
		dialog_open(view, DIALOG_KILL);
	}
}

/* Through the columns on screen, with the page's own order between the last and the first. */
static void shift_sort(struct view *view, int step)
{
	const struct sheet *sheet = sheet_of(view);
	int count = (int)sheet->slots.len;
	int at = sheet_sorted_slot(sheet);

	for (at = at < 0 && step < 0 ? count - 1 : at + step; at >= 0 && at < count; at += step) {
		const struct slot *slot = &sheet->slots.items[at];

		if (slot->width && !slot->column.unsortable) {
			sheet_sort_by(view, &slot->column);
			return;
		}
	}
	sheet_sort_by(view, NULL);
}

static void cycle_names(struct view *view)
{
	/*
	 * Names that had no room are numbers on screen, and the next step from those is no lookup.
	 */
	if (view->names == NAME_SERVICES && !view->names_asked_for &&
	    !sheet_of(view)->has_room_for_services)
		view->names = 0;
	view->names_asked_for = true;
	if (view->names & NAME_HOSTS) {
		view->names = 0;
		view_say(view, INK_PLAIN, "Showing numbers.");
	} else if (view->names) {
		view->names |= NAME_HOSTS;
		view_say(view, INK_PLAIN, "Showing service and host names.");
	} else {
		view->names = NAME_SERVICES;
		view_say(view, INK_PLAIN, "Showing service names.");
	}
	table_remeasure(view);
}

static void click_heading(struct view *view, int x)
{
	const struct sheet *sheet = sheet_of(view);

	for (size_t i = 0; i < sheet->slots.len; i++) {
		const struct slot *slot = &sheet->slots.items[i];

		if (x < slot->x || x >= slot->x + slot->width || slot->column.unsortable)
			continue;
		if ((int)i == sheet_sorted_slot(sheet))
			sheet_reverse(view);
		else
			sheet_sort_by(view, &slot->column);
	}
}

static struct action click(struct view *view, int x, int y)
{
	const struct landmarks *marks = &view->marks;
	const struct view_status *status = view->status;
	int line = y - marks->heading_y - 1;
	size_t position = sheet_of(view)->top + (size_t)line;

	if (y == marks->timeline_y && marks->timeline_width > 1) {
		int64_t step = (status->last - status->first) / (marks->timeline_width - 1);

		return (struct action){ ACTION_SEEK,
					status->first + step * (x - marks->timeline_x) + step / 2 };
	}
	for (enum page_id page = 0; y == marks->tabs_y && page < PAGE_COUNT; page++) {
		if (x < marks->tab_ends[page]) {
			turn_to(view, page);
			break;
		}
	}
	if (y == marks->heading_y)
		click_heading(view, x);
	if (marks->heading_y < 0 || line < 0 || line >= marks->lines ||
	    position >= view->ranking.ranks.len)
		return NO_ACTION;
	if (position == sheet_of(view)->position && sheet_of(view)->anchored)
		return open_selected(view);
	sheet_select(view, position);
	return NO_ACTION;
}

static struct action leap(const struct view *view, int direction)
{
	const struct view_status *status = view->status;
	int64_t length = MAX((status->last - status->first) / LEAPS, 2 * status->interval);

	return (struct action){ ACTION_SEEK, scene_of(view)->time + direction * length };
}

/* The keys whose work is the caller's. */
static struct action action_of(struct view *view, uint32_t press)
{
	switch (press) {
	case 'q':
		return (struct action){ ACTION_QUIT };
	case ' ':
		return (struct action){ ACTION_PAUSE };
	case PRESS_LEFT:
	case PRESS_RIGHT:
		return (struct action){ ACTION_STEP, press == PRESS_LEFT ? -1 : 1 };
	case '[':
	case ']':
		return leap(view, press == '[' ? -1 : 1);
	case 'f':
	case 'F':
		return (struct action){ ACTION_FINDING, press == 'F' ? -1 : 1 };
	case '+':
	case '=':
	case '-':
		return (struct action){ ACTION_PACE, press == '-' ? -1 : 1 };
	case PRESS_ENTER:
		return view->detail.open ? go_back(view) : open_selected(view);
	case PRESS_ESCAPE:
	case PRESS_BACKSPACE:
		return go_back(view);
	default:
		return NO_ACTION;
	}
}

static void change_state(struct view *view, uint32_t press)
{
	static const uint8_t dialogs[128] = {
		['?'] = DIALOG_HELP,  ['h'] = DIALOG_HELP,    ['/'] = DIALOG_FILTER,
		['s'] = DIALOG_SORT,  ['C'] = DIALOG_COLUMNS, ['w'] = DIALOG_SAVE,
		['t'] = DIALOG_GO_TO,
	};

	if (press == 'C' && view->page != PAGE_SOCKETS)
		turn_to(view, PAGE_SOCKETS);
	if (press < sizeof(dialogs) && dialogs[press])
		dialog_open(view, dialogs[press]);
	else if (press >= '1' && press < '1' + PAGE_COUNT)
		turn_to(view, press - '1');
	else if (press == '\t' || press == PRESS_BACK_TAB)
		turn_to(view, (view->page + (press == '\t' ? 1 : PAGE_COUNT - 1)) % PAGE_COUNT);
	else if (press == '<' || press == '>')
		shift_sort(view, press == '<' ? -1 : 1);
	else if (press == 'S')
		sheet_reverse(view);
	else if (press == 'n')
		cycle_names(view);
	else if (press == 'o')
		go_to_other_end(view);
	else if (press == 'p')
		view->panes_hidden = !view->panes_hidden;
	else if (press == 'K')
		ask_to_kill(view);
}

struct action view_input(struct view *view, struct input input)
{
	int64_t motion = motion_of(input.press, view->marks.lines);

	view->message.len = 0;
	if (view->dialog)
		return dialog_input(view, input);
	if (input.press == PRESS_CLICK)
		return click(view, input.x, input.y);
	if (motion && view->detail.open)
		view->detail.top = (int)MIN(MAX(view->detail.top + motion, 0), FAR_AWAY);
	else if (motion && view_is_seeking(view))
		view->moves_due += motion;
	else if (motion)
		sheet_move(view, motion);
	change_state(view, input.press);
	return action_of(view, input.press);
}
