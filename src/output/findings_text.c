/* Findings for a person to read. */
#include <time.h>

#include "base/escape.h"
#include "base/scale.h"
#include "output/findings.h"

enum {
	INDENT = 3,
	LABEL_WIDTH = 10,
	WIDEST = 100, /* longer lines are hard to read */
	NARROWEST = 40,
	SOCKETS_LISTED = 4,
	WAITS_LISTED = 3,
};

static void put_styled(struct buf *out, const struct findings_style *style, const char *code,
		       const char *text)
{
	if (style->screen.color)
		buf_printf(out, "\033[%sm%s\033[0m", code, text);
	else
		buf_puts(out, text);
}

static void put_label(struct buf *out, const struct findings_style *style, const char *label)
{
	buf_fill(out, ' ', INDENT);
	if (!label)
		return;
	if (*label)
		put_styled(out, style, "2", label);
	buf_fill(out, ' ', LABEL_WIDTH - strlen(label));
}

/* On a pipe it stays on one line, for grep. The first line has its margin already. */
static void put_wrapped(struct buf *out, const struct findings_style *style, size_t margin,
			const char *text)
{
	size_t column = margin;
	size_t width = style->screen.terminal && style->screen.width >= NARROWEST
			       ? MIN(style->screen.width - 1, WIDEST)
			       : SIZE_MAX;

	for (const char *at = text; *at;) {
		size_t blanks = strspn(at, " ");
		struct str word = { at + blanks, strcspn(at + blanks, " ") };

		at = word.ptr + word.len;
		if (column > margin && column + blanks + text_width(word) > width) {
			buf_putc(out, '\n');
			blanks = margin;
			column = 0;
		}
		buf_fill(out, ' ', blanks);
		buf_put_str(out, word);
		column += blanks + text_width(word);
	}
	buf_putc(out, '\n');
}

/* label may be NULL. */
static void put_paragraph(struct buf *out, const struct findings_style *style, const char *label,
			  const char *text)
{
	put_label(out, style, label);
	put_wrapped(out, style, INDENT + (label ? LABEL_WIDTH : 0), text);
}

static bool put_field(struct buf *out, const char *before, const struct row *row, enum field_id id)
{
	struct value value = field_get(id, row);

	if (value.present) {
		buf_puts(out, before);
		value_put_text(out, fields[id]->type, value, true);
	}
	return value.present;
}

static void put_end(struct buf *out, const struct row *row, enum field_id address,
		    enum field_id port)
{
	bool ipv6 = field_get(address, row).text.len == 16;

	put_field(out, ipv6 ? "[" : "", row, address);
	put_field(out, ipv6 ? "]:" : ":", row, port);
}

void findings_put_socket(struct buf *out, const struct row *row, const struct findings_style *style)
{
	put_field(out, "", row, F_proto);
	put_field(out, " ", row, F_state);
	if (field_get(F_src, row).present) {
		buf_putc(out, ' ');
		put_end(out, row, F_src, F_sport);
		if (field_get(F_dport, row).u) {
			buf_puts(out, " -> ");
			put_end(out, row, F_dst, F_dport);
		}
	} else {
		put_field(out, " ", row, F_path);
		put_field(out, " ", row, F_inode);
		put_field(out, " -> ", row, F_peer_inode);
	}
	if (style->with_netns)
		put_field(out, " in ", row, F_netns);
	if (put_field(out, "  ", row, F_process) && put_field(out, " (", row, F_pid))
		buf_putc(out, ')');
}

static void put_members(struct buf *out, const struct finding *finding,
			const struct findings_style *style)
{
	size_t listed = MIN(finding->member_count, SOCKETS_LISTED);
	bool all_at_fault = true;

	for (size_t i = 0; i < listed; i++)
		all_at_fault &= finding->members[i].at_fault;
	for (size_t i = 0; i < listed; i++) {
		put_label(out, style, i ? "" : "sockets");
		findings_put_socket(out, finding->members[i].row, style);
		buf_puts(out,
			 finding->members[i].at_fault && !all_at_fault ? "  <- cause\n" : "\n");
	}
	if (finding->member_count > listed) {
		put_label(out, style, "");
		buf_printf(out, "and more: 'verdict = %s' selects them\n",
			   verdict_names[finding->verdict]);
	}
}

static void put_time(struct buf *out, int64_t wall, bool with_date)
{
	struct tm local = clock_local(wall);

	if (with_date)
		buf_printf(out, "%d-%02d-%02d ", local.tm_year + 1900, local.tm_mon + 1,
			   local.tm_mday);
	clock_put_time_of_day(out, wall, 0);
}

static void put_period(struct buf *out, const struct told_finding *told,
		       const struct findings_style *style)
{
	const struct finding *finding = told->finding;
	int64_t length = finding->until - finding->since;

	buf_puts(out, told->present ? "since " : "from ");
	put_time(out, finding->since, style->with_date || length > 12 * 3600 * USEC_PER_SEC);
	if (finding->since_is_bound)
		buf_puts(out, " or earlier");
	if (told->present) {
		if (told->present->time - finding->until >= USEC_PER_SEC) {
			buf_puts(out, ", but not in the last ");
			finding_put_span(out, told->present->time - finding->until);
		}
		return;
	}
	buf_puts(out, " to ");
	put_time(out, finding->until, false);
	buf_puts(out, ", over after ");
	finding_put_span(out, length);
}

static void put_verdict(struct buf *out, const struct finding *finding,
			const struct findings_style *style)
{
	static const char *const colors[] = {
		[SEVERITY_INFO] = "1",
		[SEVERITY_SLOW] = "1;33",
		[SEVERITY_STUCK] = "1;31",
	};
	enum severity severity = verdict_severity(finding->verdict);
	AUTO_BUF heading = { 0 };

	buf_printf(&heading, "%-2s %s: %s", finding_mark(finding), severity_names[severity],
		   verdict_names[finding->verdict]);
	put_styled(out, style, colors[severity], buf_cstr(&heading));
}

static void put_body(struct buf *out, const struct finding *finding,
		     const struct findings_style *style)
{
	AUTO_BUF evidence = { 0 };

	put_paragraph(out, style, NULL, finding->summary);
	finding_put_evidence(&evidence, finding, style->exact);
	if (evidence.len)
		put_paragraph(out, style, "evidence", buf_cstr(&evidence));
	put_members(out, finding, style);
	if (*finding->next)
		put_paragraph(out, style, "next", finding->next);
	if (*finding->command) {
		put_label(out, style, "");
		put_styled(out, style, "1", finding->command);
		buf_putc(out, '\n');
	}
}

void findings_put_text(struct buf *out, const struct told_finding *told,
		       const struct findings_style *style)
{
	const struct finding *finding = told->finding;
	const struct finding_event *event = told->event;

	if (event) {
		put_time(out, event->time, style->with_date);
		buf_printf(out, "  %s %s  ", finding->subject, event->text);
		if (event->turn == TURN_ENDED) {
			buf_printf(out, "(%s)\n", verdict_names[finding->verdict]);
			return;
		}
		put_verdict(out, finding, style);
	} else {
		put_verdict(out, finding, style);
		buf_printf(out, "  %s  ", finding->subject);
		put_period(out, told, style);
	}
	buf_putc(out, '\n');
	put_body(out, finding, style);
}

static void put_netns(struct buf *out, uint32_t netns, const struct findings_style *style)
{
	const char *name =
		style->with_netns ? host_ask(style->host, FACT_NETNS_NAME, netns, 0) : NULL;

	buf_puts(out, name ? "namespace " : "the namespace");
	if (name)
		escape_text(out, str_of(name), 0);
}

void findings_put_counters(struct buf *out, const struct conclusions *conclusions,
			   const struct findings_style *style)
{
	const struct counter_rate *last = NULL;

	for (size_t i = 0; i < conclusions->counter_count; i++) {
		const struct counter_rate *counter = &conclusions->counters[i];

		if (!counter->trouble)
			continue;
		if (last && last->netns == counter->netns) {
			buf_puts(out, ", ");
		} else {
			buf_puts(out, last ? ".\nCounters of " : "Counters of ");
			put_netns(out, counter->netns, style);
			buf_puts(out, ": ");
		}
		buf_printf(out, "%s ", counter->label);
		scale_put_number(out, counter->rate);
		buf_puts(out, "/s");
		last = counter;
	}
	if (last)
		buf_puts(out, ".\n");
}

void findings_put_leads(struct buf *out, const struct conclusions *conclusions,
			const struct findings_style *style)
{
	for (size_t i = 0; i < conclusions->counter_count; i++) {
		const struct counter_rate *counter = &conclusions->counters[i];

		if (!counter->netns && !strcmp(counter->name, "TcpAttemptFails"))
			put_wrapped(
				out, style, 0,
				"A refused connection leaves no socket to judge; --trace=reset in "
				"place of --why shows who tries which port.");
	}
}

void findings_put_waits(struct buf *out, const wait_list *waits, const struct findings_style *style)
{
	if (!waits->len)
		return;
	put_wrapped(out, style, 0,
		    "Delivered but not answered (a slow server, or else long polls or one-way "
		    "streams):");
	for (size_t i = 0; i < MIN(waits->len, WAITS_LISTED); i++) {
		AUTO_BUF line = { 0 };

		wait_put_text(&line, &waits->items[i]);
		put_paragraph(out, style, NULL, buf_cstr(&line));
	}
	if (waits->len > WAITS_LISTED)
		buf_printf(out, "%*sand %zu more; a filter narrows them down\n", INDENT, "",
			   waits->len - WAITS_LISTED);
	buf_putc(out, '\n');
}

void findings_put_overview(struct buf *out, const struct overview *overview,
			   const struct findings_style *style)
{
	static const char *const names[OCCUPATION_COUNT] = {
		[OCCUPATION_FINDING] = "with a finding",
		[OCCUPATION_MOVING] = "moving data",
		[OCCUPATION_WAITING] = "with an answer due",
		[OCCUPATION_IDLE] = "quiet",
		[OCCUPATION_LISTENING] = "listening",
		[OCCUPATION_TIME_WAIT] = "in TIME-WAIT",
		[OCCUPATION_OTHER] = "other",
	};
	AUTO_BUF line = { 0 };

	for (size_t i = 0; i < OCCUPATION_COUNT; i++)
		if (overview->counts[i])
			buf_printf(&line, "%s%u %s",
				   line.len ? ", " : "Sockets: ", overview->counts[i], names[i]);
	buf_putc(&line, '.');
	put_wrapped(out, style, 0, buf_cstr(&line));
}
