/* The plots of one connection over time. */
#include "state.h"

enum {
	PLOT_LEAST_WIDTH = 24,
	PLOT_GAP = 2,
};

struct plot {
	const char *title;
	const struct tracked *entry;
	enum measure measure;
	enum ink ink;
};

static void draw_plot(struct view *view, struct pen pen, int height, const struct plot *plot)
{
	const struct series *series = series_show(&scene_of(view)->series, plot->entry);
	const struct trend *trend = &series->trends[plot->measure];
	enum field_id field = measure_fields[plot->measure];
	double peak = trend_peak(trend, pen_room(&pen));
	enum type type =
		plot->entry->row.sock.state == STATE_LISTEN ? TYPE_NUMBER : fields[field]->type;
	struct buf *text = &view->scratch;
	struct pen axis = pen_box(&pen, 0, height - 1, pen_room(&pen), 1);

	text->len = 0;
	value_put_text(text, type, field_get(field, &plot->entry->row), false);
	pen_printf(&pen, INK_PLAIN, "%s ", plot->title);
	pen_write(&pen, STYLE_BOLD, buf_str(text));
	text->len = 0;
	buf_puts(text, "max ");
	value_put_text(text, type, value_of_amount(type, peak), false);
	if (peak > 0 && (int)text->len < pen_room(&pen))
		pen_fit(&pen, INK_DIM, buf_str(text), pen_room(&pen), FIT_RIGHT);
	pen_newline(&pen);
	pen_repeat(&axis, INK_DIM, L'·', pen_room(&axis));
	plot_draw(pen, height - 1, plot->ink, trend);
}

/* Along the data's way, at whichever end knows. Returns how many there are. */
static int choose_plots(const struct view *view, const struct tracked *entry, struct plot *plots)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);
	bool sends = view->focus.sends;
	const struct tracked *sender = sends || !peer ? entry : peer;
	const struct tracked *receiver = sends && peer ? peer : entry;
	int count = 0;

	if (entry->row.sock.state == STATE_TIME_WAIT)
		return 0;
	if (entry->row.sock.state == STATE_LISTEN) {
		plots[0] = (struct plot){ "waiting", entry, MEASURE_RECV_Q, INK_RECV };
		return 1;
	}
	plots[count++] = (struct plot){ sender == entry ? "Send-Q" : "peer Send-Q", sender,
					MEASURE_SEND_Q, INK_SEND };
	plots[count++] = (struct plot){ receiver == entry ? "Recv-Q" : "peer Recv-Q", receiver,
					MEASURE_RECV_Q, INK_RECV };
	if (!sock_has_part(&entry->row.sock, PART_TCP_INFO))
		return count;
	plots[count++] = (struct plot){ sends ? "rate out" : "rate in", entry,
					sends ? MEASURE_TX : MEASURE_RX, INK_GOOD };
	plots[count++] = (struct plot){ "rtt", sender, MEASURE_RTT, INK_ACCENT };
	plots[count++] = (struct plot){ "cwnd", sender, MEASURE_CWND, INK_ACCENT };
	plots[count++] = (struct plot){ sends ? "rate in" : "rate out", entry,
					sends ? MEASURE_RX : MEASURE_TX, INK_GOOD };
	return count;
}

void plots_draw(struct view *view, struct pen *pen, const struct tracked *entry, int rows,
		int height)
{
	struct plot plots[MEASURE_COUNT];
	int count = choose_plots(view, entry, plots);
	int room = pen_room(pen) + PLOT_GAP;
	int across = MAX(
		MIN(room / (PLOT_LEAST_WIDTH + PLOT_GAP), MIN(MAX(count, 2), rows > 1 ? 3 : 5)), 1);
	int width = MIN(room / across - PLOT_GAP, TREND_POINTS);

	for (int i = 0; i < MIN(count, rows * across); i++) {
		struct pen box = pen_box(pen, i % across * (width + PLOT_GAP), 0, width, height);

		draw_plot(view, box, height, &plots[i]);
		if (i % across == across - 1 || i == count - 1)
			pen->y += height + 1;
	}
}
