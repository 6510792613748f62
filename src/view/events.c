/* The events page, and the strip of the latest events under the other pages. */
#include "base/escape.h"
#include "state.h"

/* The number of notes up to the time shown. */
static uint64_t events_so_far(const struct view *view)
{
	const struct journal *journal = view->status->journal;
	uint64_t count = journal->count;
	const struct note *note;

	while ((note = journal_note(journal, count - 1)) && note->time > scene_of(view)->time)
		count--;
	return note ? count : 0;
}

/* A socket that has gone can no longer be tested, and its events may be the ones that matter. */
static bool passes_filter(const struct view *view, const struct note *note)
{
	const struct tracked *entry = view->filter ? entry_of(view, note->key) : NULL;
	const struct tracked *peer = entry ? tracked_of_row(entry->row.peer) : NULL;

	return !entry || view_shows(view, entry) || (peer && view_shows(view, peer));
}

/* Also those after the time shown, so that one can go to them. */
static void finish(struct view *view)
{
	const struct journal *journal = view->status->journal;
	const struct note *note;

	for (uint64_t number = journal->count; (note = journal_note(journal, --number));)
		if (passes_filter(view, note))
			sheet_add_line(view, &(struct line){ .note = note }, ~number, number);
}

static bool find(struct view *view, uint64_t key, struct line *line)
{
	line->note = journal_note(view->status->journal, key);
	return line->note;
}

static struct value time_value(struct view *view, const struct column *column,
			       const struct line *line)
{
	return value_of_u64((uint64_t)line->note->time);
}

static unsigned time_text(struct buf *out, struct view *view, const struct column *column,
			  const struct line *line, int width)
{
	clock_put_time_of_day(out, line->note->time, 0);
	return line->note->time > scene_of(view)->time ? INK_DIM : INK_PLAIN;
}

static struct value subject_value(struct view *view, const struct column *column,
				  const struct line *line)
{
	return value_of_text(line->note->subject);
}

static struct value what_value(struct view *view, const struct column *column,
			       const struct line *line)
{
	return value_of_text(line->note->text);
}

static unsigned note_style(const struct note *note)
{
	return note->closed ? INK_DIM : severity_style(note->severity) & STYLE_INK;
}

static unsigned what_text(struct buf *out, struct view *view, const struct column *column,
			  const struct line *line, int width)
{
	buf_puts(out, line->note->text);
	return note_style(line->note);
}

/* clang-format off */
static const struct column columns[] = {
	{ "TIME", .value = time_value, .text = time_text, .type = TYPE_TIME },
	{ "WHO", .value = subject_value, .type = TYPE_WORD, .fit = FIT_ADDRESS, .least = 10,
	  .most = 60, .keep = 2, .grow = 4 },
	{ "EVENT", .value = what_value, .text = what_text, .type = TYPE_WORD, .least = 14,
	  .keep = 1, .grow = 3 },
};
/* clang-format on */

const struct page events_page = {
	.name = "Events",
	.empty = "No events yet. Trouble is listed here when it begins and when it ends.",
	.columns = columns,
	.column_count = ARRAY_LEN(columns),
	.finish = finish,
	.find = find,
};

/* The latest note before *number that passes the filter, or NULL. */
static const struct note *note_before(const struct view *view, uint64_t *number)
{
	const struct note *note;

	while ((note = journal_note(view->status->journal, --*number)) &&
	       !passes_filter(view, note))
		continue;
	return note;
}

int events_strip_height(const struct view *view, int room)
{
	int most = room >= 30 ? 4 : room >= 18 ? 2 : 0;
	uint64_t number = events_so_far(view);
	int count = 0;

	while (count < most && note_before(view, &number))
		count++;
	return count ? 1 + count : 0;
}

void events_strip_draw(struct view *view, struct pen pen)
{
	uint64_t number = events_so_far(view);
	const struct note *note;

	rule_draw(&pen, INK_DIM, str_of("events"));
	while (pen_height(&pen) && (note = note_before(view, &number))) {
		view->scratch.len = 0;
		clock_put_time_of_day(&view->scratch, note->time, 0);
		pen_write(&pen, INK_DIM, buf_str(&view->scratch));
		pen.x++;
		pen_fit(&pen, INK_PLAIN, str_of(note->subject),
			MIN((int)text_width(str_of(note->subject)), pen_room(&pen)), FIT_ADDRESS);
		pen.x++;
		pen_fit(&pen, note_style(note), str_of(note->text), pen_room(&pen), FIT_LEFT);
		pen_newline(&pen);
	}
}
