#include "output/report.h"

#include <inttypes.h>
#include <time.h>

#include "base/scale.h"
#include "plot.h"
#include "report_style.h"

/* These and the stories' limit bound the page: see the test of its size. */
enum {
	FINDINGS_TOLD = 30,
	FINDINGS_DRAWN = 400,
	LANES_MAX = 24,
	SHADES_MAX = 12,
	LANE_TICKS = 8,
	ALIKE_FIRST = 2,
};

struct page {
	struct buf *out;
	const struct report *report;
	const struct highlights *highlights;
	struct time_axis axis;
	const struct episode **episodes; /* the worst first */
	size_t episode_count;
	VEC(const struct story *) told;
};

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

static const struct plot connection_plots[] = {
	{ "Queues",
	  "bytes",
	  TYPE_BYTES,
	  { { "Recv-Q", STORY_RECV_Q }, { "Send-Q", STORY_SEND_Q } } },
	{ "Throughput",
	  "",
	  TYPE_BYTE_RATE,
	  { { "sent", STORY_TX_RATE }, { "received", STORY_RX_RATE } } },
	{ "Congestion",
	  "segments",
	  TYPE_NUMBER,
	  { { "cwnd", STORY_CWND }, { "ssthresh", STORY_SSTHRESH, true } } },
	{ "Round-trip time",
	  "",
	  TYPE_USEC,
	  { { "rtt", STORY_RTT }, { "min_rtt", STORY_MIN_RTT, true } } },
	{ "Retransmits",
	  "segments per second",
	  TYPE_NUMBER,
	  { { "retransmits", STORY_RETRANS_RATE } } },
	{ "Drops", "packets per second", TYPE_NUMBER, { { "drops", STORY_DROP_RATE } } },
};

static const struct plot listener_plots[] = {
	{ "Accept queue",
	  "connections",
	  TYPE_NUMBER,
	  { { "waiting", STORY_RECV_Q }, { "backlog", STORY_SEND_Q, true } } },
	{ "Turned away", "per second", TYPE_NUMBER, { { "drops", STORY_DROP_RATE } } },
};

static enum severity severity_of(const struct episode *episode)
{
	return verdict_severity(episode->finding.verdict);
}

static const char *tone_of(const struct episode *episode)
{
	return severity_names[severity_of(episode)];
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

/* With the date only where the page spans days. */
static void put_time(const struct page *page, int64_t time)
{
	if (page->axis.to - page->axis.from > USEC_PER_SEC * 3600 * 20)
		clock_put_date_and_time(page->out, time);
	else
		clock_put_time_of_day(page->out, time, 0);
}

static void put_verdict(struct buf *out, enum verdict verdict)
{
	enum severity severity = verdict_severity(verdict);

	if (severity)
		buf_printf(out, "<span class=\"badge %s\">%s</span>", severity_names[severity],
			   verdict_names[verdict]);
}

static void put_title(struct buf *out, const struct highlights *highlights)
{
	buf_puts(out, highlights->is_trace ? "TCP trace" : "Socket report");
	buf_puts(out, *highlights->occasion.node ? " for " : "");
	html_puts(out, highlights->occasion.node);
}

static void put_zone(struct buf *out, int64_t wall)
{
	time_t seconds = (time_t)(wall / USEC_PER_SEC);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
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
	put_time(page, occasion->last.wall);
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

/* The one sentence for a reader who reads no further. */
static void put_lead(const struct page *page)
{
	const struct episode *worst = page->episode_count ? page->episodes[0] : NULL;
	size_t counts[SEVERITY_STUCK + 1] = { 0 };

	for (size_t i = 0; i < page->episode_count; i++)
		counts[severity_of(page->episodes[i])]++;
	if (!counts[SEVERITY_STUCK] && !counts[SEVERITY_SLOW]) {
		buf_puts(page->out, "<div class=\"card lead ok\"><b>Nothing was stuck or slow.</b>"
				    "</div>\n");
		return;
	}
	buf_printf(page->out, "<div class=\"card lead %s\"><b>", tone_of(worst));
	if (counts[SEVERITY_STUCK])
		buf_printf(page->out, "%zu stuck%s", counts[SEVERITY_STUCK],
			   counts[SEVERITY_SLOW] ? ", " : "");
	if (counts[SEVERITY_SLOW])
		buf_printf(page->out, "%zu slow", counts[SEVERITY_SLOW]);
	buf_printf(page->out, ".</b> %s<a href=\"#f0\">",
		   counts[SEVERITY_STUCK] + counts[SEVERITY_SLOW] > 1 ? "The worst: " : "");
	html_puts(page->out, worst->finding.subject);
	buf_puts(page->out, ": ");
	html_puts(page->out, worst->finding.phrase);
	buf_puts(page->out, "</a></div>\n");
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
	} else {
		put_tile(out, "sockets at most", scale_put_number,
			 (double)highlights->most_sockets);
		put_tile(out, "sent over TCP", scale_put_bytes, highlights->acked);
		put_tile(out, "received over TCP", scale_put_bytes, highlights->received);
	}
	put_tile(out, "segments sent again", scale_put_number, highlights->retransmits);
	buf_puts(out, "</div>\n");
}

static void put_span(const struct page *page, const struct episode *episode)
{
	const struct finding *finding = &episode->finding;

	buf_puts(page->out, finding->since_is_bound ? "there by " : "from ");
	put_time(page, finding->since);
	buf_puts(page->out, episode->ended ? ", until " : ", still there at ");
	put_time(page, episode->ended ? finding->until : page->axis.to);
	buf_puts(page->out, finding->since_is_bound || !episode->ended ? ": at least " : ": ");
	scale_put_usec(page->out, (double)(finding->until - finding->since));
}

static bool same_lane(const struct episode *a, const struct episode *b)
{
	return a->finding.verdict == b->finding.verdict &&
	       !strcmp(a->finding.subject, b->finding.subject);
}

static void put_bar(const struct page *page, size_t rank)
{
	const struct episode *episode = page->episodes[rank];
	double from = time_axis_share(page->axis, episode->finding.since);
	double to = time_axis_share(page->axis, episode->finding.until);

	buf_printf(page->out, "<a class=\"%s\" style=\"left:%.2f%%;width:%.2f%%\"",
		   tone_of(episode), from * 100, MAX(to - from, 0) * 100);
	if (rank < FINDINGS_TOLD)
		buf_printf(page->out, " href=\"#f%zu\"", rank);
	buf_puts(page->out, " title=\"");
	put_span(page, episode);
	buf_puts(page->out, "\"></a>");
}

/* One cause that comes and goes has one lane. Returns how many findings are drawn. */
static size_t put_lanes(const struct page *page)
{
	size_t count = MIN(page->episode_count, FINDINGS_DRAWN);
	bool drawn[FINDINGS_DRAWN] = { false };
	size_t bars = 0;

	for (size_t first = 0, lanes = 0; first < count && lanes < LANES_MAX; first++) {
		if (drawn[first])
			continue;
		lanes++;
		buf_puts(page->out, "<span>");
		put_verdict(page->out, page->episodes[first]->finding.verdict);
		html_puts(page->out, page->episodes[first]->finding.subject);
		buf_puts(page->out, "</span><div class=\"lane\">");
		for (size_t i = first; i < count; i++) {
			if (!same_lane(page->episodes[first], page->episodes[i]))
				continue;
			drawn[i] = true;
			bars++;
			put_bar(page, i);
		}
		buf_puts(page->out, "</div>\n");
	}
	return bars;
}

static void put_timeline(const struct page *page)
{
	struct tick ticks[LANE_TICKS];
	size_t tick_count = time_axis_ticks(page->axis, ticks, LANE_TICKS);

	buf_puts(page->out, "<div class=\"card\"><div class=\"lanes\">");

	size_t bars = put_lanes(page);

	buf_puts(page->out, "<span></span><div class=\"scale\">");
	for (size_t i = 0; i < tick_count; i++)
		buf_printf(page->out, "<small style=\"left:%.2f%%\">%s</small>",
			   ticks[i].share * 100, ticks[i].label);
	buf_puts(page->out, "</div></div>");
	if (bars < page->episode_count)
		buf_printf(page->out, "<p class=\"soft\">%zu lesser findings are not drawn.</p>",
			   page->episode_count - bars);
	buf_puts(page->out, "</div>\n");
}

static void put_paragraph(struct buf *out, const char *before, struct str text, const char *after)
{
	if (!text.len)
		return;
	buf_puts(out, before);
	html_put(out, text);
	buf_puts(out, after);
}

static void put_finding(const struct page *page, size_t rank)
{
	const struct episode *episode = page->episodes[rank];
	const struct finding *finding = &episode->finding;
	struct buf *out = page->out;
	AUTO_BUF evidence = { 0 };

	buf_printf(out, "<article class=\"card finding %s\" id=\"f%zu\"><h3>", tone_of(episode),
		   rank);
	put_verdict(out, finding->verdict);
	html_puts(out, finding->subject);
	buf_printf(out, "</h3><p class=\"soft\">%s%s &middot; ", tone_of(episode),
		   finding->certain ? "" : ", not certain");
	put_span(page, episode);
	if (finding->count > 1)
		buf_printf(out, " &middot; %" PRIu32 " connections", finding->count);
	buf_puts(out, "</p>");
	finding_put_evidence(&evidence, finding, false);
	put_paragraph(out, "<p>", str_of(finding->summary), "</p>");
	put_paragraph(out, "<p><b>Evidence:</b> ", buf_str(&evidence), "</p>");
	put_paragraph(out, "<p><b>Next:</b> ", str_of(finding->next), "</p>");
	put_paragraph(out, "<pre><code>", str_of(finding->command), "</code></pre>");
	buf_puts(out, "</article>\n");
}

static void put_findings(const struct page *page)
{
	if (!page->episode_count)
		return;
	buf_puts(page->out, "<h2>Findings</h2>\n");
	put_timeline(page);
	for (size_t rank = 0; rank < MIN(page->episode_count, FINDINGS_TOLD); rank++)
		put_finding(page, rank);
	if (page->episode_count > FINDINGS_TOLD)
		buf_printf(
			page->out,
			"<p class=\"soft\">And %zu more, which <code>sockq --why --replay</code> "
			"prints from a recording.</p>\n",
			page->episode_count - FINDINGS_TOLD);
}

/* Plots that would show nothing but zero are only named. */
static void put_plots(struct buf *out, const struct plot *plots, size_t count,
		      const struct plotting *plotting)
{
	AUTO_BUF flat = { 0 };

	buf_puts(out, "<div class=\"plots\">");
	for (size_t i = 0; i < count; i++)
		if (plot_put(out, &plots[i], plotting) == PLOT_ALL_ZERO)
			buf_printf(&flat, "%s%s", flat.len ? ", " : "", plots[i].title);
	buf_puts(out, "</div>");
	put_paragraph(out, "<p class=\"soft\">Zero throughout: ", buf_str(&flat), "</p>");
}

static void put_totals(const struct page *page)
{
	buf_puts(page->out, "<h2>All selected sockets</h2>\n<div class=\"card\">");
	put_plots(page->out, total_plots, ARRAY_LEN(total_plots),
		  &(struct plotting){ page->highlights->totals, page->axis });
	buf_puts(page->out, "</div>\n");
}

static void put_ends(struct buf *out, const struct story *story)
{
	buf_printf(out, "%s ", story->proto);
	html_put(out, buf_str(&story->local));
	put_paragraph(out, " &harr; ", buf_str(&story->peer), "");
}

static size_t find_shades(const struct page *page, const struct story *story, struct shade *shades)
{
	size_t count = 0;

	for (size_t i = 0; i < page->episode_count && count < SHADES_MAX; i++) {
		const struct finding *finding = &page->episodes[i]->finding;

		for (size_t member = 0; member < finding->member_count; member++) {
			if (finding->members[member].key != story->key)
				continue;
			shades[count++] = (struct shade){ { finding->since, finding->until },
							  verdict_severity(finding->verdict) };
			break;
		}
	}
	return count;
}

static void put_story(const struct page *page, const struct story *story, size_t number)
{
	struct time_axis axis = { story->first, MAX(story->last, story->first + USEC_PER_MSEC) };
	struct shade shades[SHADES_MAX];
	size_t shade_count = find_shades(page, story, shades);
	struct buf *out = page->out;

	/* One that lived through much of the run is easier to read against the rest. */
	if ((axis.to - axis.from) * 3 > page->axis.to - page->axis.from)
		axis = page->axis;
	buf_printf(out, "<article class=\"card\" id=\"s%zu\"><h3>", number);
	put_verdict(out, story->verdict);
	put_paragraph(out, "", buf_str(&story->process), " &middot; ");
	put_ends(out, story);
	buf_printf(out, "</h3><p class=\"soft\">%s",
		   story->closed ? "closed" : state_names[story->state]);
	if (story->pid)
		buf_printf(out, " &middot; pid %" PRIu32, story->pid);
	put_paragraph(out, " &middot; other end: ", buf_str(&story->peer_process), "");
	put_paragraph(out, " &middot; namespace ", buf_str(&story->netns), "");
	put_paragraph(out, " &middot; ", buf_str(&story->cc), "");
	buf_puts(out, "</p>");

	struct plotting plotting = { story->curves, axis, shades, shade_count };

	if (story->state == STATE_LISTEN)
		put_plots(out, listener_plots, ARRAY_LEN(listener_plots), &plotting);
	else
		put_plots(out, connection_plots, ARRAY_LEN(connection_plots), &plotting);
	buf_puts(out, "</article>\n");
}

/* Each socket is plotted once, though it may be both busy and bad. */
static size_t number_story(struct page *page, const struct story *story)
{
	for (size_t i = 0; i < page->told.len; i++)
		if (page->told.items[i]->key == story->key)
			return i;
	*VEC_PUSH(&page->told) = story;
	return page->told.len - 1;
}

static void put_story_row(struct page *page, const struct story *story)
{
	struct buf *out = page->out;

	buf_puts(out, "<tr><td>");
	html_put(out, story->process.len ? buf_str(&story->process) : str_of("-"));
	buf_printf(out, "</td><td><a href=\"#s%zu\">", number_story(page, story));
	put_ends(out, story);
	buf_puts(out, "</a></td><td>");
	put_verdict(out, story->verdict);
	buf_puts(out, "</td><td class=\"n\">");
	scale_put_bytes(out, story->scores[RANKING_BUSIEST]);
	buf_puts(out, "</td><td class=\"n\">");
	scale_put_number(out, story->retransmits);
	buf_puts(out, "</td></tr>\n");
}

/* Whether several worse ones have its verdict and its process. */
static bool is_more_of_the_same(const struct league *league, size_t place)
{
	const struct story *story = league->stories[place];
	size_t alike = 0;

	for (size_t i = 0; i < place; i++)
		alike += league->stories[i]->verdict == story->verdict &&
			 str_equal(buf_str(&league->stories[i]->process), buf_str(&story->process));
	return alike >= ALIKE_FIRST;
}

/* The many victims of one cause must not crowd out another cause. */
static void put_story_rows(struct page *page, enum ranking_kind kind)
{
	const struct league *league = &page->highlights->leagues[kind];
	size_t room = page->report->stories;

	for (int repeats = 0; repeats <= 1; repeats++) {
		for (size_t i = 0; i < league->count && room; i++) {
			if ((kind == RANKING_WORST && is_more_of_the_same(league, i)) != repeats)
				continue;
			put_story_row(page, league->stories[i]);
			room--;
		}
	}
}

static void put_league(struct page *page, enum ranking_kind kind, const char *heading)
{
	const struct league *league = &page->highlights->leagues[kind];
	size_t first = page->told.len;

	if (!league->count)
		return;
	buf_printf(page->out,
		   "<h2>%s</h2>\n<div class=\"card\"><table><tr><th>Process</th><th>Socket</th>"
		   "<th>%s</th><th class=\"n\">Sent and received</th>"
		   "<th class=\"n\">Retransmits</th></tr>\n",
		   heading, page->highlights->is_trace ? "" : "Verdict");
	put_story_rows(page, kind);
	buf_puts(page->out, "</table></div>\n");
	for (size_t i = first; i < page->told.len; i++)
		put_story(page, page->told.items[i], i);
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
		put_lead(&page);
	put_tiles(&page);
	put_findings(&page);
	put_totals(&page);
	put_league(&page, RANKING_WORST, "Worst connections");
	put_league(&page, RANKING_BUSIEST, "Busiest connections");
	buf_puts(out, "<footer>Made by sockq " SOCKQ_VERSION ". Where a point stands for several "
		      "values, the line is their mean and the pale band their range. Shading marks "
		      "a finding.</footer></body></html>\n");
	free(page.episodes);
	free(page.told.items);
}
