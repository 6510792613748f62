/* A report's findings: the worst in a sentence, all on a timeline, and each in words. */
#include <inttypes.h>

#include "base/scale.h"
#include "report_page.h"

/* These and the stories' limit bound the page: see the test of its size. */
enum {
	FINDINGS_TOLD = 30,
	FINDINGS_DRAWN = 400,
	LANES_MAX = 24,
	LANE_TICKS = 8,
};

static enum severity severity_of(const struct episode *episode)
{
	return verdict_severity(episode->finding.verdict);
}

static const char *tone_of(const struct episode *episode)
{
	return severity_names[severity_of(episode)];
}

void page_put_lead(const struct page *page)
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

static void put_span(const struct page *page, const struct episode *episode)
{
	const struct finding *finding = &episode->finding;

	buf_puts(page->out, finding->since_is_bound ? "there by " : "from ");
	page_put_time(page, finding->since);
	buf_puts(page->out, episode->ended ? ", until " : ", still there at ");
	page_put_time(page, episode->ended ? finding->until : page->axis.to);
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
		page_put_verdict(page->out, page->episodes[first]->finding.verdict);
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

static void put_finding(const struct page *page, size_t rank)
{
	const struct episode *episode = page->episodes[rank];
	const struct finding *finding = &episode->finding;
	struct buf *out = page->out;
	AUTO_BUF evidence = { 0 };

	buf_printf(out, "<article class=\"card finding %s\" id=\"f%zu\"><h3>", tone_of(episode),
		   rank);
	page_put_verdict(out, finding->verdict);
	html_puts(out, finding->subject);
	buf_printf(out, "</h3><p class=\"soft\">%s%s &middot; ", tone_of(episode),
		   finding->certain ? "" : ", not certain");
	put_span(page, episode);
	if (finding->count > 1)
		buf_printf(out, " &middot; %" PRIu32 " connections", finding->count);
	buf_puts(out, "</p>");
	finding_put_evidence(&evidence, finding, false);
	html_put_between(out, "<p>", str_of(finding->summary), "</p>");
	html_put_between(out, "<p><b>Evidence:</b> ", buf_str(&evidence), "</p>");
	html_put_between(out, "<p><b>Next:</b> ", str_of(finding->next), "</p>");
	html_put_between(out, "<pre><code>", str_of(finding->command), "</code></pre>");
	buf_puts(out, "</article>\n");
}

void page_put_findings(const struct page *page)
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
