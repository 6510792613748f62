/* The problems page: one line for each finding, and a strip of the unanswered requests. */
#include "state.h"

enum {
	WAITS_SHOWN = 8
};

const struct tracked *problem_first_shown(const struct view *view, const struct problem *problem)
{
	for (size_t i = 0; i < problem->member_count; i++) {
		const struct tracked *entry = entry_of(view, problem->members[i]);

		if (entry && view_shows(view, entry))
			return entry;
	}
	return NULL;
}

static void finish(struct view *view)
{
	const struct scene *scene = scene_of(view);

	for (size_t i = 0; i < scene->problems.len; i++) {
		const struct problem *problem = &scene->problems.items[i];
		struct line line = { problem_first_shown(view, problem), .problem = problem };

		if (line.entry || !view->filter)
			sheet_add_line(view, &line, i, problem->finding.id);
	}
}

static bool find(struct view *view, uint64_t key, struct line *line)
{
	const struct scene *scene = scene_of(view);

	for (size_t i = 0; i < scene->problems.len && !line->problem; i++)
		if (scene->problems.items[i].finding.id == key)
			line->problem = &scene->problems.items[i];
	if (line->problem)
		line->entry = problem_first_shown(view, line->problem);
	line->at_fault = true;
	return line->problem;
}

static struct value subject_value(struct view *view, const struct column *column,
				  const struct line *line)
{
	return value_of_text(line->problem->finding.subject);
}

static struct value verdict_value(struct view *view, const struct column *column,
				  const struct line *line)
{
	return value_of_text(verdict_names[line->problem->finding.verdict]);
}

static struct value count_value(struct view *view, const struct column *column,
				const struct line *line)
{
	return value_of_u64(line->problem->finding.count);
}

static struct value age_value(struct view *view, const struct column *column,
			      const struct line *line)
{
	return value_of_u64((uint64_t)MAX(scene_of(view)->time - line->problem->finding.since, 0));
}

static unsigned age_text(struct buf *out, struct view *view, const struct column *column,
			 const struct line *line, int width)
{
	put_problem_age(out, view, line->problem);
	return INK_PLAIN;
}

static unsigned why_text(struct buf *out, struct view *view, const struct column *column,
			 const struct line *line, int width)
{
	if (width < 28 || line->problem->recovering)
		return put_problem(out, line, width);
	buf_puts(out, line->problem->finding.phrase);
	return problem_style(line->problem);
}

static unsigned evidence_text(struct buf *out, struct view *view, const struct column *column,
			      const struct line *line, int width)
{
	buf_puts(out, line->problem->evidence);
	return INK_DIM;
}

/* clang-format off */
static const struct column columns[] = {
	{ "WHO", .value = subject_value, .type = TYPE_WORD, .fit = FIT_ADDRESS, .least = 14,
	  .most = 60, .grow = 3 },
	{ "COUNT", .value = count_value, .type = TYPE_NUMBER, .fit = FIT_RIGHT, .keep = 5 },
	{ "FOR", .value = age_value, .text = age_text, .type = TYPE_USEC, .fit = FIT_RIGHT,
	  .usual = 4, .keep = 2 },
	{ "WHY", .value = verdict_value, .text = why_text, .type = TYPE_WORD, .least = 12,
	  .most = 60, .keep = 1, .grow = 4 },
	{ "VERDICT", .value = verdict_value, .type = TYPE_WORD, .keep = 6 },
	{ "EVIDENCE", .text = evidence_text, .least = 24, .keep = 7, .grow = LAST_PRIORITY,
	  .unsortable = true },
};
/* clang-format on */

const struct page problems_page = {
	.name = "Problems",
	.empty = "Nothing is stuck or slow.",
	.columns = columns,
	.column_count = ARRAY_LEN(columns),
	.finish = finish,
	.find = find,
};

static bool shows_either_end(const struct view *view, const struct tracked *entry)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);

	return view_shows(view, entry) || (peer && view_shows(view, peer));
}

/* This looks at every socket, so it is done once a sample, and only while the page is shown. */
bool view_study(struct view *view, const struct breather *breather)
{
	const struct scene *scene = scene_of(view);

	if (view->page != PAGE_PROBLEMS || !scene->settled || scene->left_out ||
	    scene->time == view->waits.time)
		return false;
	view->waits.time = scene->time;

	wait_list waits = diagnosis_waits(scene->diagnosis, breather);

	view->waits.lines.len = 0;
	view->waits.count = 0;
	for (size_t i = 0; i < waits.len; i++) {
		if (!shows_either_end(view, waits.items[i].example) ||
		    view->waits.count++ >= WAITS_SHOWN)
			continue;
		wait_put_text(&view->waits.lines, &waits.items[i]);
		buf_putc(&view->waits.lines, '\n');
	}
	free(waits.items);
	return true;
}

int waits_strip_height(struct view *view, int room)
{
	/* An excerpt lacks the idle sockets, which are the very ones that wait. */
	if (scene_of(view)->left_out)
		return 0;

	int most = scene_of(view)->problems.len ? room / 8 : (room - 4) / 2;
	int count = MIN(MIN(view->waits.count, WAITS_SHOWN), most);

	return count > 0 ? 1 + count : 0;
}

void waits_strip_draw(struct view *view, struct pen pen)
{
	const char *line = buf_cstr(&view->waits.lines);
	int shown = pen_height(&pen) - 1;

	view->scratch.len = 0;
	buf_puts(&view->scratch, "not answered");
	if (shown < view->waits.count)
		buf_printf(&view->scratch, ", %d of %d", shown, view->waits.count);
	buf_puts(&view->scratch, ": a slow server, or long polls or one-way streams");
	rule_draw(&pen, INK_DIM, buf_str(&view->scratch));
	for (; pen_height(&pen) > 0; line = strchr(line, '\n') + 1) {
		pen_fit(&pen, INK_PLAIN, (struct str){ line, strcspn(line, "\n") }, pen_room(&pen),
			FIT_LEFT);
		pen_newline(&pen);
	}
}
