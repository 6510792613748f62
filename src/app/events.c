#include "app/events.h"

#include <inttypes.h>

#include "app/stop.h"
#include "track/last_owners.h"

enum {
	/* Looking for owners takes at most this share of the time, however large the host. */
	OWNER_SCAN_SHARE = 10,
	LOSS_NOTICE_EVERY = USEC_PER_SEC,
};

struct stream {
	struct session *session;
	struct source *source;
	struct request request;
	struct sink *sink;
	struct error *err;
	enum origin origin;
	/*
	 * Positive once enough has been shown, or -errno. It outlives callbacks that return void.
	 */
	int result;
	uint64_t shown, flushed;
	int64_t time; /* wall clock: the last event or sample */

	struct last_owners owners;
	int64_t refresh_due;
	uint64_t lost_told;
	int64_t loss_notice_due;
};

/* A traced event names its own. */
static bool wants_owners(const struct stream *stream)
{
	return stream->request.needs & NEED_OWNERS && stream->origin == ORIGIN_CLOSED;
}

static int show_event(struct stream *stream, struct row *row, struct error *err)
{
	const struct session *session = stream->session;

	if (!selection_has(&session->query.selection, &row->sock) ||
	    !filter_matches(session->query.filter, row))
		return 0;

	int result = stream->sink->add(stream->sink, row, err);

	stream->time = row->time;
	return ++stream->shown == session->options->samples && !result ? 1 : result;
}

static int take_events(void *context, const struct batch *batch, struct error *err)
{
	struct stream *stream = context;
	struct past past = { .age = -1 };
	struct row row = {
		.host = stream->session->host,
		.past = &past,
		.event = batch->origin == ORIGIN_CLOSED ? EVENT_CLOSED : EVENT_NONE,
	};

	if (batch->origin != stream->origin)
		return 0;
	BATCH_FOR_EACH(msg, batch) {
		int result = row_decode(&row, batch, msg, err);

		if (!result) {
			past.owner = last_owners_get(&stream->owners, sock_key(&row.sock));
			result = show_event(stream, &row, err);
		}
		if (result)
			return result;
	}
	return 0;
}

static void flush(struct stream *stream)
{
	int result = stream->sink->flush(stream->sink, stream->time, stream->err);

	stream->flushed = stream->shown;
	if (result < 0)
		stream->result = result;
}

static void flush_if_due(struct stream *stream)
{
	if (stream->result >= 0 && stream->shown != stream->flushed &&
	    !stream->session->presentation.at_end)
		flush(stream);
}

static void drain(void *context)
{
	struct stream *stream = context;

	if (stream->result || stream->source->advance)
		return;
	stream->result = stream->source->drain(stream->source, take_events, stream, stream->err);
	flush_if_due(stream);
}

static int take_owned(void *context, const struct batch *batch, struct error *err)
{
	struct stream *stream = context;

	if (batch->origin != ORIGIN_DUMP)
		return 0;
	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result)
			return result;
		last_owners_add(&stream->owners, &sock);
	}
	drain(stream);
	return stream->result;
}

/* Events go on being shown meanwhile, so that a long scan does not overflow their queue. */
static void learn_owners(struct stream *stream)
{
	struct host *host = stream->session->host;
	struct request request = { .selection = stream->request.selection };
	const struct breather breather = { drain, stream };

	request.selection.states = STATES_ALL & ~BIT(STATE_TIME_WAIT) & ~BIT(STATE_SYN_RECV);

	int result =
		stream->source->dump(stream->source, &request, take_owned, stream, stream->err);

	if (!result)
		result = last_owners_settle(&stream->owners, host, &breather, stream->err);
	if (result)
		stream->result = result;
}

/* Names and owners change while events stream. */
static void refresh(struct stream *stream)
{
	struct host *host = stream->session->host;
	int64_t start = clock_mono();

	if (host->refresh)
		host->refresh(host);
	if (wants_owners(stream))
		learn_owners(stream);
	stream->refresh_due = start + MAX(stream->session->options->interval,
					  (clock_mono() - start) * OWNER_SCAN_SHARE);
}

static void tell_losses(struct stream *stream)
{
	if (stream->source->lost == stream->lost_told)
		return;
	stream->lost_told = stream->source->lost;
	stream->loss_notice_due = clock_mono() + LOSS_NOTICE_EVERY;
	notify(&stream->session->console->notifier, NOTICE_WARNING,
	       "lost %" PRIu64 " events in all: they came faster than they could be shown",
	       stream->lost_told);
}

/* Once, at the end: on a busy host the count rises all the time, whatever the filter. */
static void tell_skipped(const struct stream *stream)
{
	if (stream->source->skipped)
		notify(&stream->session->console->notifier, NOTICE_WARNING,
		       "up to %" PRIu64 " events are missing: the kernel skips one that interrupts "
		       "the tracing of another",
		       stream->source->skipped);
}

/* The nearest of the things that are due at a time of their own. */
static int64_t next_deadline(const struct stream *stream, int64_t end)
{
	end = MIN(end, stream->refresh_due);
	if (stream->source->lost != stream->lost_told)
		end = MIN(end, stream->loss_notice_due);
	return end;
}

static void follow(struct stream *stream, int fd)
{
	int64_t duration = stream->session->options->duration;
	int64_t end = duration ? clock_mono() + duration : INT64_MAX;

	while (!stream->result && !stop_requested() && clock_mono() < end) {
		/* Standard output reports only that its reader has left. */
		struct pollfd fds[] = { { fd, POLLIN }, { stream->session->console->out.fd } };
		int ready = poll_until(fds, ARRAY_LEN(fds), next_deadline(stream, end));

		if (ready < 0 && ready != -EINTR)
			stream->result = error_set(stream->err, -ready, "cannot wait for events");
		else if (fds[1].revents)
			stream->result = error_set(stream->err, EPIPE, "cannot write");
		drain(stream);
		if (!stream->result && clock_mono() >= stream->refresh_due)
			refresh(stream);
		if (clock_mono() >= stream->loss_notice_due)
			tell_losses(stream);
	}
}

static void run_live(struct stream *stream)
{
	struct source *source = stream->source;
	int fd = source->subscribe(source, &stream->request, stream->err);

	if (fd < 0) {
		stream->result = fd;
		return;
	}
	follow(stream, fd);
	drain(stream);
	source->unsubscribe(source);
	drain(stream);
}

static void run_replay(struct stream *stream)
{
	struct source *source = stream->source;
	int64_t duration = stream->session->options->duration, end = INT64_MAX;

	for (bool first = true; !stream->result && !stop_requested(); first = false) {
		struct moment time;
		int more = source->advance(source, &time, stream->err);

		if (more <= 0 || time.mono > end) {
			stream->result = MIN(more, 0);
			return;
		}
		if (first && duration)
			end = time.mono + duration;
		stream->result =
			source->dump(source, &stream->request, take_events, stream, stream->err);
		flush_if_due(stream);
		if (!stream->result && wants_owners(stream))
			learn_owners(stream);
	}
}

/* A test of what is never there would silently match nothing, and its negation everything. */
static bool tests_what_closes_lack(const struct filter *filter)
{
	static const enum field_id lacking[] = {
		F_fwmark, F_cgroup, F_unit,   F_container, F_pod,
		F_uid,	  F_user,   F_recv_q, F_send_q,	   F_inode
	};

	for (size_t i = 0; i < ARRAY_LEN(lacking); i++)
		if (filter_tests(filter, lacking[i]))
			return true;
	return filter_needs(filter) & (NEED_CC | NEED_SKMEM | NEED_TOS | NEED_PAST);
}

static int check_request(const struct stream *stream, struct error *err)
{
	if (!stream->request.selection.protos)
		return error_usage(err,
				   "only TCP and UDP sockets have events, and neither is selected");
	if (stream->origin == ORIGIN_CLOSED &&
	    tests_what_closes_lack(stream->session->query.filter))
		return error_invalid(err,
				     "the filter tests something that a close event does not tell");
	return 0;
}

int events_run(struct session *session, struct sink *sink, struct error *err)
{
	struct stream stream = {
		.session = session,
		.source = session->source,
		.request = session->plan.request,
		.sink = sink,
		.err = err,
		.origin = session->options->trace ? ORIGIN_TRACE : ORIGIN_CLOSED,
		.time = clock_now().wall,
	};

	stream.request.selection.protos &= BIT(PROTO_TCP) | BIT(PROTO_UDP);
	stream.request.needs |= NEED_CLOSES;
	stream.result = check_request(&stream, err);
	if (stream.result)
		return stream.result;
	stop_signals_catch();
	if (stream.source->advance)
		run_replay(&stream);
	else
		run_live(&stream);
	if (stream.result >= 0 && session->presentation.at_end)
		flush(&stream);
	tell_losses(&stream);
	tell_skipped(&stream);
	last_owners_free(&stream.owners);
	return MIN(stream.result, 0);
}
