/* The frame of a report: its head, its totals and the order of its sections. */
#include "base/scale.h"
#include "report_page.h"
#include "report_style.h"

static const struct plot total_plots[] = {
	{ "Sockets",
	  "",
	  TYPE_NUMBER,
	  { { "all", TOTAL_SOCKETS }, { "stuck or slow", TOTAL_TROUBLED } } },
	{ "Queued",
	  "bytes",
	  TYPE_BYTES,
	  { { "Recv-Q", TOTAL_RECV_Q }, { "Send-Q", TOTAL_SEND_Q } } },
	{ "Throughput",
	  "TCP",
	  TYPE_BYTE_RATE,
	  { { "sent", TOTAL_TX_RATE }, { "received", TOTAL_RX_RATE } } },
	{ "New sockets", "per second", TYPE_NUMBER, { { "opened", TOTAL_OPEN_RATE } } },
	{ "Events", "per second", TYPE_NUMBER, { { "events", TOTAL_EVENT_RATE } } },
	{ "Loss",
	  "per second",
	  TYPE_NUMBER,
	  { { "retransmits", TOTAL_RETRANS_RATE }, { "drops", TOTAL_DROP_RATE } } },
};

static void put_title(struct buf *out, const struct highlights *highlights)
{
	buf_puts(out, highlights->is_trace ? "TCP trace" : "Socket report");
	buf_puts(out, *highlights->occasion.node ? " for " : "");
	html_puts(out, highlights->occasion.node);
}

static void put_zone(struct buf *out, int64_t wall)
{
	struct tm local = clock_local(wall);

	out->len += strftime(buf_reserve(out, FMT_MAX), FMT_MAX, " (UTC%z)", &local);
}

static void put_head(const struct page *page)
{
	const struct occasion *occasion = &page->highlights->occasion;
	struct buf *out = page->out;

	buf_puts(out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
		      "<meta http-equiv=\"Content-Security-Policy\" "
		      "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
		      "<meta name=\"viewport\" content=\"width=device-width\">\n<title>");
	put_title(out, page->highlights);
	buf_printf(out, "</title>\n<style>%s</style></head>\n<body><header><h1>", report_style);
	put_title(out, page->highlights);
	buf_puts(out, "</h1><p class=\"soft\">");
	clock_put_date_and_time(out, occasion->first.wall);
	buf_puts(out, " to ");
	page_put_time(page, occasion->last.wall);
	put_zone(out, occasion->first.wall);
	buf_puts(out, *occasion->kernel ? " &middot; Linux " : "");
	html_puts(out, occasion->kernel);
	buf_puts(out, page->report->source ? " &middot; from " : "");
	html_puts(out, page->report->source ? page->report->source : "");
	if (*page->report->filter) {
		buf_puts(out, " &middot; filter <code>");
		html_puts(out, page->report->filter);
		buf_puts(out, "</code>");
	}
	buf_puts(out, "</p></header>\n");
}

static void put_tile(struct buf *out, const char *label, void (*scale)(struct buf *, double),
		     double amount)
{
	buf_puts(out, "<div class=\"card\"><b>");
	scale(out, amount);
	buf_printf(out, "</b><small>%s</small></div>", label);
}

static void put_tiles(const struct page *page)
{
	const struct highlights *highlights = page->highlights;
	struct buf *out = page->out;

	buf_puts(out, "<div class=\"tiles\">");
	put_tile(out, "watched", scale_put_usec, (double)occasion_length(&highlights->occasion));
	put_tile(out, highlights->is_trace ? "events" : "samples", scale_put_number,
		 (double)highlights->occasion.samples);
	if (highlights->is_trace) {
		put_tile(out, "events lost", scale_put_number, (double)page->report->lost);
		if (page->report->skipped)
			put_tile(out, "skipped by the kernel, at most", scale_put_number,
				 (double)page->report->skipped);
	} else {
		put_tile(out, "sockets at most", scale_put_number,
			 (double)highlights->most_sockets);
		put_tile(out, "sent over TCP", scale_put_bytes, highlights->acked);
		put_tile(out, "received over TCP", scale_put_bytes, highlights->received);
	}
	put_tile(out, "segments sent again", scale_put_number, highlights->retransmits);
	buf_puts(out, "</div>\n");
}

static void put_totals(const struct page *page)
{
	buf_puts(page->out, "<h2>All selected sockets</h2>\n<div class=\"card\">");
	plots_put(page->out, total_plots, ARRAY_LEN(total_plots),
		  &(struct plotting){ page->highlights->totals, page->axis });
	buf_puts(page->out, "</div>\n");
}

static int rank_episodes(const void *left, const void *right)
{
	const struct finding *a = &(*(const struct episode *const *)left)->finding;
	const struct finding *b = &(*(const struct episode *const *)right)->finding;
	int64_t longer = (b->until - b->since) - (a->until - a->since);

	if (verdict_severity(a->verdict) != verdict_severity(b->verdict) || !longer)
		return finding_compare(a, b);
	return longer < 0 ? -1 : 1;
}

void report_put(struct buf *out, const struct report *report)
{
	const struct occasion *occasion = &report->highlights->occasion;
	size_t count = report->chronicle->episodes.len;
	struct page page = {
		.out = out,
		.report = report,
		.highlights = report->highlights,
		.axis = { occasion->first.wall,
			  MAX(occasion->last.wall, occasion->first.wall + USEC_PER_MSEC) },
		.episodes = mem_alloc(count + 1, sizeof(struct episode *)),
		.episode_count = count,
	};

	for (size_t i = 0; i < count; i++)
		page.episodes[i] = &report->chronicle->episodes.items[i];
	qsort(page.episodes, count, sizeof(struct episode *), rank_episodes);
	put_head(&page);
	if (!page.highlights->is_trace)
		page_put_lead(&page);
	put_tiles(&page);
	page_put_findings(&page);
	put_totals(&page);
	page_put_stories(&page);
	buf_puts(out, "<footer>Made by sockq " SOCKQ_VERSION ". Where a point stands for several "
		      "values, the line is their mean and the pale band their range. Shading marks "
		      "a finding.</footer></body></html>\n");
	free(page.episodes);
}
