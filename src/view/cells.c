#include <time.h>

#include "base/escape.h"
#include "field/endpoint.h"
#include "state.h"

struct value column_value(struct view *view, const struct column *column, const struct line *line)
{
	if (column->value)
		return column->value(view, column, line);
	return line->entry ? field_get(column->field, &line->entry->row) : VALUE_ABSENT;
}

enum type column_type(const struct column *column)
{
	return column->value ? column->type : fields[column->field]->type;
}

unsigned column_put(struct buf *out, struct view *view, const struct column *column,
		    const struct line *line, int width)
{
	if (column->text)
		return column->text(out, view, column, line, width);

	struct value value = column_value(view, column, line);
	enum type type = column_type(column);
	bool nothing = !value.present || (!type_is_text(type) && !value.u);
	/* The usual rates and times stay scaled: their last digits would only flicker. */
	bool exact = view->setup.exact && (column->exact || type == TYPE_BYTES);

	if (nothing && value.present)
		buf_putc(out, '0');
	else
		value_put_text(out, type, value, exact);
	return nothing ? INK_DIM : INK_PLAIN;
}

bool column_equal(const struct column *a, const struct column *b)
{
	return !strcmp(a->title, b->title) && a->field == b->field;
}

bool line_of_entry(const struct view *view, const struct tracked *entry, struct line *line)
{
	if (entry) {
		line->entry = entry;
		line->problem = scene_problem_of(scene_of(view), entry->key, &line->at_fault);
	}
	return entry;
}

struct holders holders_of(const struct tracked *entry)
{
	struct holders holders = row_holders(&entry->row);
	const struct tracked *listener = entry->listener;

	if (!holders.count && listener && listener->row.sock.sport == entry->row.sock.sport)
		return row_holders(&listener->row);
	return holders;
}

static void put_holder(struct buf *out, const struct holder *holder, bool with_pid)
{
	escape_text(out, str_of(holder->name), 0);
	if (with_pid)
		buf_put_labelled(out, " ", holder->pid);
}

void put_process(struct buf *out, const struct tracked *entry, bool with_pid)
{
	struct holders holders = holders_of(entry);

	if (holders.count)
		put_holder(out, holders.items, with_pid);
	else
		buf_putc(out, '-');
}

void put_endpoint(struct buf *out, const struct view *view, const struct tracked *entry,
		  enum end end)
{
	endpoint_put(out, &entry->row, end, view->names & ~(unsigned)NAME_SERVICES);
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

struct value value_of_amount(enum type type, double amount)
{
	return type_is_real(type) ? value_of_real(amount)
				  : value_of_u64((uint64_t)MIN(amount, (double)INT64_MAX));
}

void put_local_time(struct buf *out, int64_t wall, const char *format)
{
	time_t seconds = (time_t)(wall / USEC_PER_SEC);
	struct tm tm = { 0 };

	localtime_r(&seconds, &tm);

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
	put_duration(out, scene_of(view)->time - problem->finding.since);
	if (problem->finding.since_is_bound)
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

	if (verdict == VERDICT_READER_STOPPED && !line->at_fault && line->group)
		return "send blocked";
	if (verdict == VERDICT_READER_STOPPED && !line->at_fault && line->entry)
		return window_is_zero(line->entry) ? "zero window" : "blocked";
	return briefs[verdict] ? briefs[verdict] : verdict_names[verdict];
}

unsigned put_problem(struct buf *out, const struct line *line, int width)
{
	const char *phrase = line->problem->finding.phrase;

	buf_puts(out, text_width(str_of(phrase)) <= (size_t)width ? phrase : brief_verdict(line));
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
	return severity_style(verdict_severity(problem->finding.verdict));
}
