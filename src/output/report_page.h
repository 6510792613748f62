/* What the sections of a report share. */
#pragma once

#include "html.h"
#include "output/report.h"
#include "plot.h"

struct page {
	struct buf *out;
	const struct report *report;
	const struct highlights *highlights;
	struct time_axis axis;
	const struct episode **episodes; /* the worst first */
	size_t episode_count;
};

/* With the date only where the page spans days. */
static inline void page_put_time(const struct page *page, int64_t time)
{
	if (page->axis.to - page->axis.from > USEC_PER_SEC * 3600 * 20)
		clock_put_date_and_time(page->out, time);
	else
		clock_put_time_of_day(page->out, time, 0);
}

static inline void page_put_verdict(struct buf *out, enum verdict verdict)
{
	enum severity severity = verdict_severity(verdict);

	if (severity)
		buf_printf(out, "<span class=\"badge %s\">%s</span>", severity_names[severity],
			   verdict_names[verdict]);
}

/* The one sentence for a reader who reads no further. */
void page_put_lead(const struct page *page);
void page_put_findings(const struct page *page);
/* The worst sockets and the busiest, each with its plots. */
void page_put_stories(const struct page *page);
