/* The sockets page. */
#include "state.h"

static struct value process_value(struct view *view, const struct column *column,
				  const struct line *line)
{
	/* The tracker's copy saves a look-up for each socket. */
	if (line->entry->past.owner.pid)
		return value_of_text(line->entry->past.owner.name);

	struct holders holders = holders_of(line->entry);

	return value_of_text(holders.count ? holders.items[0].name : NULL);
}

static unsigned process_text(struct buf *out, struct view *view, const struct column *column,
			     const struct line *line, int width)
{
	put_process(out, line->entry, false);
	return !holders_of(line->entry).count ? INK_DIM : line->at_fault ? STYLE_BOLD : INK_PLAIN;
}

static bool listens(const struct line *line)
{
	return line->entry->row.sock.state == STATE_LISTEN;
}

static struct value queue_value(struct view *view, const struct column *column,
				const struct line *line)
{
	/* The backlog is a limit, not a queue. */
	if (line->entry->sighting == SIGHTING_CLOSED ||
	    (listens(line) && column->field == F_send_q))
		return VALUE_ABSENT;
	return field_get(column->field, &line->entry->row);
}

static const struct slot *slot_of_field(struct view *view, enum field_id field)
{
	const struct sheet *sheet = sheet_of(view);

	for (size_t i = 0; i < sheet->slots.len; i++)
		if (sheet->slots.items[i].column.field == field)
			return &sheet->slots.items[i];
	return NULL;
}

/*
 * A listener reads "3 of 128". The limit takes the place of the gauge, and may run over into a
 * Send-Q that comes next. Returns the room that this gives, or 0 if the limit must go in Send-Q.
 */
static int room_for_backlog(struct view *view, uint64_t backlog)
{
	const struct slot *slot = slot_of_field(view, F_recv_q);
	int room = slot ? slot->ornament_width : 0;
	char digits[FMT_MAX];

	if (room && slot + 1 == slot_of_field(view, F_send_q))
		room += slot[1].width;
	return room >= 3 + (fmt_u64(digits, backlog) - digits) ? room : 0;
}

static struct gauge gauge_of_queue(const struct column *column, const struct line *line)
{
	return column->field == F_recv_q ? gauge_of_recv(line->entry) : gauge_of_send(line->entry);
}

/* Where no gauge is drawn, the number itself shows that its queue is full. */
static unsigned queue_style(struct view *view, const struct column *column, const struct line *line)
{
	const struct slot *slot = slot_of_field(view, column->field);
	struct gauge gauge = gauge_of_queue(column, line);

	if (gauge.full && (listens(line) || !slot->ornament_width))
		return gauge_full_style(gauge_ink(line, gauge, column->field == F_recv_q));
	return STYLE_BOLD;
}

static unsigned queue_text(struct buf *out, struct view *view, const struct column *column,
			   const struct line *line, int width)
{
	struct value value = queue_value(view, column, line);
	struct value backlog = field_get(F_backlog, &line->entry->row);

	if (column->field == F_send_q && backlog.present) {
		if (width == INT_MAX || !room_for_backlog(view, backlog.u))
			buf_put_labelled(out, "of ", backlog.u);
		return INK_DIM;
	}
	if (!value.present)
		return INK_DIM;
	put_queue(out, view, &line->entry->row.sock, value);
	return value.u ? queue_style(view, column, line) : INK_DIM;
}

static void queue_ornament(struct pen *pen, struct view *view, const struct column *column,
			   const struct line *line)
{
	bool receives = column->field == F_recv_q;
	struct gauge gauge = gauge_of_queue(column, line);
	struct value backlog = field_get(F_backlog, &line->entry->row);

	if (!listens(line)) {
		gauge_draw(pen, gauge_ink(line, gauge, receives), gauge, pen_room(pen));
	} else if (receives && backlog.present) {
		pen->right = pen->x + room_for_backlog(view, backlog.u);
		pen_printf(pen, INK_DIM, "of %u", (unsigned)backlog.u);
	}
}

static unsigned state_text(struct buf *out, struct view *view, const struct column *column,
			   const struct line *line, int width)
{
	if (line->entry->sighting == SIGHTING_CLOSED)
		buf_puts(out, "closed");
	else
		value_put_text(out, TYPE_WORD, field_get(F_state, &line->entry->row), false);
	return line->entry->row.sock.state == STATE_TIME_WAIT ? INK_DIM : INK_PLAIN;
}

static struct value traffic_value(struct view *view, const struct column *column,
				  const struct line *line)
{
	struct value received = field_get(F_rx_rate, &line->entry->row);

	received.u += field_get(F_tx_rate, &line->entry->row).u;
	return received;
}

static unsigned no_text(struct buf *out, struct view *view, const struct column *column,
			const struct line *line, int width)
{
	return INK_PLAIN;
}

static void draw_sparkline(struct pen *pen, struct view *view, const struct column *column,
			   const struct line *line)
{
	if (listens(line) || line->entry->row.sock.state == STATE_TIME_WAIT)
		return;

	const struct trend *trends = series_show(&scene_of(view)->series, line->entry)->trends;
	struct trend sum = trends[MEASURE_RX];
	bool sends =
		trend_peak(&trends[MEASURE_TX], pen_room(pen)) > trend_peak(&sum, pen_room(pen));

	for (size_t i = 0; i < TREND_POINTS; i++)
		sum.points[i] += trends[MEASURE_TX].points[i];
	plot_draw(*pen, 1, sends ? INK_SEND : INK_RECV, &sum);
}

static struct value severity_value(struct view *view, const struct column *column,
				   const struct line *line)
{
	return value_of_u64(verdict_severity(line->entry->row.verdict) << 8 |
			    (VERDICT_COUNT - line->entry->row.verdict));
}

static bool shows(struct view *view, enum field_id field)
{
	const struct slot *slot = slot_of_field(view, field);

	return slot && slot->width;
}

/* "↑99.7Mbps" says more of an established connection than its state does. */
static bool put_main_rate(struct buf *out, const struct tracked *entry)
{
	struct value in = field_get(F_rx_rate, &entry->row);
	struct value sent = field_get(F_tx_rate, &entry->row);

	if (entry->row.sock.state != STATE_ESTABLISHED || (!in.u && !sent.u))
		return false;
	buf_puts(out, in.u > sent.u ? "↓" : "↑");
	value_put_text(out, TYPE_BYTE_RATE, in.u > sent.u ? in : sent, false);
	return true;
}

static unsigned verdict_text(struct buf *out, struct view *view, const struct column *column,
			     const struct line *line, int width)
{
	const struct tracked *entry = line->entry;

	if (entry->sighting == SIGHTING_CLOSED && !line->problem) {
		put_final_totals(out, entry, width);
		return INK_DIM;
	}
	if (line->problem)
		return put_problem(out, line, width);
	if (window_is_zero(entry)) {
		buf_puts(out, "zero window");
		return INK_SLOW;
	}
	if (!shows(view, F_rx_rate) && !shows(view, F_tx_rate) && put_main_rate(out, entry))
		return INK_PLAIN;
	if (!shows(view, F_state))
		state_text(out, view, column, line, width);
	else if (entry->row.verdict == VERDICT_OK)
		buf_puts(out, "ok");
	return INK_DIM;
}

/* clang-format off */
static const struct column columns[] = {
	{ "PROCESS", "Name of the process that holds the socket", F_process, process_value,
	  process_text, .type = TYPE_TEXT, .least = 7, .most = 24, .keep = 4, .grow = 7,
	  .squeezable = true },
	{ "PID", "Its process id", F_pid, .fit = FIT_RIGHT, .keep = 15 },
	{ "NETID", "Kind of socket", F_proto, .keep = 13 },
	{ "STATE", "State of the socket", F_state, NULL, state_text, .keep = 10 },
	{ "LOCAL", "Local address and port", F_src, ENDPOINT_COLUMN },
	{ "PEER", "Peer's address and port", F_dst, ENDPOINT_COLUMN },
	{ "RECV-Q", "Unread bytes, with a gauge of the receive buffer", F_recv_q, queue_value,
	  queue_text, queue_ornament, TYPE_BYTES, .fit = FIT_RIGHT, .ornament_room = 9,
	  .grow = 5, .expand = 12 },
	{ "SEND-Q", "Unacknowledged bytes, with a gauge of the send buffer", F_send_q, queue_value,
	  queue_text, queue_ornament, TYPE_BYTES, .fit = FIT_RIGHT, .ornament_room = 9,
	  .grow = 5, .expand = 12 },
	{ "IN", "Rate of data received", F_rx_rate, RATE_COLUMN, .keep = 8 },
	{ "OUT", "Rate of data sent and acknowledged", F_tx_rate, RATE_COLUMN, .keep = 8 },
	{ "TRAFFIC", "Both rates over the latest samples", F_count, traffic_value, no_text,
	  draw_sparkline, TYPE_BYTE_RATE, .ornament_room = 16, .keep = 9, .expand = 16,
	  .textless = true },
	{ "RTT", "Smoothed round-trip time", F_rtt, .fit = FIT_RIGHT, .usual = 6, .keep = 11 },
	{ "RETR", "Retransmissions", F_retrans_rate, .fit = FIT_RIGHT, .usual = 5, .keep = 11 },
	{ "VERDICT", "What is wrong, if anything", F_verdict, severity_value, verdict_text,
	  VERDICT_COLUMN },
};
/* clang-format on */

struct column column_of_field(enum field_id field)
{
	enum type type = fields[field]->type;
	bool is_text = type_is_text(type);

	for (size_t i = 0; i < ARRAY_LEN(columns); i++)
		if (columns[i].field == field && !columns[i].textless &&
		    columns[i].text != endpoint_text)
			return columns[i];
	return (struct column){
		.title = fields[field]->name,
		.help = fields[field]->help,
		.field = field,
		.fit = is_text ? FIT_LEFT : FIT_RIGHT,
		.least = is_text ? 12 : 0,
		.most = 80,
		.keep = 2,
		.grow = 6,
		.exact = true,
	};
}

/* Whether it is more of the same: a finding's socket beyond the connection that stands for it. */
static bool follows_a_lead(const struct view *view, const struct tracked *entry)
{
	const struct problem *problem = scene_problem_of(scene_of(view), entry->key, NULL);
	const struct tracked *peer = tracked_of_row(entry->row.peer);

	return problem && entry->key != problem->lead && !(peer && peer->key == problem->lead);
}

/* From 0 to 5. A finding of a thousand sockets must not push the others off the screen. */
static uint64_t tier_of(const struct view *view, const struct tracked *entry, bool remnant)
{
	enum severity severity = verdict_severity(entry->row.verdict);

	if (severity < SEVERITY_SLOW)
		return severity == SEVERITY_INFO && !remnant ? 4 : 5;
	if (entry->sighting == SIGHTING_CLOSED &&
	    !scene_problem_of(scene_of(view), entry->key, NULL))
		return 4;
	return (severity == SEVERITY_SLOW) + 2U * follows_a_lead(view, entry);
}

/* Trouble first. Then the old before the new, so that lines stay put; and ends side by side. */
static uint64_t natural_place(const struct view *view, const struct tracked *entry)
{
	const uint32_t newest = BIT(26) - 1;
	const struct sock *sock = &entry->row.sock;
	const struct tracker *elder = scene_of(view)->elder;
	const struct tracked *known = elder ? tracker_find(elder, entry->key) : entry;
	bool remnant =
		entry->short_lived || (sock->state == STATE_TIME_WAIT && !entry->past.owner.pid);
	uint32_t low = sock->dport ? MIN(sock->sport, sock->dport) : sock->sport;
	uint32_t high = sock->dport ? MAX(sock->sport, sock->dport) : 0;
	uint64_t place = tier_of(view, entry, remnant);

	place = place << 1 | remnant;
	place = place << 26 | (known ? MIN(known->joint_sample, newest) : newest);
	place = place << 1 | !sock_is_inet(sock);
	place = place << 32 | (sock_is_inet(sock) ? low << 16 | (high & 0xffff) : low);
	return place << 1 | (sock->sport != low);
}

static void take(struct view *view, const struct tracked *entry)
{
	if (view->drill.from == PAGE_SOCKETS ||
	    group_has(view, view->drill.from, view->drill.key, entry))
		sheet_add_line(view, &(struct line){ .entry = entry }, natural_place(view, entry),
			       entry->key);
}

static bool find(struct view *view, uint64_t key, struct line *line)
{
	return line_of_entry(view, entry_of(view, key), line);
}

const struct page sockets_page = {
	.name = "Sockets",
	.empty = "No socket matches yet. They appear here as they open.",
	.columns = columns,
	.column_count = ARRAY_LEN(columns),
	.take = take,
	.find = find,
};
