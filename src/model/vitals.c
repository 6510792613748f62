#include "model/vitals.h"

#include "model/rare.h"
#include "model/tcp_info.h"

static void read_tcp(struct vitals *vitals, const struct sock *sock)
{
	struct tcp_stats tcp;
	size_t len = sock_read_part(sock, PART_TCP_INFO, &tcp, sizeof(tcp));

	vitals->bytes_acked = tcp.bytes_acked;
	vitals->bytes_received = tcp.bytes_received;
	vitals->bytes_sent = tcp.bytes_sent;
	vitals->busy_time = tcp.busy_time;
	vitals->rwnd_limited = tcp.rwnd_limited;
	vitals->sndbuf_limited = tcp.sndbuf_limited;
	vitals->total_retrans = tcp.total_retrans;
	vitals->dsack_dups = tcp.dsack_dups;
	vitals->data_segs_out = tcp.data_segs_out;
	vitals->data_segs_in = tcp.data_segs_in;
	vitals->notsent_bytes = tcp.notsent_bytes;
	vitals->unacked = tcp.unacked;
	vitals->rtt = tcp.rtt;
	vitals->snd_wnd = tcp.snd_wnd;
	if (len >= TCP_STATS_END(bytes_received))
		vitals->has |= VITALS_BYTES;
	if (len >= TCP_STATS_END(data_segs_out))
		vitals->has |= VITALS_TCP;
	if (len >= TCP_STATS_END(sndbuf_limited))
		vitals->has |= VITALS_LIMITS;
}

void vitals_read(struct vitals *vitals, const struct sock *sock)
{
	struct str mptcp = sock_part(sock, PART_MPTCP_INFO);
	struct skmem mem;

	*vitals = (struct vitals){
		.recv_q = sock->recv_q,
		.send_q = sock->send_q,
		.state = sock->state,
	};
	if (sock->table == TABLE_TCP && sock->state != STATE_LISTEN)
		read_tcp(vitals, sock);
	if (mptcp.len >= offsetof(struct mptcp_stats, bytes_acked) + 8 &&
	    sock->state != STATE_LISTEN) {
		vitals->bytes_sent = load_u64(mptcp.ptr + offsetof(struct mptcp_stats, bytes_sent));
		vitals->bytes_received =
			load_u64(mptcp.ptr + offsetof(struct mptcp_stats, bytes_received));
		vitals->bytes_acked =
			load_u64(mptcp.ptr + offsetof(struct mptcp_stats, bytes_acked));
		vitals->has |= VITALS_BYTES;
	}
	if (sock_read_part(sock, PART_SKMEM, &mem, sizeof(mem)) >= sizeof(mem)) {
		vitals->rmem = mem.rmem;
		vitals->wmem_alloc = mem.wmem_alloc;
		vitals->wmem_queued = mem.wmem_queued;
		vitals->drops = mem.drops;
		vitals->has |= VITALS_SKMEM;
	}
}
