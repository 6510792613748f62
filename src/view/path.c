/* The way that data takes from writer to reader, with the place where it is held up. */
#include "base/escape.h"
#include "base/scale.h"
#include "state.h"

enum {
	STOPS_MAX = 5,
	ARROW_WIDTH = 3,
	STOP_WIDTH_LEAST = 12,
	STOP_WIDTH_MOST = 28,
};

struct stop {
	struct buf name, value, remark;
	const char *verb;   /* with which the name of a process ends */
	struct gauge gauge; /* of a buffer; its share is negative elsewhere */
	enum ink ink;
	bool alarming; /* the value itself is bad news */
	bool bottleneck;
};

struct path {
	struct stop stops[STOPS_MAX];
	int count;
	const struct view *view;
	const struct line *line;
};

void focus_on(struct view *view, const struct tracked *entry)
{
	const struct scene *scene = scene_of(view);

	if (!scene->settled && view->focus.key == entry->key)
		return;
	view->focus.key = entry->key;
	view->focus.plain.len = 0;
	view->focus.stage = STAGE_NONE;
	view->focus.sends = !entry->row.sock.recv_q;
	if (!scene->settled || entry->sighting == SIGHTING_CLOSED)
		return;

	struct bottleneck bottleneck = diagnosis_bottleneck(scene->diagnosis, entry);

	view->focus.stage = bottleneck.stage;
	view->focus.sends = bottleneck.receiver != entry;
	diagnosis_put_plain(&view->focus.plain, scene->diagnosis, entry);
}

static struct stop *add_stop(struct path *path, const char *name, bool bottleneck)
{
	struct stop *stop = &path->stops[path->count++];

	buf_puts(&stop->name, name);
	stop->gauge.share = -1;
	stop->bottleneck = bottleneck;
	return stop;
}

static bool put_field(struct buf *out, enum field_id field, const struct tracked *entry)
{
	struct value value = entry ? field_get(field, &entry->row) : VALUE_ABSENT;

	if (value.present)
		value_put_text(out, fields[field]->type, value, false);
	return value.present;
}

/* entry is NULL if the process is on another host. */
static struct stop *add_process(struct path *path, const struct tracked *entry, const char *verb,
				bool bottleneck)
{
	struct stop *stop = add_stop(path, "", bottleneck);
	struct value call = entry ? field_get(F_blocked_in, &entry->row) : VALUE_ABSENT;

	if (entry && holders_of(entry).count)
		put_process(&stop->name, entry, false);
	else
		buf_puts(&stop->name, !entry ? "peer" : entry->row.sock.inode ? "owner" : "nobody");
	buf_printf(&stop->name, " %s", verb);
	stop->verb = verb;
	if (call.present) {
		buf_puts(&stop->remark, "in ");
		escape_text(&stop->remark, call.text, 0);
	}
	return stop;
}

static void add_buffer(struct path *path, const struct tracked *entry, bool receives)
{
	enum stage stage = path->view->focus.stage;
	struct stop *stop =
		add_stop(path, receives ? "receive buffer" : "send buffer",
			 stage == (receives ? STAGE_RECEIVE_BUFFER : STAGE_SEND_BUFFER));

	if (!entry) {
		buf_puts(&stop->value, "not seen");
		return;
	}
	stop->gauge = receives ? gauge_of_recv(entry) : gauge_of_send(entry);
	stop->ink = gauge_ink(path->line, stop->gauge, receives);
	put_field(&stop->value, receives ? F_recv_q : F_send_q, entry);
	buf_puts(&stop->remark, "limit ");
	if (!put_field(&stop->remark, receives ? F_rcvbuf : F_sndbuf, entry))
		stop->remark.len = 0;
}

static void add_window(struct path *path, const struct tracked *sender,
		       const struct tracked *receiver)
{
	enum stage stage = path->view->focus.stage;
	bool network = stage == STAGE_NETWORK;
	struct stop *stop =
		add_stop(path, network ? "network" : "window", network || stage == STAGE_WINDOW);
	struct value window =
		sender ? field_get(F_snd_wnd, &sender->row) : field_get(F_rcv_wnd, &receiver->row);
	enum state state = (sender ? sender : receiver)->row.sock.state;

	buf_puts(network ? &stop->value : &stop->remark, "rtt ");
	if (!put_field(network ? &stop->value : &stop->remark, F_rtt, sender ? sender : receiver))
		stop->value.len = stop->remark.len = 0;
	if (network || !window.present || state == STATE_SYN_SENT)
		return;
	stop->alarming = !window.u;
	if (window.u)
		scale_put_bytes(&stop->value, (double)window.u);
	else
		buf_puts(&stop->value, "ZERO");
}

static void trace_stream(struct path *path, const struct tracked *entry)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);
	const struct tracked *sender = path->view->focus.sends ? entry : peer;
	const struct tracked *receiver = path->view->focus.sends ? peer : entry;
	enum stage stage = path->view->focus.stage;
	struct stop *stop = add_process(path, sender, "writes", stage == STAGE_WRITER);

	if (!put_field(&stop->value, F_write_rate, sender))
		put_field(&stop->value, F_rx_rate, receiver);
	add_buffer(path, sender, false);
	if (entry->row.sock.table == TABLE_TCP)
		add_window(path, sender, receiver);
	add_buffer(path, receiver, true);
	stop = add_process(path, receiver, "reads", stage == STAGE_READER);
	put_field(&stop->value, F_read_rate, receiver);
}

static void trace_listener(struct path *path, const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	struct stop *stop = add_stop(path, "clients connect", false);

	stop->alarming = field_get(F_drop_rate, &entry->row).real > 0;
	if (stop->alarming && put_field(&stop->value, F_drop_rate, entry))
		buf_puts(&stop->value, " dropped");
	stop = add_stop(path, "accept queue", false);
	stop->gauge = gauge_of_recv(entry);
	stop->ink = gauge_ink(path->line, stop->gauge, true);
	buf_printf(&stop->value, "%u of %u", sock->recv_q, sock->send_q);
	add_process(path, entry, "accepts", path->line->problem && sock->recv_q);
}

static void draw_value(struct pen *pen, const struct stop *stop, int width)
{
	int text = (int)text_width(buf_str(&stop->value));
	int gauge = MIN(width - text - 1, 12);
	unsigned style = stop->alarming ? severity_style(SEVERITY_STUCK) : STYLE_BOLD;

	if (stop->gauge.share < 0 || gauge < 4) {
		pen_fit(pen, style, buf_str(&stop->value), width, FIT_CENTRE);
		return;
	}
	pen->x += (width - gauge - 1 - text) / 2;
	gauge_draw(pen, stop->ink, stop->gauge, gauge);
	pen->x++;
	pen_write(pen, style, buf_str(&stop->value));
}

static void draw_remark(struct pen *pen, const struct path *path, const struct stop *stop,
			int width, bool below)
{
	const struct problem *problem = path->line->problem;
	const char *marks[2][2] = { { "← sets pace", "▲ sets pace" },
				    { "← bottleneck", "▲ bottleneck" } };

	if (stop->bottleneck && !(problem && problem->recovering))
		pen_fit(pen, problem ? problem_style(problem) : INK_ACCENT,
			str_of(marks[problem != NULL][below]), width,
			below ? FIT_CENTRE : FIT_LEFT);
	else
		pen_fit(pen, INK_DIM, buf_str(&stop->remark), width, below ? FIT_CENTRE : FIT_LEFT);
}

/* It may run over the arrow's columns. A process is also named in the title, so its verb stays. */
static void draw_name(struct pen *pen, const struct stop *stop, int width)
{
	unsigned style = stop->bottleneck ? STYLE_BOLD : INK_PLAIN;
	struct str name = buf_str(&stop->name);
	int room = MIN(pen_room(pen), width + ARROW_WIDTH - 1);

	if (!stop->verb || (int)text_width(name) <= room) {
		pen_fit(pen, style, name, MIN(MAX((int)text_width(name), width), room), FIT_CENTRE);
		return;
	}
	name.len -= strlen(stop->verb) + 1;
	pen_fit(pen, style, name, room - (int)strlen(stop->verb) - 1, FIT_LEFT);
	pen_printf(pen, style, " %s", stop->verb);
}

static void draw_across(struct pen *pen, const struct path *path, int width)
{
	for (int i = 0; i < path->count; i++) {
		const struct stop *stop = &path->stops[i];
		struct pen box = pen_box(pen, i * (width + ARROW_WIDTH), 0, width + ARROW_WIDTH, 3);

		draw_name(&box, stop, width);
		pen_newline(&box);
		draw_value(&box, stop, width);
		box.x = box.left + width;
		if (i + 1 < path->count)
			pen_puts(&box, INK_DIM, " → ");
		pen_newline(&box);
		draw_remark(&box, path, stop, width, true);
	}
	pen->y += 3;
}

static void draw_down(struct pen *pen, const struct path *path)
{
	enum {
		NAME_WIDTH = 15,
		VALUE_WIDTH = 12
	};

	for (int i = 0; i < path->count; i++) {
		const struct stop *stop = &path->stops[i];

		pen_fit(pen, INK_PLAIN, buf_str(&stop->name), NAME_WIDTH, FIT_LEFT);
		draw_value(pen, stop, VALUE_WIDTH);
		pen->x = pen->left + NAME_WIDTH + VALUE_WIDTH + 1;
		draw_remark(pen, path, stop, pen_room(pen), false);
		pen_newline(pen);
	}
}

void path_draw(struct view *view, struct pen *pen, const struct line *line)
{
	struct path path = { .view = view, .line = line };
	const struct sock *sock = &line->entry->row.sock;

	if (line->entry->sighting == SIGHTING_CLOSED || sock->state == STATE_TIME_WAIT)
		return;
	if (sock->state == STATE_LISTEN)
		trace_listener(&path, line->entry);
	else
		trace_stream(&path, line->entry);

	int width = MIN((pen_room(pen) + ARROW_WIDTH) / path.count - ARROW_WIDTH, STOP_WIDTH_MOST);

	if (width >= STOP_WIDTH_LEAST)
		draw_across(pen, &path, width);
	else
		draw_down(pen, &path);
	for (int i = 0; i < path.count; i++) {
		buf_free(&path.stops[i].name);
		buf_free(&path.stops[i].value);
		buf_free(&path.stops[i].remark);
	}
}
