/* How sockets, times and problems read, wherever they are shown. */
#include <time.h>

#include "base/escape.h"
#include "base/scale.h"
#include "field/endpoint.h"
#include "state.h"

struct holders holders_of(const struct tracked *entry)
{
	struct holders holders = row_holders(&entry->row);
	const struct tracked *listener = entry->listener;

	if (!holders.count && listener && listener->row.sock.sport == entry->row.sock.sport)
		return row_holders(&listener->row);
	return holders;
}

void put_process(struct buf *out, const struct tracked *entry, bool with_pid)
{
	struct holders holders = holders_of(entry);

	escape_text(out, str_of(holders.count ? holders.items->name : "-"), 0);
	if (holders.count && with_pid)
		buf_put_labelled(out, " ", holders.items->pid);
}

void put_endpoint(struct buf *out, const struct view *view, const struct tracked *entry,
		  enum end end)
{
	endpoint_put(out, &entry->row, end, (view->names & NAME_HOSTS) | NAME_UNMAPPED);
}

void put_socket(struct buf *out, const struct view *view, const struct tracked *entry)
{
	const struct tracked *peer = tracked_of_row(entry->row.peer);

	if (holders_of(entry).count) {
		put_process(out, entry, true);
		buf_puts(out, "  ");
	}
	buf_put_str(out, sock_netid(&entry->row.sock));
	buf_putc(out, ' ');
	put_endpoint(out, view, entry, END_LOCAL);
	if (!entry->row.sock.dport)
		return;
	buf_puts(out, " → ");
	put_endpoint(out, view, entry, END_PEER);
	if (peer && holders_of(peer).count) {
		buf_puts(out, "  ");
		put_process(out, peer, true);
	}
}

void put_final_totals(struct buf *out, const struct tracked *entry, int width)
{
	struct vitals totals = tracked_totals(entry);

	/* bytes_acked also counts SYN and FIN, and old kernels have no bytes_sent. */
	uint64_t sent = totals.bytes_sent || totals.bytes_acked <= 2
				? MIN(totals.bytes_sent, totals.bytes_acked)
				: totals.bytes_acked;

	if (!sent && !totals.bytes_received) {
		buf_puts(out, "closed");
		return;
	}

	size_t start = out->len;

	buf_puts(out, width >= 30 ? "closed: ↓" : "↓");
	scale_put_bytes(out, (double)totals.bytes_received);
	buf_puts(out, " ↑");
	scale_put_bytes(out, (double)sent);
	if (!width || (int)text_width((struct str){ out->data + start, out->len - start }) <= width)
		return;
	/* One whole number says more than two cut ones. */
	out->len = start;
	buf_puts(out, sent > totals.bytes_received ? "↑" : "↓");
	scale_put_bytes(out, (double)MAX(sent, totals.bytes_received));
}

void put_local_time(struct buf *out, int64_t wall, const char *format)
{
	struct tm tm = clock_local(wall);
	size_t len = strftime(buf_reserve(out, FMT_MAX), FMT_MAX, format, &tm);

	out->len += len;
}

void put_duration(struct buf *out, int64_t usec)
{
	uint64_t seconds = ((uint64_t)MAX(usec, 0) + USEC_PER_SEC / 2) / USEC_PER_SEC;

	if (seconds < 120) {
		buf_put_u64(out, seconds);
		buf_putc(out, 's');
	} else if (seconds < 120 * 60) {
		buf_put_u64(out, seconds / 60);
		buf_puts(out, "min");
	} else {
		buf_put_u64(out, seconds / 3600);
		buf_putc(out, 'h');
	}
}

void put_problem_age(struct buf *out, const struct view *view, const struct problem *problem)
{
	const struct finding *finding = &problem->finding;

	put_duration(out, (problem->recovering ? finding->until : scene_of(view)->time) -
				  finding->since);
	if (finding->since_is_bound)
		buf_putc(out, '+');
}

/* In at most 12 columns. */
static const char *brief_verdict(const struct line *line)
{
	static const char *const briefs[VERDICT_COUNT] = {
		[VERDICT_READER_STOPPED] = "not reading",
		[VERDICT_ZERO_WINDOW] = "zero window",
		[VERDICT_ACCEPT_STALLED] = "not accepted",
		[VERDICT_ACCEPT_QUEUE_FULL] = "queue full",
		[VERDICT_CONNECT_UNANSWERED] = "no answer",
		[VERDICT_PEER_SILENT] = "peer silent",
		[VERDICT_MTU_BLACKHOLE] = "MTU hole?",
		[VERDICT_LOCAL_DROP] = "local drop",
		[VERDICT_PORTS_EXHAUSTED] = "out of ports",
		[VERDICT_READER_SLOW] = "slow reader",
		[VERDICT_RCVBUF_SMALL] = "small rcvbuf",
		[VERDICT_PEER_WINDOW] = "peer window",
		[VERDICT_SNDBUF_SMALL] = "small sndbuf",
		[VERDICT_LOSS] = "packet loss",
		[VERDICT_NAGLE_DELAY] = "Nagle delay",
		[VERDICT_UDP_DROPS] = "dropping",
		[VERDICT_CLOSE_WAIT_LEAK] = "never closed",
		[VERDICT_DNS_UNANSWERED] = "DNS silent?",
	};
	enum verdict verdict = line->problem->finding.verdict;

	if (verdict == VERDICT_READER_STOPPED && !line->at_fault && line->entry) {
		/* A request may lie unread with nothing held up behind it. */
		if (line->group)
			return line->group->totals[TOTAL_SEND_Q] > 0 ? "send blocked" : "waiting";
		if (!line->entry->row.sock.send_q)
			return "waiting";
		return window_is_zero(line->entry) ? "zero window" : "blocked";
	}
	if (verdict == VERDICT_READER_SLOW && !line->at_fault && line->entry)
		return "held back";
	/* Beside a connection's empty queues, "queue full" would read as a mistake. */
	if (verdict == VERDICT_ACCEPT_QUEUE_FULL && !line->group && line->entry &&
	    line->entry->row.sock.state == STATE_ESTABLISHED)
		return briefs[VERDICT_ACCEPT_STALLED];
	return briefs[verdict] ? briefs[verdict] : verdict_names[verdict];
}

unsigned put_problem(struct buf *out, const struct line *line, int width)
{
	const char *phrase = line->problem->finding.phrase;

	if (line->problem->recovering)
		phrase = "recovering";
	else if (text_width(str_of(phrase)) > (size_t)width)
		phrase = brief_verdict(line);
	buf_puts(out, phrase);
	return problem_style(line->problem);
}

unsigned severity_style(enum severity severity)
{
	static const unsigned styles[] = {
		[SEVERITY_NONE] = INK_GOOD,
		[SEVERITY_INFO] = INK_ACCENT,
		[SEVERITY_SLOW] = INK_SLOW | STYLE_BOLD,
		[SEVERITY_STUCK] = INK_STUCK | STYLE_BOLD,
	};

	return styles[severity];
}

unsigned problem_style(const struct problem *problem)
{
	return severity_style(problem->recovering ? SEVERITY_NONE
						  : verdict_severity(problem->finding.verdict));
}
