/* A report's single sockets: a table of each league, and the plots of its members. */
#include <inttypes.h>

#include "base/scale.h"
#include "report_page.h"

enum {
	SHADES_MAX = 12,
	ALIKE_FIRST = 2,
};

typedef VEC(const struct story *) story_list;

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

static void put_ends(struct buf *out, const struct story *story)
{
	buf_printf(out, "%s ", story->proto);
	html_put(out, buf_str(&story->local));
	html_put_between(out, " &harr; ", buf_str(&story->peer), "");
}

/* A large finding lists only some members. Pauses explain a stall that no finding has kept. */
static enum verdict verdict_of_unlisted(const struct page *page, const struct story *story)
{
	enum verdict verdict = story->verdict;

	for (size_t i = 0; i < page->episode_count; i++) {
		const struct finding *finding = &page->episodes[i]->finding;

		if (finding->until < story->first || finding->since > story->last)
			continue;
		if (verdict_is_reader_stall(finding->verdict))
			return story->verdict;
		if (finding->explains_stalls && finding->member_count == MEMBERS_SHOWN)
			verdict = finding->verdict;
	}
	return verdict;
}

/* A story has the worst verdict of any sample, which the findings may since have taken back. */
static enum verdict verdict_of(const struct page *page, const struct story *story)
{
	for (size_t i = 0; i < page->episode_count && verdict_severity(story->verdict); i++)
		if (finding_has_member(&page->episodes[i]->finding, story->key))
			return page->episodes[i]->finding.verdict;
	return verdict_is_reader_stall(story->verdict) ? verdict_of_unlisted(page, story)
						       : story->verdict;
}

static size_t find_shades(const struct page *page, const struct story *story, struct shade *shades)
{
	size_t count = 0;

	for (size_t i = 0; i < page->episode_count && count < SHADES_MAX; i++) {
		const struct finding *finding = &page->episodes[i]->finding;

		if (finding_has_member(finding, story->key))
			shades[count++] = (struct shade){ { finding->since, finding->until },
							  verdict_severity(finding->verdict) };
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
	page_put_verdict(out, verdict_of(page, story));
	html_put_between(out, "", buf_str(&story->process), " &middot; ");
	put_ends(out, story);
	buf_printf(out, "</h3><p class=\"soft\">%s",
		   story->closed ? "closed" : state_names[story->state]);
	if (story->pid)
		buf_printf(out, " &middot; pid %" PRIu32, story->pid);
	html_put_between(out, " &middot; other end: ", buf_str(&story->peer_process), "");
	html_put_between(out, " &middot; namespace ", buf_str(&story->netns), "");
	html_put_between(out, " &middot; ", buf_str(&story->cc), "");
	buf_puts(out, "</p>");

	struct plotting plotting = { story->curves, axis, shades, shade_count };

	if (story->state == STATE_LISTEN)
		plots_put(out, listener_plots, ARRAY_LEN(listener_plots), &plotting);
	else
		plots_put(out, connection_plots, ARRAY_LEN(connection_plots), &plotting);
	buf_puts(out, "</article>\n");
}

/* Each socket is plotted once, though it may be both busy and bad. */
static size_t number_story(story_list *told, const struct story *story)
{
	for (size_t i = 0; i < told->len; i++)
		if (told->items[i]->key == story->key)
			return i;
	*VEC_PUSH(told) = story;
	return told->len - 1;
}

static void put_story_row(const struct page *page, story_list *told, const struct story *story)
{
	struct buf *out = page->out;

	buf_puts(out, "<tr><td>");
	html_put(out, story->process.len ? buf_str(&story->process) : str_of("-"));
	buf_printf(out, "</td><td><a href=\"#s%zu\">", number_story(told, story));
	put_ends(out, story);
	buf_puts(out, "</a></td><td>");
	page_put_verdict(out, verdict_of(page, story));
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
static void put_story_rows(const struct page *page, story_list *told, enum ranking_kind kind)
{
	const struct league *league = &page->highlights->leagues[kind];
	size_t room = page->report->stories;

	for (int repeats = 0; repeats <= 1; repeats++) {
		for (size_t i = 0; i < league->count && room; i++) {
			if ((kind == RANKING_WORST && is_more_of_the_same(league, i)) != repeats)
				continue;
			put_story_row(page, told, league->stories[i]);
			room--;
		}
	}
}

static void put_league(const struct page *page, story_list *told, enum ranking_kind kind,
		       const char *heading)
{
	const struct league *league = &page->highlights->leagues[kind];
	size_t first = told->len;

	if (!league->count)
		return;
	buf_printf(page->out,
		   "<h2>%s</h2>\n<div class=\"card\"><table><tr><th>Process</th><th>Socket</th>"
		   "<th>%s</th><th class=\"n\">Sent and received</th>"
		   "<th class=\"n\">Retransmits</th></tr>\n",
		   heading, page->highlights->is_trace ? "" : "Verdict");
	put_story_rows(page, told, kind);
	buf_puts(page->out, "</table></div>\n");
	for (size_t i = first; i < told->len; i++)
		put_story(page, told->items[i], i);
}

void page_put_stories(const struct page *page)
{
	story_list told = { 0 };

	put_league(page, &told, RANKING_WORST, "Worst connections");
	put_league(page, &told, RANKING_BUSIEST, "Busiest connections");
	free(told.items);
}
