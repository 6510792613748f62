/* -K: closes the sockets that match, and lists those that it closed. */
#include "app/modes.h"
#include "field/endpoint.h"
#include "query/row_copy.h"
#include "source/destroy.h"

enum {
	FAILURES_SHOWN = 20
};

/*
 * Nothing is closed until the dump has ended well: closing shifts the chain that a dump resumes
 * in, which would hide sockets.
 */
struct targets {
	struct sink sink;
	struct arena arena;
	VEC(const struct row *) rows;
};

struct closing {
	struct session *session;
	struct destroyer destroyer;
	struct map closed; /* keys from ports_key() */
	size_t failures;
};

static int add_target(struct sink *sink, const struct row *row, struct error *err)
{
	struct targets *targets = CONTAINER_OF(sink, struct targets, sink);

	*VEC_PUSH(&targets->rows) = row_copy(row, arena_alloc(&targets->arena, row_copy_size(row)));
	return 0;
}

static uint64_t ports_key(const struct sock *sock, uint32_t sport, uint32_t dport)
{
	return (uint64_t)sock->netns << 32 | sport << 16 | dport;
}

/* Closing one end resets the other, and closing a listener resets what it had not accepted. */
static bool fell_with_another(const struct closing *closing, const struct sock *sock)
{
	return sock->table == TABLE_TCP && sock->dport &&
	       (map_get(&closing->closed, ports_key(sock, sock->dport, sock->sport)) != MAP_NONE ||
		map_get(&closing->closed, ports_key(sock, sock->sport, 0)) != MAP_NONE ||
		map_get(&closing->closed, ports_key(sock, sock->dport, 0)) != MAP_NONE);
}

static int close_row(struct closing *closing, const struct row *row, struct error *err)
{
	const struct sock *sock = &row->sock;
	const char *absent = filter_absent_field(closing->session->query.filter, row);
	int result = destroy_check(sock, err);

	if (!result && absent)
		return error_invalid(err, "it has no %s, which the filter tests", absent);
	if (result < 0 || closing->session->options->dry_run)
		return result;
	result = destroy_socket(&closing->destroyer, sock, err);
	if (result == -ENOENT && fell_with_another(closing, sock))
		return 0;
	if (!result && sock->table == TABLE_TCP)
		map_set(&closing->closed, ports_key(sock, sock->sport, sock->dport), 0);
	return result;
}

static void report(const struct row *row, const char *reason)
{
	AUTO_BUF line = { 0 };

	buf_puts(&line, "not closed: ");
	buf_put_str(&line, sock_netid(&row->sock));
	for (enum end end = END_LOCAL; end <= END_PEER; end++) {
		buf_putc(&line, ' ');
		endpoint_put(&line, row, end, 0);
	}
	buf_printf(&line, " (%s)", reason);
	console_complain(buf_cstr(&line));
}

/* A reader that leaves early ends the listing, but must not decide which sockets survive. */
static int close_targets(struct closing *closing, const struct targets *targets, int64_t time,
			 struct error *err)
{
	struct session *session = closing->session;
	struct sink *sink = presentation_sink(&session->presentation, session->console);
	int printed = 0;

	for (size_t i = 0; i < targets->rows.len; i++) {
		const struct row *row = targets->rows.items[i];
		struct error reason;

		if (close_row(closing, row, &reason) < 0) {
			if (closing->failures++ < FAILURES_SHOWN)
				report(row, reason.text);
		} else if (!printed) {
			printed = sink->add(sink, row, err);
		}
	}
	if (printed >= 0)
		printed = sink->flush(sink, time, err);
	sink->free(sink);
	if (printed >= 0)
		printed = writer_flush(&session->console->out, err);
	if (!closing->failures || (printed < 0 && printed != -EPIPE))
		return printed;
	return error_invalid(err, "%zu of %zu matching sockets %s closed", closing->failures,
			     targets->rows.len,
			     session->options->dry_run ? "would not be" : "were not");
}

static int check_intent(const struct session *session, struct error *err)
{
	const struct query *query = &session->query;

	if (getenv("TCPDIAG_FILE"))
		return error_usage(err, "-K closes live sockets, and TCPDIAG_FILE is set");
	if (!query->filter && !query->has_state_words)
		return error_usage(err,
				   "-K needs a filter expression, such as \"dst 192.0.2.7\"; to "
				   "close everything, write \"state all --force\"");
	if (session->options->force)
		return 0;
	if (!query->is_specific)
		return error_usage(err,
				   "-K needs --force when states or a wildcard alone choose the "
				   "sockets; is a variable unset?");
	if (session->options->all_netns)
		return error_usage(err, "-K needs --force with --all-netns");
	return 0;
}

int mode_kill(struct session *session, struct error *err)
{
	struct targets targets = { .sink.add = add_target };
	struct closing closing = { .session = session };
	int64_t time = 0;
	int result = check_intent(session, err);

	if (!result)
		result = session_list(session, &targets.sink, &time, err);
	if (result >= 0) {
		session_note_hidden(session);
		result = close_targets(&closing, &targets, time, err);
	}
	destroyer_free(&closing.destroyer);
	map_free(&closing.closed);
	free(targets.rows.items);
	arena_free(&targets.arena);
	return MIN(result, STATUS_DONE);
}
