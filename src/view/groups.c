/* The listeners, processes and peers pages: sockets summed by what they have in common. */
#include "base/escape.h"
#include "field/endpoint.h"
#include "state.h"

static const struct tracked *listener_of(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	const struct tracked *listener = entry->listener;
	bool waits = sock->state == STATE_CLOSE && !sock->dport && sock->table != TABLE_TCP &&
		     (sock_is_inet(sock) ? sock->sport : sock_has_part(sock, PART_UNIX_NAME));

	if (sock->state == STATE_LISTEN || waits)
		return entry;
	/* A client is joined to the listener too, but is not among its connections. */
	if (listener && (sock_is_inet(sock) ? listener->row.sock.sport == sock->sport
					    : sock_has_part(sock, PART_UNIX_NAME)))
		return listener;
	return NULL;
}

/* 0 if it has no peer on a network. */
static uint64_t peer_key(const struct sock *sock)
{
	if (!sock_is_inet(sock) || !sock->dport)
		return 0;

	struct str address = address_unmapped(sock_address(sock, END_PEER));

	return hash_bytes(0, address.ptr, address.len) | 1;
}

static const struct holder *holder_with_pid(const struct tracked *entry, uint64_t pid)
{
	struct holders holders = holders_of(entry);

	for (size_t i = 0; i < holders.count; i++)
		if (holders.items[i].pid == pid)
			return &holders.items[i];
	return NULL;
}

bool group_has(const struct view *view, enum page_id page, uint64_t key,
	       const struct tracked *entry)
{
	if (page == PAGE_PEERS)
		return peer_key(&entry->row.sock) == key;
	if (page == PAGE_PROCESSES)
		return key ? holder_with_pid(entry, key) != NULL : !holders_of(entry).count;
	if (page == PAGE_LISTENERS)
		return listener_of(entry) && listener_of(entry)->key == key;

	const struct problem *problem = scene_problem_of(scene_of(view), entry->key, NULL);

	return problem && problem->finding.id == key;
}

static double number_of(enum field_id field, const struct tracked *entry)
{
	struct value value = field_get(field, &entry->row);

	return value.present ? value_number(fields[field]->type, value) : 0;
}

static void add_traffic(double *totals, const struct tracked *entry)
{
	struct value rtt = field_get(F_rtt, &entry->row);

	totals[TOTAL_RECV_Q] += entry->row.sock.recv_q;
	totals[TOTAL_SEND_Q] += entry->row.sock.send_q;
	if (rtt.present)
		totals[TOTAL_RTT] = MAX(totals[TOTAL_RTT], (double)rtt.u);
	if (!entry_has_moved(entry))
		return;
	totals[TOTAL_RX] += number_of(F_rx_rate, entry);
	totals[TOTAL_TX] += number_of(F_tx_rate, entry);
	totals[TOTAL_RETRANS] += number_of(F_retrans_rate, entry);
}

/* Whether a socket's trouble lies with its group, which on the peers page is the other end. */
static bool is_to_blame(const struct view *view, uint64_t key)
{
	bool at_fault;

	scene_problem_of(scene_of(view), key, &at_fault);
	return at_fault != (view->page == PAGE_PEERS);
}

static void join(struct view *view, uint64_t key, const struct tracked *first,
		 const struct tracked *entry)
{
	uint32_t position = map_add(&view->group_positions, key, (uint32_t)view->groups.len);
	enum severity severity = verdict_severity(entry->row.verdict);
	enum state state = entry->row.sock.state;

	if (position == MAP_NONE) {
		position = (uint32_t)view->groups.len;
		*VEC_PUSH(&view->groups) = (struct group){ .key = key, .first = first->key };
	}

	struct group *group = &view->groups.items[position];

	group->troubled =
		severity > group->severity ? 1 : group->troubled + (severity == group->severity);
	/* Of equals, one that is the group's own fault says more. */
	if (severity > group->severity ||
	    (severity && severity == group->severity && !is_to_blame(view, group->worst) &&
	     is_to_blame(view, entry->key))) {
		group->severity = (uint8_t)severity;
		group->worst = entry->key;
	}
	group->held |= entry->row.sock.inode != 0;
	group->totals[TOTAL_SOCKETS]++;
	group->totals[TOTAL_ESTABLISHED] += state == STATE_ESTABLISHED;
	group->totals[TOTAL_LISTENING] += state == STATE_LISTEN;
	group->totals[TOTAL_TIME_WAIT] += state == STATE_TIME_WAIT;
	group->totals[TOTAL_CLOSE_WAIT] += state == STATE_CLOSE_WAIT;
	if (state != STATE_LISTEN)
		add_traffic(group->totals, entry);
}

static void take_listener(struct view *view, const struct tracked *entry)
{
	const struct tracked *listener = listener_of(entry);

	if (listener && entry->sighting != SIGHTING_CLOSED)
		join(view, listener->key, listener, entry);
}

static void take_process(struct view *view, const struct tracked *entry)
{
	struct holders holders = holders_of(entry);

	if (entry->sighting == SIGHTING_CLOSED)
		return;
	if (!holders.count)
		join(view, 0, entry, entry);
	for (size_t i = 0; i < holders.count; i++)
		if (!i || holders.items[i].pid != holders.items[i - 1].pid)
			join(view, holders.items[i].pid, entry, entry);
}

static void take_peer(struct view *view, const struct tracked *entry)
{
	uint64_t key = peer_key(&entry->row.sock);

	if (key && entry->sighting != SIGHTING_CLOSED)
		join(view, key, entry, entry);
}

/* Trouble first, and its cause before its victims. */
static uint64_t tier_of(const struct view *view, const struct group *group)
{
	const struct problem *problem = scene_problem_of(scene_of(view), group->worst, NULL);
	uint64_t tier = SEVERITY_STUCK - group->severity;

	tier = tier << 1 | (problem && !problem->finding.certain);
	return tier << 1 | (problem && !is_to_blame(view, group->worst));
}

/* Within a tier, by the order of magnitude of their size, so that lines seldom move. */
static uint64_t natural_place(const struct view *view, const struct line *line)
{
	const struct sock *sock = &line->entry->row.sock;
	uint64_t place = tier_of(view, line->group);
	uint64_t smallness = (uint64_t)__builtin_clz((uint32_t)line->group->totals[TOTAL_SOCKETS]);

	if (view->page == PAGE_LISTENERS)
		return (place << 1 | !sock_is_inet(sock)) << 32 | sock->sport;
	return place << 8 | (line->group->key ? smallness : 32);
}

static void finish(struct view *view)
{
	for (size_t i = 0; i < view->groups.len; i++) {
		const struct group *group = &view->groups.items[i];
		struct line line = { .entry = entry_of(view, group->first), .group = group };

		if (line.entry)
			sheet_add_line(view, &line, natural_place(view, &line), group->key);
	}
}

static bool find(struct view *view, uint64_t key, struct line *line)
{
	line->group = &view->groups.items[map_get(&view->group_positions, key)];
	line->entry = entry_of(view, line->group->first);
	if (line->group->severity)
		line->problem = scene_problem_of(scene_of(view), line->group->worst, NULL);
	line->at_fault = is_to_blame(view, line->group->worst);
	return line->entry;
}

static struct value total_value(struct view *view, const struct column *column,
				const struct line *line)
{
	double total = line->group->totals[column->total];

	if (column->total == TOTAL_RTT && total <= 0)
		return VALUE_ABSENT;
	return value_of_amount(column->type, total);
}

static struct value severity_value(struct view *view, const struct column *column,
				   const struct line *line)
{
	return value_of_u64(line->group->severity);
}

static unsigned verdict_text(struct buf *out, struct view *view, const struct column *column,
			     const struct line *line, int width)
{
	const struct group *group = line->group;
	double connections = group->totals[TOTAL_SOCKETS] - group->totals[TOTAL_LISTENING];

	if (!line->problem) {
		buf_puts(out, "ok");
		return INK_DIM;
	}
	if (view->page != PAGE_LISTENERS || group->worst == group->key ||
	    group->troubled >= connections)
		return put_problem(out, line, width);

	/* One stalled client must not read as if the whole service were down. */
	AUTO_BUF wording = { 0 };
	int room = width;

	buf_printf(out, "%u of %.0f", group->troubled, connections);
	if (width != INT_MAX)
		room -= (int)out->len + 2;
	put_problem(&wording, line, room);
	if ((int)text_width(buf_str(&wording)) <= room)
		buf_printf(out, ": %s", buf_cstr(&wording));
	else
		buf_printf(out, " %s", severity_names[group->severity]);
	return problem_style(line->problem);
}

static struct value name_value(struct view *view, const struct column *column,
			       const struct line *line)
{
	const struct holder *holder = holder_with_pid(line->entry, line->group->key);

	if (!line->group->key)
		return value_of_text(line->group->held ? "(unknown)" : "(no process)");
	return value_of_text(holder ? holder->name : NULL);
}

static struct value pid_value(struct view *view, const struct column *column,
			      const struct line *line)
{
	return line->group->key ? value_of_u64(line->group->key) : VALUE_ABSENT;
}

static unsigned host_text(struct buf *out, struct view *view, const struct column *column,
			  const struct line *line, int width)
{
	endpoint_put_address(out, &line->entry->row, END_PEER, view->names | NAME_UNMAPPED);
	out->len--; /* the colon */
	return INK_PLAIN;
}

static unsigned waiting_text(struct buf *out, struct view *view, const struct column *column,
			     const struct line *line, int width)
{
	const struct row *row = &line->entry->row;
	struct value backlog = field_get(F_backlog, row);

	put_queue(out, view, &row->sock, field_get(F_recv_q, row));
	if (backlog.present)
		buf_put_labelled(out, " of ", backlog.u);
	return row->sock.recv_q ? STYLE_BOLD : INK_PLAIN;
}

static void waiting_ornament(struct pen *pen, struct view *view, const struct column *column,
			     const struct line *line)
{
	struct gauge gauge = gauge_of_recv(line->entry);

	gauge_draw(pen, gauge_ink(line, gauge, true), gauge, pen_room(pen));
}

/* clang-format off */
#define TOTAL(title, which, of_type, priority) \
	{ title, .value = total_value, .type = (of_type), .total = (which), .fit = FIT_RIGHT, \
	  .usual = (of_type) == TYPE_BYTE_RATE ? RATE_WIDTH : 0, .keep = (priority) }
#define TRAFFIC_AND_VERDICT \
	TOTAL("IN", TOTAL_RX, TYPE_BYTE_RATE, 6), \
	TOTAL("OUT", TOTAL_TX, TYPE_BYTE_RATE, 6), \
	TOTAL("MAX RTT", TOTAL_RTT, TYPE_USEC, 10), \
	TOTAL("RETR", TOTAL_RETRANS, TYPE_EVENT_RATE, 10), \
	{ "VERDICT", .value = severity_value, .text = verdict_text, VERDICT_COLUMN }
#define STATES_AND_QUEUES \
	TOTAL("ESTAB", TOTAL_ESTABLISHED, TYPE_NUMBER, 7), \
	TOTAL("TIME-WAIT", TOTAL_TIME_WAIT, TYPE_NUMBER, 11), \
	TOTAL("CLOSE-WAIT", TOTAL_CLOSE_WAIT, TYPE_NUMBER, 9), \
	TOTAL("RECV-Q", TOTAL_RECV_Q, TYPE_BYTES, 4), \
	TOTAL("SEND-Q", TOTAL_SEND_Q, TYPE_BYTES, 4)

static const struct column listener_columns[] = {
	{ "PROCESS", .field = F_process, .least = 7, .most = 24, .keep = 1, .grow = 5 },
	{ "PID", .field = F_pid, .fit = FIT_RIGHT, .keep = 13 },
	{ "NETID", .field = F_proto, .keep = 7 },
	{ "LOCAL", NULL, F_src, ENDPOINT_COLUMN },
	{ "WAITING", NULL, F_recv_q, NULL, waiting_text, waiting_ornament, .fit = FIT_RIGHT,
	  .ornament_room = 9, .grow = 5, .expand = 12 },
	TOTAL("ESTAB", TOTAL_ESTABLISHED, TYPE_NUMBER, 4),
	TOTAL("TIME-WAIT", TOTAL_TIME_WAIT, TYPE_NUMBER, 11),
	TOTAL("CLOSE-WAIT", TOTAL_CLOSE_WAIT, TYPE_NUMBER, 9),
	{ "DROPS", .field = F_drop_rate, .fit = FIT_RIGHT, .keep = 8 },
	TRAFFIC_AND_VERDICT,
};

static const struct column process_columns[] = {
	{ "PROCESS", .value = name_value, .type = TYPE_TEXT, .least = 7, .most = 24, .grow = 3 },
	{ "PID", .value = pid_value, .type = TYPE_ID, .fit = FIT_RIGHT, .keep = 4 },
	TOTAL("SOCKETS", TOTAL_SOCKETS, TYPE_NUMBER, 1),
	TOTAL("LISTEN", TOTAL_LISTENING, TYPE_NUMBER, 8),
	STATES_AND_QUEUES,
	TRAFFIC_AND_VERDICT,
};

static const struct column peer_columns[] = {
	{ "PEER", NULL, F_dst, NULL, host_text, .fit = FIT_ADDRESS, .least = 10, .most = 52,
	  .grow = 3 },
	TOTAL("SOCKETS", TOTAL_SOCKETS, TYPE_NUMBER, 1),
	STATES_AND_QUEUES,
	TRAFFIC_AND_VERDICT,
};

const struct page listeners_page = {
	"Listeners", "Nothing is listening.",
	listener_columns, ARRAY_LEN(listener_columns), take_listener, finish, find,
};

const struct page processes_page = {
	"Processes", "No process holds a matching socket.",
	process_columns, ARRAY_LEN(process_columns), take_process, finish, find,
};

const struct page peers_page = {
	"Peers", "No socket has a peer on a network.",
	peer_columns, ARRAY_LEN(peer_columns), take_peer, finish, find,
};
/* clang-format on */
