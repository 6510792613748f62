#include "trace.h"

#include "define.h"
#include "model/trace.h"

#define IN_EVENT(member) IN_PART(PART_TRACE, struct trace_event, member)
#define TRACED(member) .from = IN_EVENT(member)

static const char *const reset_sides[] = { "local", "peer", NULL };

static uint8_t event_byte(const struct sock *sock, size_t offset)
{
	struct str event = sock_part(sock, PART_TRACE);

	return event.ptr ? (uint8_t)event.ptr[offset] : 0;
}

#define EVENT_BYTE(sock, member) event_byte(sock, offsetof(struct trace_event, member))

static struct value name_old_state(const struct sock *sock, uint64_t number)
{
	return number ? value_of_word(state_names, number) : VALUE_ABSENT;
}

static struct value name_kind(const struct sock *sock, uint64_t number)
{
	return value_of_word(trace_kind_names, number);
}

static struct value if_known(const struct sock *sock, uint64_t number)
{
	return number != TRACE_UNKNOWN_TIME ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value of_socket(const struct sock *sock, uint64_t number)
{
	return EVENT_BYTE(sock, flags) & TRACE_HAS_SOCKET ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value of_segment(const struct sock *sock, uint64_t number)
{
	return EVENT_BYTE(sock, flags) & TRACE_HAS_SEGMENT ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value get_reset_by(const struct row *row)
{
	const struct sock *sock = &row->sock;

	if (!sock_has_part(sock, PART_TRACE) || EVENT_BYTE(sock, kind) != TRACE_RESET)
		return VALUE_ABSENT;
	return value_of_text(reset_sides[!!(EVENT_BYTE(sock, flags) & TRACE_RECEIVED)]);
}

/* The fields that an event carries in a place of its own. */
static const struct {
	struct place from;
	struct value (*refine)(const struct sock *sock, uint64_t number);
} carried[FIELD_COUNT] = {
	[F_event] = { IN_EVENT(kind), name_kind },
	[F_time] = { IN_EVENT(time), if_known },
	[F_age] = { IN_EVENT(age), if_known },
	[F_bytes_acked] = { IN_EVENT(bytes_acked), of_socket },
	[F_bytes_received] = { IN_EVENT(bytes_received), of_socket },
	[F_cwnd] = { IN_EVENT(cwnd), of_socket },
	[F_ssthresh] = { IN_EVENT(ssthresh), unless_unset },
	[F_snd_wnd] = { IN_EVENT(snd_wnd), of_socket },
	[F_rcv_wnd] = { IN_EVENT(rcv_wnd), of_socket },
	[F_rtt] = { IN_EVENT(rtt), unless_zero },
	[F_mss] = { IN_EVENT(mss), of_socket },
	[F_total_retrans] = { IN_EVENT(total_retrans), of_socket },
};

/* Before and after a connection, the sequence numbers that give its queues mean nothing. */
static bool has_queues(const struct sock *sock)
{
	const uint32_t unsynchronized =
		BIT(STATE_CLOSE) | BIT(STATE_LISTEN) | BIT(STATE_SYN_SENT) | BIT(STATE_SYN_RECV);

	return !((BIT(sock->state) | BIT(EVENT_BYTE(sock, old_state) & 15)) & unsynchronized);
}

bool trace_field_get(enum field_id id, const struct row *row, struct value *value)
{
	const struct sock *sock = &row->sock;
	uint64_t number;

	if (!sock_has_part(sock, PART_TRACE))
		return false;
	*value = VALUE_ABSENT;
	if (id == F_recv_q || id == F_send_q)
		return !has_queues(sock);
	if (id == F_cookie)
		return !sock->cookie;
	if (!carried[id].refine || !place_read(&carried[id].from, sock, &number))
		return false;
	*value = carried[id].refine(sock, number);
	return true;
}

#define GROUP GROUP_TRACE
#include "field/trace.def"
