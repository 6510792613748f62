/* Findings in every format. */
#pragma once

#include "diagnose/chronicle.h"
#include "output/ss_table.h"

/* A finding with the circumstances in which it is told. */
struct told_finding {
	const struct finding *finding;
	const struct finding_event *event; /* in a stream; else NULL */
	const struct conclusions *present; /* for the counters; NULL if it has ended */
};

struct findings_style {
	struct screen screen;
	bool exact;	 /* -n */
	bool with_netns; /* on each socket */
	bool with_date;	 /* for a recording, which may be of any day */
	struct host *host;
};

void findings_put_text(struct buf *out, const struct told_finding *told,
		       const struct findings_style *style);
/* "tcp 127.0.0.1:8080 -> 127.0.0.1:47520  sse (812)". The row may be one of cells. */
void findings_put_socket(struct buf *out, const struct row *row,
			 const struct findings_style *style);
/* A line for each namespace in which a counter of trouble moved. */
void findings_put_counters(struct buf *out, const struct conclusions *conclusions,
			   const struct findings_style *style);
/* What to try for trouble that only the counters show. */
void findings_put_leads(struct buf *out, const struct conclusions *conclusions,
			const struct findings_style *style);
/* The largest groups of requests that wait, if there are any. */
void findings_put_waits(struct buf *out, const wait_list *waits,
			const struct findings_style *style);
/* A sentence with the counts. */
void findings_put_overview(struct buf *out, const struct overview *overview,
			   const struct findings_style *style);

void findings_put_json(struct buf *out, const struct told_finding *told);

void findings_put_csv_header(struct buf *out, bool events, char separator);
void findings_put_csv(struct buf *out, const struct told_finding *told, char separator);

/* One series for each verdict, also where it is 0, so that an alert can resolve. */
void findings_put_metrics(struct buf *out, const struct told_finding *told, size_t count);
