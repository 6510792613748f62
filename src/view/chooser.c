/* The lists behind C and s: the page's own columns, then on the sockets page every field. */
#include "state.h"

enum {
	NAME_WIDTH = 22
};

/* The title of the choice that is no column. */
static const char own_order[] = "(trouble first)";

typedef VEC(struct column) choices;

static void offer(choices *list, const struct view *view, struct column column)
{
	const char *typed = view->editor.text.data;
	const char *name = column.field ? fields[column.field]->name : "";

	if (view->dialog == DIALOG_SORT && column.unsortable)
		return;
	if (strcasestr(column.title, typed) || strcasestr(name, typed))
		*VEC_PUSH(list) = column;
}

static choices list_choices(struct view *view)
{
	const struct page *page = pages[view->page];
	choices list = { 0 };

	if (view->dialog == DIALOG_SORT)
		offer(&list, view,
		      (struct column){ own_order, "Lines stay put until their verdict changes" });
	for (size_t i = 0; i < page->column_count; i++)
		offer(&list, view, page->columns[i]);
	for (enum field_id id = 0; view->page == PAGE_SOCKETS && id < FIELD_COUNT; id++) {
		struct column column = column_of_field(id);

		if (column.title == fields[id]->name && fields[id]->group != GROUP_TRACE)
			offer(&list, view, column);
	}
	return list;
}

static void choose(struct view *view, const struct column *column)
{
	struct sheet *sheet = sheet_of(view);
	int at = sheet_find_slot(sheet, column);

	if (view->dialog == DIALOG_SORT) {
		if (column->title != own_order && at < 0)
			sheet_add_column(sheet, *column);
		sheet_sort_by(view, column->title == own_order ? NULL : column);
		view->dialog = DIALOG_NONE;
	} else if (at < 0) {
		sheet_add_column(sheet, *column);
	} else if (sheet->slots.len > 1) {
		memmove(&sheet->slots.items[at], &sheet->slots.items[at + 1],
			(--sheet->slots.len - (size_t)at) * sizeof(struct slot));
	}
}

void chooser_input(struct view *view, struct input input)
{
	choices list = list_choices(view);
	uint32_t press = input.press;
	int64_t motion = press >= PRESS_UP ? motion_of(press, view->marks.lines) : 0;
	int clicked = input.y - view->marks.dialog_y;
	bool chooses = press == PRESS_ENTER || press == ' ';

	if (press == PRESS_CLICK && clicked >= 0 && clicked < view->marks.lines) {
		view->choice = view->choice_top + (size_t)clicked;
		chooses = true;
	}
	if (chooses && view->choice < list.len)
		choose(view, &list.items[view->choice]);
	else if (press == PRESS_ESCAPE)
		view->dialog = DIALOG_NONE;
	else if (motion)
		view->choice = (size_t)MAX((int64_t)view->choice + motion, 0);
	else if (!chooses && editor_input(&view->editor, press))
		view->choice = 0;
	view->choice = MIN(view->choice, MAX(list.len, 1) - 1);
	free(list.items);
}

static bool is_chosen(struct view *view, const struct column *column)
{
	const struct sheet *sheet = sheet_of(view);

	if (view->dialog == DIALOG_COLUMNS)
		return sheet_find_slot(sheet, column) >= 0;
	return sheet->sort.len ? column_equal(column, &sheet->sort.items[0].column)
			       : column->title == own_order;
}

void chooser_draw(struct view *view, struct pen pen)
{
	choices list = list_choices(view);

	rule_draw(&pen, STYLE_BOLD, str_of(view->dialog == DIALOG_SORT ? "Sort by" : "Columns"));
	view->marks.dialog_y = pen.y;
	view->marks.lines = pen_height(&pen);
	view->choice_top = scroll_to(view->choice_top, view->choice, list.len, pen_height(&pen));
	if (!list.len)
		pen_puts(&pen, INK_DIM, "  No column or field has that in its name.");
	for (size_t i = view->choice_top; i < list.len && pen_height(&pen); i++) {
		const struct column *column = &list.items[i];
		bool chosen = is_chosen(view, column);

		pen.style = i == view->choice ? STYLE_SELECTED : 0;
		pen_puts(&pen, STYLE_BOLD, i == view->choice ? "> " : "  ");
		pen_puts(&pen, chosen ? INK_GOOD | STYLE_BOLD : INK_DIM, chosen ? "[x] " : "[ ] ");
		pen_fit(&pen, INK_PLAIN, str_of(column->title), NAME_WIDTH, FIT_LEFT);
		pen_puts(&pen, INK_PLAIN, " ");
		pen_fit(&pen, INK_DIM, str_of(column->help ? column->help : ""), pen_room(&pen),
			FIT_LEFT);
		pen_newline(&pen);
	}
	free(list.items);
}
