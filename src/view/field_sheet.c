/* Every field of one socket with its meaning, beside those of the other end. */
#include "base/escape.h"
#include "state.h"

enum {
	NAME_WIDTH = 20,
	VALUE_WIDTH = 17,
};

/* Valid until the scratch buffer is next used. */
static struct str text_of(struct view *view, enum field_id id, struct value value)
{
	view->scratch.len = 0;
	value_put_text(&view->scratch, fields[id]->type, value, view->setup.exact);
	return buf_str(&view->scratch);
}

static void draw_cell(struct view *view, struct pen *pen, enum field_id id, struct value value,
		      int width)
{
	pen_fit(pen, value.present ? INK_PLAIN : INK_DIM, text_of(view, id, value), width,
		FIT_ADDRESS);
	pen->x++;
}

static int width_of(struct view *view, enum field_id id, struct value value)
{
	return (int)text_width(text_of(view, id, value));
}

static void draw_field(struct view *view, struct pen *pen, enum field_id id, struct value own,
		       const struct row *peer)
{
	struct value other = peer ? field_get(id, peer) : VALUE_ABSENT;
	int columns = peer ? 2 : 1;
	int most = MAX((pen_room(pen) - NAME_WIDTH) / columns - 1, 4);
	int widest = MAX(width_of(view, id, own), width_of(view, id, other));
	int width = MIN(MAX(widest, VALUE_WIDTH - (pen_room(pen) < 100 ? 6 : 0)), most);

	pen_fit(pen, INK_ACCENT, str_of(fields[id]->name), NAME_WIDTH - 1, FIT_LEFT);
	pen->x++;
	draw_cell(view, pen, id, own, width);
	if (peer)
		draw_cell(view, pen, id, other, width);
	if (pen_room(pen) < 24) {
		pen_newline(pen);
		pen->x += 2;
	}
	pen_wrap(pen, INK_DIM, str_of(fields[id]->help), 4);
}

void field_sheet_draw(struct view *view, struct pen *pen, const struct tracked *entry)
{
	const struct row *peer = entry->row.peer;
	enum field_group group = GROUP_COUNT;

	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		if (id == F_count || (id == F_cmdline && !view->setup.secrets))
			continue;

		struct value value = field_get(id, &entry->row);

		if (!value.present && !(peer && field_get(id, peer).present))
			continue;
		if (fields[id]->group != group) {
			group = fields[id]->group;
			view->scratch.len = 0;
			buf_printf(&view->scratch, "%s%s", field_group_names[group],
				   peer ? ": this end, other end" : "");
			rule_draw(pen, STYLE_BOLD, buf_str(&view->scratch));
		}
		draw_field(view, pen, id, value, peer);
	}
}
