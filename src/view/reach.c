/* Which idle sockets a paused view can show before it must have them all. */
#include "state.h"

enum {
	LINES_AHEAD = 500,
	DEEPEST_LINE = 4000,
};

/* The table of sockets from its top, so that lines keep their positions. */
static void measure_reach(struct view *view)
{
	struct reach *reach = &view->reach;
	enum page_id page = view->page;

	view->page = PAGE_SOCKETS;
	if (page != PAGE_SOCKETS)
		view_invalidate(view);
	sheet_gather(view);
	reach->measured = true;
	reach->exceeded = sheet_of(view)->position > DEEPEST_LINE;
	reach->lines = MIN(sheet_of(view)->position + LINES_AHEAD, view->ranking.ranks.len);
	for (size_t i = 0; i < reach->lines && !reach->exceeded; i++)
		map_add(&reach->keys, ranking_key_at(&view->ranking, i), 0);
	if (view->detail.open)
		map_add(&reach->keys, view->detail.key, 0);
	view->page = page;
	view_invalidate(view);
}

bool reach_covers_line(const struct view *view, size_t position)
{
	return position + (size_t)view->marks.lines <
	       MIN(view->reach.lines, view->ranking.ranks.len);
}

bool reach_covers_screen(struct view *view)
{
	if (view->reach.exceeded || view->filter || view->drill.from != PAGE_SOCKETS)
		return false;
	if (view->detail.open)
		return entry_of(view, view->detail.key);
	if (view->page != PAGE_SOCKETS)
		return view->page == PAGE_EVENTS;
	sheet_gather(view);
	return reach_covers_line(view, sheet_of(view)->position);
}

const struct map *view_reach(struct view *view)
{
	struct reach *reach = &view->reach;

	if (!view->status->paused || view->status->feed == FEED_FILE) {
		map_free(&reach->keys);
		*reach = (struct reach){ 0 };
		return NULL;
	}
	if (!reach->measured)
		measure_reach(view);
	reach->exceeded = !reach_covers_screen(view);
	return reach->exceeded ? NULL : &reach->keys;
}
