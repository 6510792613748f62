/* --why: the findings of a short run or of a recording, or with -W their beginnings and ends. */
#include "app/modes.h"
#include "app/sampler.h"
#include "output/findings.h"
#include "output/json.h"

#define USUAL_DURATION (2 * USEC_PER_SEC)
/* For a reader that may be between bursts: its pause, the next burst and the start of a pause. */
#define LONGEST_DURATION (USUAL_PAUSE_MAX + USUAL_DURATION)
/* Often enough to catch states that come and go, such as Nagle's hold. */
#define USUAL_INTERVAL (200 * USEC_PER_MSEC)
/* Of the run's duration. Where samples are dear, there are fewer of them. */
#define CPU_SHARE 0.4

enum {
	PLAIN_ANSWERS_MAX = 12
};

struct inquiry {
	struct session *session;
	struct findings_style style;
	struct chronicle chronicle;
	VEC(struct told_finding) told;
	int64_t began;	  /* monotonic: the first sample */
	int64_t duration; /* of a run that paces itself; else 0 */
	int64_t cpu_used, sample_cost;
	bool may_extend; /* the duration is not the user's */
	bool trouble;
};

static bool is_table(const struct options *options)
{
	return options->format == FORMAT_CSV || options->format == FORMAT_TSV;
}

static void put_one(struct buf *out, const struct inquiry *inquiry, const struct told_finding *told)
{
	const struct options *options = inquiry->session->options;

	if (is_table(options)) {
		findings_put_csv(out, told, format_separator(options->format));
	} else if (options->format == FORMAT_JSON) {
		json_separate(out);
		findings_put_json(out, told);
	} else if (options->format == FORMAT_JSONL) {
		findings_put_json(out, told);
		buf_putc(out, '\n');
	} else {
		findings_put_text(out, told, &inquiry->style);
		if (!told->event)
			buf_putc(out, '\n');
	}
}

static void put_told(const struct inquiry *inquiry)
{
	enum format format = inquiry->session->options->format;
	struct buf *out = &inquiry->session->console->out.buf;

	if (format == FORMAT_PROMETHEUS) {
		findings_put_metrics(out, inquiry->told.items, inquiry->told.len);
		return;
	}
	buf_puts(out, format == FORMAT_JSON ? "[" : "");
	for (size_t i = 0; i < inquiry->told.len; i++)
		put_one(out, inquiry, &inquiry->told.items[i]);
	buf_puts(out, format == FORMAT_JSON ? "]\n" : "");
}

/* A gauge says what holds now, so Prometheus gets each sample's findings and not its events. */
static int stream_sample(struct inquiry *inquiry, const struct conclusions *now, struct error *err)
{
	bool gauges = inquiry->session->options->format == FORMAT_PROMETHEUS;

	inquiry->told.len = 0;
	for (size_t i = 0; gauges && i < now->finding_count; i++)
		*VEC_PUSH(&inquiry->told) = (struct told_finding){ now->findings[i], NULL, now };
	for (size_t i = 0; !gauges && i < now->event_count; i++) {
		const struct finding_event *event = &now->events[i];

		*VEC_PUSH(&inquiry->told) =
			(struct told_finding){ event->finding, event,
					       event->turn == TURN_BEGAN ? now : NULL };
	}
	if (gauges || inquiry->told.len)
		put_told(inquiry);
	return writer_flush(&inquiry->session->console->out, err);
}

/* Spreads the samples that the budget still allows over the time that is left. True at the end. */
static bool pace(struct inquiry *inquiry, struct sampler *sampler)
{
	int64_t now = sampler->tracker.time.mono, left = inquiry->began + inquiry->duration - now;
	int64_t used = clock_cpu(), cost = MAX(used - inquiry->cpu_used, 1);
	int64_t affordable = ((int64_t)(CPU_SHARE * (double)inquiry->duration) - used) / cost;

	inquiry->cpu_used = used;
	inquiry->sample_cost = cost;
	sampler->due = now + MIN(MAX(left / MAX(affordable, 1), USUAL_INTERVAL), left);
	return left < USUAL_INTERVAL / 2 && sampler->tracker.sample > 1;
}

static bool is_unsettled(const struct conclusions *now)
{
	for (size_t i = 0; i < now->finding_count; i++)
		if (now->findings[i]->may_resume)
			return true;
	return false;
}

/* As pace(), but goes on a sample at a time while a stall may yet prove to be a pause. */
static bool pace_until_settled(struct inquiry *inquiry, struct sampler *sampler,
			       const struct conclusions *now)
{
	int64_t watched = sampler->tracker.time.mono - inquiry->began;

	if (!pace(inquiry, sampler))
		return false;
	if (!inquiry->may_extend || watched >= LONGEST_DURATION || !is_unsettled(now))
		return true;
	if (inquiry->duration == USUAL_DURATION)
		notify(&inquiry->session->console->notifier, NOTICE_HINT,
		       "a reader may only be pausing, so this takes a few seconds more");
	inquiry->duration =
		watched + MAX(USUAL_INTERVAL, (int64_t)((double)inquiry->sample_cost / CPU_SHARE));
	sampler->due = inquiry->began + inquiry->duration;
	return false;
}

static int take_sample(void *context, struct sampler *sampler, struct error *err)
{
	struct inquiry *inquiry = context;
	const struct options *options = inquiry->session->options;
	const struct conclusions *now = diagnosis_conclude(sampler->diagnosis);

	doubts_weigh_sample(inquiry->session, &sampler->tracker);
	if (sampler->tracker.sample == 1)
		inquiry->began = sampler->tracker.time.mono;

	bool trouble =
		now->finding_count && verdict_severity(now->findings[0]->verdict) >= SEVERITY_SLOW;

	if (options_ask_why_at(options)) {
		chronicle_add(&inquiry->chronicle, now);
		inquiry->trouble = trouble || now->lapsed_count;
		return 0;
	}
	inquiry->trouble |= trouble;
	if (options->quiet)
		return inquiry->trouble || (inquiry->duration && pace(inquiry, sampler));
	if (options->watch)
		return stream_sample(inquiry, now, err);
	chronicle_add(&inquiry->chronicle, now);
	return inquiry->duration && pace_until_settled(inquiry, sampler, now);
}

static int compare_told(const void *a, const void *b)
{
	return finding_compare(((const struct told_finding *)a)->finding,
			       ((const struct told_finding *)b)->finding);
}

static void put_plain_answers(struct buf *out, const struct inquiry *inquiry,
			      const struct sampler *sampler)
{
	size_t before = out->len;

	TRACKER_FOR_EACH(entry, &sampler->tracker) {
		if (!entry->selected || entry->row.verdict != VERDICT_OK ||
		    entry->sighting == SIGHTING_CLOSED || entry->row.sock.state == STATE_TIME_WAIT)
			continue;
		buf_puts(out, "ok ");
		findings_put_socket(out, &entry->row, &inquiry->style);
		buf_puts(out, "\n   ");
		diagnosis_put_plain(out, sampler->diagnosis, entry);
		buf_putc(out, '\n');
	}
	if (out->len > before)
		buf_putc(out, '\n');
}

static void put_waits(struct buf *out, const struct inquiry *inquiry, const struct sampler *sampler)
{
	wait_list waits = diagnosis_waits(sampler->diagnosis, NULL);

	findings_put_waits(out, &waits, &inquiry->style);
	free(waits.items);
}

/* A filter is a question about those sockets, so they get an answer even if they are well. */
static void put_healthy(struct buf *out, const struct inquiry *inquiry,
			const struct sampler *sampler, const struct conclusions *now)
{
	struct overview overview = diagnosis_overview(sampler->diagnosis);
	uint32_t closed = overview.counts[OCCUPATION_TIME_WAIT];
	bool each = now->judged - closed - overview.counts[OCCUPATION_FINDING] <= PLAIN_ANSWERS_MAX;

	if (each)
		put_plain_answers(out, inquiry, sampler);
	else
		put_waits(out, inquiry, sampler);
	if (!each || closed)
		findings_put_overview(out, &overview, &inquiry->style);
}

static void put_closing(struct buf *out, const struct inquiry *inquiry,
			const struct sampler *sampler, const struct conclusions *now)
{
	if (sampler->query->filter)
		put_healthy(out, inquiry, sampler, now);
	else
		put_waits(out, inquiry, sampler);
	findings_put_counters(out, now, &inquiry->style);
	if (inquiry->trouble) {
		if (out->len > 1 && !memcmp(out->data + out->len - 2, "\n\n", 2))
			out->len--;
		return;
	}
	if (!inquiry->session->options->replay)
		findings_put_leads(out, now, &inquiry->style);
	if (!now->judged && sampler->query->filter) {
		buf_puts(out, "No socket matches the filter, so there is nothing to judge.\n");
		return;
	}
	buf_printf(out, "Nothing is stuck or slow: %u socket%s ", now->judged,
		   now->judged == 1 ? "" : "s");
	if (options_ask_why_at(inquiry->session->options)) {
		buf_puts(out, "at that time");
	} else {
		buf_puts(out, "watched for ");
		finding_put_span(out, sampler->tracker.time.mono - inquiry->began);
	}
	buf_puts(out, ".\n");
}

static void put_summary(struct inquiry *inquiry, const struct sampler *sampler)
{
	const struct options *options = inquiry->session->options;
	const struct conclusions *now = diagnosis_conclude(sampler->diagnosis);

	for (size_t i = 0; i < inquiry->chronicle.episodes.len; i++) {
		const struct episode *episode = &inquiry->chronicle.episodes.items[i];

		if (episode->ended && options_ask_why_at(options))
			continue;
		*VEC_PUSH(&inquiry->told) = (struct told_finding){ &episode->finding, NULL,
								   episode->ended ? NULL : now };
	}
	if (inquiry->told.len)
		qsort(inquiry->told.items, inquiry->told.len, sizeof(*inquiry->told.items),
		      compare_told);
	if (options->top && options->top < inquiry->told.len)
		inquiry->told.len = (size_t)options->top;
	put_told(inquiry);
	if (options->format == FORMAT_TEXT)
		put_closing(&inquiry->session->console->out.buf, inquiry, sampler, now);
}

static void note_blind_spots(struct session *session, const struct sampler *sampler)
{
	const struct conclusions *now = diagnosis_conclude(sampler->diagnosis);

	if (now->nameless && !session->options->quiet &&
	    host_ask(session->host, FACT_HIDDEN_PROCESSES, 0, 0))
		notify(&session->console->notifier, NOTICE_WARNING,
		       "the owners of %u of the sockets cannot be seen without root, nor whether "
		       "they are blocked",
		       now->nameless);
	if (now->unknown)
		notify(&session->console->notifier, NOTICE_WARNING,
		       "%u TCP connections came without tcp_info, so only stalls can be found in "
		       "them",
		       now->unknown);
	if (sampler->tracker.sample == 1)
		notify(&session->console->notifier, NOTICE_WARNING,
		       "most verdicts need two samples, and there was only one");
}

static struct sampler_limits plan_samples(struct inquiry *inquiry)
{
	const struct options *options = inquiry->session->options;
	struct sampler_limits limits = { options->samples, options->duration };

	if (options->watch || options->samples || inquiry->session->source->advance)
		return limits;
	if (!limits.duration)
		limits.duration =
			MAX(USUAL_DURATION, options->interval_given ? options->interval : 0);
	if (options->interval_given)
		return limits;
	inquiry->duration = limits.duration;
	inquiry->may_extend = !options->duration;
	return (struct sampler_limits){ 0 };
}

int mode_why(struct session *session, struct error *err)
{
	const struct options *options = session->options;
	struct inquiry inquiry = {
		.session = session,
		.style = { session->console->screen, options->show.numeric, options->all_netns,
			   options->replay != NULL, session->host },
	};
	struct sampler sampler;

	if (options->columns || options->sort)
		return error_usage(err,
				   "--why prints findings, worst first; to choose columns or an "
				   "order, list the sockets with the filter 'verdict != ok'");
	if (is_table(options) && !options->quiet && !options->show.no_header)
		findings_put_csv_header(&session->console->out.buf, options->watch,
					format_separator(options->format));
	sampler_init(&sampler, session);

	int result = sampler_run(&sampler, plan_samples(&inquiry), take_sample, &inquiry, err);

	if (sampler.diagnosis && !result) {
		if (!options->watch && !options->quiet)
			put_summary(&inquiry, &sampler);
		result = writer_flush(&session->console->out, err);
		note_blind_spots(session, &sampler);
	}
	sampler_free(&sampler);
	chronicle_free(&inquiry.chronicle);
	free(inquiry.told.items);
	return result || !options->quiet || !inquiry.trouble ? result : STATUS_TROUBLE;
}
