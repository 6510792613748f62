#include "state.h"

const struct page *const pages[PAGE_COUNT] = {
	[PAGE_SOCKETS] = &sockets_page,	    [PAGE_PROBLEMS] = &problems_page,
	[PAGE_LISTENERS] = &listeners_page, [PAGE_PROCESSES] = &processes_page,
	[PAGE_PEERS] = &peers_page,	    [PAGE_EVENTS] = &events_page,
};

bool view_shows(const struct view *view, const struct tracked *entry)
{
	const struct query *query = view->filter;

	/* Opened and closed without ever being used, as by a program that probes for IPv6. */
	if (entry->short_lived && !entry->row.sock.sport)
		return false;
	return entry->selected && (!query || (selection_has(&query->selection, &entry->row.sock) &&
					      filter_matches(query->filter, &entry->row)));
}

void sheet_add_line(struct view *view, const struct line *line, uint64_t tie, uint64_t key)
{
	const struct sheet *sheet = sheet_of(view);

	for (size_t i = 0; i < sheet->sort.len; i++) {
		const struct sort_key *by = &sheet->sort.items[i];

		ranking_put_value(&view->ranking, column_type(&by->column),
				  column_value(view, &by->column, line), by->descending);
	}
	ranking_add(&view->ranking, sheet->reversed ? ~tie : tie, key);
}

static void gather_lines(struct view *view)
{
	const struct page *page = pages[view->page];
	const struct tracker *tracker = scene_of(view)->tracker;
	bool reads_messages =
		view->filter || sheet_of(view)->sort.len || view->page != PAGE_SOCKETS;

	ranking_clear(&view->ranking);
	view->groups.len = 0;
	map_clear(&view->group_positions);
	memset(view->states, 0, sizeof(view->states));
	view->shown = view->states[STATE_ESTABLISHED] = scene_of(view)->left_out;
	view->hidden = 0;
	for (size_t i = 0; i < tracker->list.len; i++) {
		const struct tracked *entry = tracker->list.items[i];
		bool open = entry->sighting != SIGHTING_CLOSED;

		tracker_prefetch(tracker, i, reads_messages);
		if (!view_shows(view, entry)) {
			view->hidden += entry->selected && open;
			continue;
		}
		view->shown += open;
		if (entry->row.sock.state < STATE_COUNT)
			view->states[entry->row.sock.state] += open;
		if (page->take)
			page->take(view, entry);
	}
	if (page->finish)
		page->finish(view);
}

static void place_selection(struct view *view, size_t position)
{
	struct sheet *sheet = sheet_of(view);
	size_t count = view->ranking.ranks.len;

	sheet->position = count ? MIN(position, count - 1) : 0;
	if (count)
		sheet->selected = ranking_key_at(&view->ranking, sheet->position);
}

/* Where the selection belongs while the user has not placed it. */
static size_t position_by_default(struct view *view)
{
	struct sheet *sheet = sheet_of(view);
	struct line first;

	if (sheet_line_at(view, 0, &first) && first.problem && !sheet->sort.len) {
		sheet->watching = true;
		return 0;
	}

	size_t watched = sheet->watching ? ranking_position(&view->ranking, sheet->selected) : 0;

	sheet->watching &= !sheet->sort.len && watched < (size_t)view->marks.lines;
	return sheet->watching ? watched : 0;
}

/* The selected line keeps its height on a scrolled screen, whatever comes and goes above it. */
static void follow_selection(struct view *view)
{
	struct sheet *sheet = sheet_of(view);
	size_t position = sheet->anchored ? ranking_position(&view->ranking, sheet->selected)
					  : position_by_default(view);
	size_t height = sheet->position - MIN(sheet->top, sheet->position);

	if (view->reach.goal && view->page == PAGE_SOCKETS && !scene_of(view)->left_out) {
		position = view->reach.goal;
		view->reach.goal = 0;
	}
	place_selection(view, position == SIZE_MAX ? sheet->position : position);
	if (sheet->top)
		sheet->top = sheet->position - MIN(height, sheet->position);
}

void sheet_gather(struct view *view)
{
	const struct scene *scene = scene_of(view);

	if (view->gathered_from == scene && view->gathered_version == scene->version &&
	    view->gathered_notes == view->status->journal->count)
		return;
	view->gathered_notes = view->status->journal->count;
	view->gathered_from = scene;
	view->gathered_version = scene->version;
	gather_lines(view);
	follow_selection(view);
}

bool sheet_line_at(struct view *view, size_t position, struct line *line)
{
	*line = (struct line){ 0 };
	return position < view->ranking.ranks.len &&
	       pages[view->page]->find(view, ranking_key_at(&view->ranking, position), line);
}

bool sheet_selected_line(struct view *view, struct line *line)
{
	sheet_gather(view);
	return sheet_line_at(view, sheet_of(view)->position, line);
}

void sheet_select(struct view *view, size_t position)
{
	sheet_gather(view);
	sheet_of(view)->anchored = true;
	place_selection(view, position);
}

void sheet_move(struct view *view, int64_t by)
{
	struct sheet *sheet = sheet_of(view);

	sheet_gather(view);
	if (llabs(by) == view->marks.lines && by != 1 && by != -1)
		sheet->top = (size_t)MAX((int64_t)sheet->top + by, 0);

	size_t goal = (size_t)MAX((int64_t)sheet->position + by, 0);

	if (view->page == PAGE_SOCKETS && scene_of(view)->left_out)
		view->reach.goal = reach_covers_line(view, goal) ? 0 : goal;
	sheet_select(view, goal);
}

/* One sorts to see the top. */
static void sort_anew(struct view *view)
{
	sheet_of(view)->anchored = false;
	view->reach.exceeded |= view->page == PAGE_SOCKETS;
	view_invalidate(view);
}

void sheet_sort_by(struct view *view, const struct column *column)
{
	struct sheet *sheet = sheet_of(view);

	sheet->sort.len = 0;
	sheet->reversed = false;
	if (column) {
		enum type type = column_type(column);
		bool is_amount = type == TYPE_NUMBER || *type_unit(type);

		*VEC_PUSH(&sheet->sort) = (struct sort_key){ *column, is_amount };
	}
	sort_anew(view);
}

void sheet_reverse(struct view *view)
{
	struct sheet *sheet = sheet_of(view);

	for (size_t i = 0; i < sheet->sort.len; i++)
		sheet->sort.items[i].descending = !sheet->sort.items[i].descending;
	sheet->reversed = !sheet->sort.len && !sheet->reversed;
	sort_anew(view);
}

int sheet_find_slot(const struct sheet *sheet, const struct column *column)
{
	for (size_t i = 0; i < sheet->slots.len; i++)
		if (column_equal(&sheet->slots.items[i].column, column))
			return (int)i;
	return -1;
}

int sheet_sorted_slot(const struct sheet *sheet)
{
	return sheet->sort.len ? sheet_find_slot(sheet, &sheet->sort.items[0].column) : -1;
}

void sheet_add_slot(struct sheet *sheet, struct column column)
{
	if (sheet_find_slot(sheet, &column) < 0)
		*VEC_PUSH(&sheet->slots) = (struct slot){ .column = column };
}

void sheet_add_column(struct sheet *sheet, struct column column)
{
	int found = sheet_find_slot(sheet, &column);

	column.keep = MIN(column.keep, 2);
	if (found >= 0) {
		sheet->slots.items[found].column = column;
		return;
	}
	sheet_add_slot(sheet, column);

	struct slot *last = &sheet->slots.items[sheet->slots.len - 1];

	/* The verdict is prose, and reads best at the end. */
	if (sheet->slots.len > 1 && last[-1].column.field == F_verdict) {
		*last = last[-1];
		last[-1] = (struct slot){ .column = column };
	}
}
