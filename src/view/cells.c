/* What a column holds on a line. */
#include "state.h"

struct value column_value(struct view *view, const struct column *column, const struct line *line)
{
	if (column->value)
		return column->value(view, column, line);
	return line->entry ? field_get(column->field, &line->entry->row) : VALUE_ABSENT;
}

enum type column_type(const struct column *column)
{
	return column->value ? column->type : fields[column->field]->type;
}

unsigned column_put(struct buf *out, struct view *view, const struct column *column,
		    const struct line *line, int width)
{
	if (column->text)
		return column->text(out, view, column, line, width);

	struct value value = column_value(view, column, line);
	enum type type = column_type(column);
	bool nothing = !value.present || (!type_is_text(type) && !value.u);
	/* The usual rates and times stay scaled: their last digits would only flicker. */
	bool exact = view->setup.exact && (column->exact || type == TYPE_BYTES);

	if (nothing && value.present)
		buf_putc(out, '0');
	else
		value_put_text(out, type, value, exact);
	return nothing ? INK_DIM : INK_PLAIN;
}

bool column_equal(const struct column *a, const struct column *b)
{
	return !strcmp(a->title, b->title) && a->field == b->field;
}

bool line_of_entry(const struct view *view, const struct tracked *entry, struct line *line)
{
	if (entry) {
		line->entry = entry;
		line->problem = scene_problem_of(scene_of(view), entry->key, &line->at_fault);
	}
	return entry;
}

struct value value_of_amount(enum type type, double amount)
{
	return type_is_real(type) ? value_of_real(amount)
				  : value_of_u64((uint64_t)MIN(amount, (double)INT64_MAX));
}
