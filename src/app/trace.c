#include "app/trace.h"

#include "app/session.h"
#include "source/trace.h"

#define WINDOW_KINDS (BIT(TRACE_CWND) | BIT(TRACE_ACK))

int trace_parse_kinds(const char *list, struct error *err)
{
	int kinds = 0;

	if (!*list)
		return BIT(TRACE_STATE) | BIT(TRACE_RETRANSMIT) | BIT(TRACE_RESET);
	for (list += strspn(list, ", "); *list || !kinds; list += strspn(list, ", ")) {
		size_t len = strcspn(list, ", ");
		enum trace_kind kind = 0;

		while (kind < TRACE_KIND_COUNT &&
		       !str_spells((struct str){ list, len }, trace_kind_names[kind]))
			kind++;
		if (kind == TRACE_KIND_COUNT)
			return error_usage(err,
					   "--trace: \"%.*s\" is none of state, retransmit, reset, "
					   "cwnd or ack",
					   (int)MIN(len, 100), list);
		kinds |= BIT(kind);
		list += len;
	}
	return kinds;
}

const char *trace_default_columns(const struct options *options)
{
#define WHO "time,event,src,sport,dst,dport,"
#define LIFE "old_state,state,state_time,reset_by,bytes_acked,bytes_received,"
#define WINDOWS "cwnd,ssthresh,snd_wnd,rcv_wnd,rtt"
	uint32_t kinds = options->trace_kinds;

	if (kinds == BIT(TRACE_RETRANSMIT))
		return WHO "state,seq,length,segments,total_retrans,cwnd,rtt,process,pid";
	if (kinds == BIT(TRACE_RESET))
		return WHO "reset_by,state,age,bytes_acked,bytes_received,process,pid";
	if (!(kinds & WINDOW_KINDS))
		return WHO LIFE "total_retrans,process,pid";
	if (kinds & ~WINDOW_KINDS)
		return WHO LIFE WINDOWS;
	return kinds & BIT(TRACE_ACK) ? WHO WINDOWS ",snd_una,snd_nxt,seq,length" : WHO WINDOWS;
}

int session_attach_trace(struct session *session, struct error *err)
{
	const struct options *options = session->options;

	return source_trace_new(&session->source, options->trace_kinds, options->all_netns, err);
}
