/* What a column holds on a line. */
#include "field/endpoint.h"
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

static enum end end_of(const struct column *column)
{
	return column->field == F_src ? END_LOCAL : END_PEER;
}

/* Bytes that sort by address and then by port. */
struct value endpoint_value(struct view *view, const struct column *column, const struct line *line)
{
	const struct sock *sock = &line->entry->row.sock;
	struct buf *bytes = &view->sort_bytes;
	uint32_t port = htonl(end_of(column) == END_LOCAL ? sock->sport : sock->dport);

	bytes->len = 0;
	if (sock_is_inet(sock)) {
		struct str address = address_unmapped(sock_address(sock, end_of(column)));

		buf_putc(bytes, (char)address.len);
		buf_put_str(bytes, address);
	} else {
		buf_putc(bytes, 'x');
		if (end_of(column) == END_LOCAL)
			buf_put_str(bytes, sock_unix_name(sock));
	}
	buf_put(bytes, &port, sizeof(port));
	return value_of_str(buf_str(bytes));
}

unsigned endpoint_text(struct buf *out, struct view *view, const struct column *column,
		       const struct line *line, int width)
{
	/* Numbers are better than cut addresses, and one port must not be spelled in two ways. */
	if (view->names != NAME_SERVICES || view->names_asked_for || width == INT_MAX ||
	    (width && sheet_of(view)->has_room_for_services))
		endpoint_put(out, &line->entry->row, end_of(column), view->names | NAME_UNMAPPED);
	else
		put_endpoint(out, view, line->entry, end_of(column));
	return end_of(column) == END_PEER && !line->entry->row.sock.dport ? INK_DIM : INK_PLAIN;
}

void put_queue(struct buf *out, const struct view *view, const struct sock *sock,
	       struct value value)
{
	bool counts = sock->state == STATE_LISTEN || !value.u;

	value_put_text(out, TYPE_BYTES, value, view->setup.exact || counts);
	/* 97.2Ki: every column counts on a screen of 80. */
	if (out->len > 2 && !memcmp(out->data + out->len - 2, "iB", 2))
		out->len--;
}
