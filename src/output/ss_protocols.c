/* ss's -i tokens for MPTCP, SCTP, and TCP as /proc/net tells it. */
#include <stdint.h>
#include <sys/socket.h>

#include <linux/sctp.h>

#include "model/rare.h"
#include "ss_members.h"
#include "ss_tokens.h"

#define MPTCP(name, ...) MEMBER(" " #name ":", struct mptcp_stats, name, __VA_ARGS__)
#define SCTP(label, name, ...) MEMBER(" " label ":", struct sctp_info, sctpi_##name, __VA_ARGS__)

enum {
	INITIAL_RTO_MSEC = 3000
};

static void put_mptcp(const struct ss_line *line)
{
	static const struct member limits[] = {
		MPTCP(subflows),
		MPTCP(add_addr_signal),
		MPTCP(add_addr_accepted),
		MPTCP(subflows_max),
		MPTCP(add_addr_signal_max),
		MPTCP(add_addr_accepted_max),
		{ 0 },
	};
	static const struct member progress[] = {
		MPTCP(token, MEMBER_HEX), MPTCP(write_seq),	   MPTCP(snd_una),
		MPTCP(rcv_nxt),		  MPTCP(local_addr_used),  MPTCP(local_addr_max),
		MPTCP(csum_enabled),	  MPTCP(retransmits),	   MPTCP(bytes_retrans),
		MPTCP(bytes_sent),	  MPTCP(bytes_received),   MPTCP(bytes_acked),
		MPTCP(subflows_total),	  MPTCP(endp_laminar_max), MPTCP(last_data_sent),
		MPTCP(last_data_recv),	  MPTCP(last_ack_recv),	   { 0 },
	};
	struct str info = sock_part(&line->row->sock, PART_MPTCP_INFO);

	ss_put_members(line->out, info, limits, ZEROS_HIDDEN);
	if (field_get(F_mptcp_fallback, line->row).u)
		buf_puts(line->out, " fallback");
	if (field_get(F_mptcp_remote_key, line->row).u)
		buf_puts(line->out, " remote_key");
	ss_put_members(line->out, info, progress, ZEROS_HIDDEN);
}

static void put_sctp_addresses(struct buf *out, const char *label, struct str list)
{
	const size_t size = sizeof(struct sockaddr_storage);

	for (size_t at = 0; at + size <= list.len; at += size) {
		const char *address = list.ptr + at;

		buf_puts(out, at ? "," : label);
		if (load_u16(address) == AF_INET)
			BUF_FMT(out, fmt_ip, address + offsetof(struct sockaddr_in, sin_addr), 4);
		else
			BUF_FMT(out, fmt_ip, address + offsetof(struct sockaddr_in6, sin6_addr),
				16);
	}
}

static void put_sctp(const struct ss_line *line)
{
	static const struct member tag[] = { SCTP("tag", tag, MEMBER_HEX), { 0 } };
	static const struct member rest[] = {
		SCTP("rwnd", rwnd),
		SCTP("unackdata", unackdata),
		SCTP("penddata", penddata),
		SCTP("instrms", instrms),
		SCTP("outstrms", outstrms),
		SCTP("inqueue", inqueue),
		SCTP("outqueue", outqueue),
		SCTP("overerr", overall_error),
		SCTP("maxburst", max_burst),
		SCTP("maxseg", maxseg),
		SCTP("prwnd", peer_rwnd),
		SCTP("ptag", peer_tag, MEMBER_HEX),
		SCTP("pcapable", peer_capable),
		SCTP("psack", peer_sack),
		SCTP("autoclose", s_autoclose),
		SCTP("adapind", s_adaptation_ind),
		SCTP("pdpoint", s_pd_point),
		SCTP("nodelay", s_nodelay),
		SCTP("nofrag", s_disable_fragments),
		SCTP("v4mapped", s_v4mapped),
		SCTP("fraginl", s_frag_interleave),
		{ 0 },
	};
	const struct sock *sock = &line->row->sock;
	struct str info = sock_attr(sock, INET_DIAG_INFO);
	const size_t state_at = offsetof(struct sctp_info, sctpi_state);

	put_sctp_addresses(line->out, " locals:", sock_attr(sock, INET_DIAG_LOCALS));
	put_sctp_addresses(line->out, " peers:", sock_attr(sock, INET_DIAG_PEERS));
	ss_put_members(line->out, info, tag, ZEROS_HIDDEN);
	if (info.len >= state_at + 4 && load_u32(info.ptr + state_at)) {
		buf_puts(line->out, " state:");
		buf_puts(line->out, sctp_state_name(load_u32(info.ptr + state_at)));
	}
	ss_put_members(line->out, info, rest, ZEROS_HIDDEN);
}

static void put_seconds(struct buf *out, const char *label, uint32_t msec)
{
	if (!msec)
		return;
	buf_puts(out, label);
	BUF_FMT(out, fmt_thousandths, msec);
}

/*
 * As ss has it: rto in seconds, "bidir" for an odd count of quick ACKs, and a reordering that /proc
 * never told.
 */
static void put_proc_tcp(const struct ss_line *line)
{
	const struct inet_diag_msg *head = sock_head(&line->row->sock);
	struct str bytes = sock_attr(&line->row->sock, PROC_ATTR_TCP);
	struct buf *out = line->out;
	struct proc_tcp tcp;

	if (bytes.len < sizeof(tcp))
		return;
	memcpy(&tcp, bytes.ptr, sizeof(tcp));
	put_seconds(out, " rto:", tcp.rto == INITIAL_RTO_MSEC ? 0 : tcp.rto);
	put_seconds(out, " ato:", tcp.ato);
	if (tcp.quick_acks / 2)
		buf_put_labelled(out, " qack:", tcp.quick_acks / 2);
	if (tcp.quick_acks / 2 % 2)
		buf_puts(out, " bidir");
	if (tcp.cwnd)
		buf_put_labelled(out, " cwnd:", tcp.cwnd);
	if (tcp.ssthresh > 0)
		buf_put_labelled(out, " ssthresh:", (uint32_t)tcp.ssthresh);
	if (head->idiag_retrans) {
		buf_put_labelled(out, " retrans:", head->idiag_retrans);
		buf_puts(out, "/0");
	}
	buf_puts(out, " reordering:0");
}

void ss_put_protocol_info(const struct ss_line *line)
{
	const struct sock *sock = &line->row->sock;

	if (sock->origin == ORIGIN_PROC)
		put_proc_tcp(line);
	else if (sock->table == TABLE_MPTCP)
		put_mptcp(line);
	else if (sock->table == TABLE_SCTP)
		put_sctp(line);
}

void ss_put_association_state(const struct ss_line *line)
{
	const struct inet_diag_msg *head = sock_head(&line->row->sock);

	buf_puts(line->out, "`- ");
	buf_puts(line->out, sctp_state_name(head->idiag_state));
}
