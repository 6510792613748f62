#include "base/escape.h"
#include "state.h"

static struct gauge gauge_of_fill(enum field_id field, const struct tracked *entry, double full)
{
	struct value fill = field_get(field, &entry->row);

	if (!fill.present)
		return (struct gauge){ .share = -1 };
	return (struct gauge){ fill.real / 100, fill.real >= full };
}

struct gauge gauge_of_recv(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	const struct tracked *peer = tracked_of_row(entry->row.peer);
	struct value window = field_get(F_rcv_wnd, &entry->row);
	struct gauge gauge = gauge_of_fill(F_recv_fill, entry, 90);

	if (sock->state == STATE_LISTEN)
		return (struct gauge){ (double)sock->recv_q / MAX(sock->send_q, 1),
				       sock->recv_q > sock->send_q };
	/* What waits on a unix socket is charged to its sender. */
	if (sock->table == TABLE_UNIX && sock->recv_q && peer)
		return gauge_of_send(peer);
	if (sock->recv_q && ((window.present && !window.u) || (peer && window_is_zero(peer))))
		gauge.full = true;
	return gauge;
}

/* A blocked TCP writer wakes only below two thirds. */
struct gauge gauge_of_send(const struct tracked *entry)
{
	return gauge_of_fill(F_send_fill, entry,
			     entry->row.sock.table == TABLE_TCP ? 200.0 / 3 : 95);
}

bool window_is_zero(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	struct value window = field_get(F_snd_wnd, &entry->row);

	return window.present && !window.u && sock->send_q && sock->state != STATE_LISTEN &&
	       sock->state != STATE_SYN_SENT && sock->state != STATE_SYN_RECV;
}

/* A full buffer is no fault by itself: every bulk transfer has one. */
enum ink gauge_ink(const struct line *line, struct gauge gauge, bool receives)
{
	if (gauge.full && line->problem)
		return problem_style(line->problem) & STYLE_INK;
	return receives ? INK_RECV : INK_SEND;
}

unsigned gauge_full_style(enum ink ink)
{
	return ink | STYLE_REVERSE | STYLE_BOLD;
}

void gauge_draw(struct pen *pen, enum ink ink, struct gauge gauge, int width)
{
	if (gauge.share < 0)
		return;
	if (gauge.full) {
		pen_fit(pen, gauge_full_style(ink), str_of(width < 4 ? "F" : "full"), width,
			FIT_CENTRE);
		return;
	}
	/* A single cell fills upwards. */
	if (width == 1 && gauge.share >= 0.01) {
		pen_repeat(pen, ink, L'▁' + (uint32_t)(MIN(gauge.share, 1) * 7), 1);
		return;
	}

	int filled = (int)(MIN(gauge.share, 1) * width + 0.5);

	if (!filled && gauge.share >= 0.01)
		filled = 1;
	pen_repeat(pen, ink, L'■', filled);
	pen_repeat(pen, INK_DIM, L'·', width - filled);
}

double trend_peak(const struct trend *trend, int width)
{
	double peak = 0;

	for (int age = 0; age < width; age++)
		peak = MAX(peak, trend_at(trend, age));
	return peak;
}

void plot_draw(struct pen pen, int height, enum ink ink, const struct trend *trend)
{
	double peak = trend_peak(trend, pen_room(&pen));
	int top = pen.y;

	for (int age = pen_room(&pen) - 1, x = pen.x; age >= 0; age--, x++) {
		double value = trend_at(trend, age);
		/* The lowest bar stands for 0, and the highest leaves a gap to the line above. */
		int eighths = value > 0 ? 2 + (int)(value / peak * (height * 8 - 3) + 0.5) : 1;

		for (pen.y = top + height - 1; value >= 0 && eighths > 0; pen.y--, eighths -= 8) {
			pen.x = x;
			pen_repeat(&pen, value > 0 ? ink : INK_DIM,
				   L'▁' + (uint32_t)MIN(eighths, 8) - 1, 1);
		}
	}
}

void rule_draw(struct pen *pen, unsigned style, struct str title)
{
	if (title.len) {
		pen_puts(pen, INK_DIM, "── ");
		pen_fit(pen, style, title, MIN((int)text_width(title), pen_room(pen) - 1),
			FIT_LEFT);
		pen_puts(pen, INK_DIM, " ");
	}
	pen_repeat(pen, INK_DIM, L'─', pen_room(pen));
	pen_newline(pen);
}
