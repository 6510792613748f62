#include "model/rare.h"

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/tipc_netlink.h>
#include <linux/vm_sockets_diag.h>
#include <linux/xdp_diag.h>

#include "decode.h"
#include "model/tcp_info.h"

static bool attrs_are_whole(const struct sock *sock)
{
	struct attr_walk walk = { .rest = sock_part(sock, PART_ATTRS) };

	while (attr_next(&walk))
		continue;
	return !walk.rest.len;
}

static void take_uid(struct sock *sock, struct str uid)
{
	sock->uid = payload_u32(uid);
	if (uid.len >= 4)
		sock->has |= HAS_UID;
}

/* These families count their queues in memory. */
static void take_memory(struct sock *sock, unsigned meminfo_type)
{
	struct str meminfo = sock_attr(sock, meminfo_type);
	struct str queues = sock_attr(sock, PROC_ATTR_QUEUES);

	if (meminfo.ptr) {
		struct skmem mem;

		sock_set_part(sock, PART_SKMEM, meminfo);
		sock_read_part(sock, PART_SKMEM, &mem, sizeof(mem));
		sock->recv_q = mem.rmem;
		sock->send_q = mem.wmem_alloc;
		sock->has |= HAS_QUEUES;
	} else if (queues.len >= sizeof(struct proc_queues)) {
		sock->recv_q = load_u32(queues.ptr + offsetof(struct proc_queues, recv_q));
		sock->send_q = load_u32(queues.ptr + offsetof(struct proc_queues, send_q));
		sock->has |= HAS_QUEUES;
	}
}

bool decode_netlink(struct sock *sock)
{
	const struct netlink_diag_msg *head = sock_head(sock);

	sock->proto = PROTO_NETLINK;
	sock->family = AF_NETLINK;
	sock->state = STATE_CLOSE;
	sock->inode = head->ndiag_ino;
	sock->sport = head->ndiag_portid;
	if (head->ndiag_state == NETLINK_CONNECTED) {
		sock->dport = head->ndiag_dst_portid;
		sock->has |= HAS_DPORT;
	}
	sock_set_cookie(sock, head->ndiag_cookie);
	take_memory(sock, NETLINK_DIAG_MEMINFO);
	return head->ndiag_family == AF_NETLINK && attrs_are_whole(sock);
}

bool decode_packet(struct sock *sock)
{
	const struct packet_diag_msg *head = sock_head(sock);

	sock->proto = head->pdiag_type == SOCK_RAW ? PROTO_PACKET_RAW : PROTO_PACKET_DGRAM;
	sock->family = AF_PACKET;
	sock->state = STATE_CLOSE;
	sock->inode = head->pdiag_ino;
	sock->ifindex = payload_u32(sock_attr(sock, PACKET_DIAG_INFO));
	sock->sport = sock->ifindex;
	sock_set_cookie(sock, head->pdiag_cookie);
	take_uid(sock, sock_attr(sock, PACKET_DIAG_UID));
	take_memory(sock, PACKET_DIAG_MEMINFO);
	sock->send_q = 0;
	return head->pdiag_family == AF_PACKET && attrs_are_whole(sock);
}

bool decode_vsock(struct sock *sock)
{
	const struct vsock_diag_msg *head = sock_head(sock);

	sock->proto = head->vdiag_type == SOCK_DGRAM ? PROTO_VSOCK_DGRAM : PROTO_VSOCK_STREAM;
	sock->family = AF_VSOCK;
	sock->state = head->vdiag_state;
	sock->inode = head->vdiag_ino;
	sock->sport = head->vdiag_src_port;
	sock->dport = head->vdiag_dst_port;
	sock->has = HAS_DPORT;
	sock_set_cookie(sock, head->vdiag_cookie);
	sock_set_part(sock, PART_SHUTDOWN, (struct str){ (const char *)&head->vdiag_shutdown, 1 });
	return head->vdiag_family == AF_VSOCK && attrs_are_whole(sock);
}

struct str vsock_netid(const struct sock *sock)
{
	const struct vsock_diag_msg *head = sock_head(sock);

	if (head->vdiag_type == SOCK_STREAM)
		return str_of("v_str");
	return str_of(head->vdiag_type == SOCK_DGRAM ? "v_dgr" : "???");
}

struct str sock_tipc_attr(const struct sock *sock, unsigned type)
{
	return attr_find(sock_attr(sock, TIPC_NLA_SOCK), type);
}

bool decode_tipc(struct sock *sock)
{
	struct str cookie = sock_tipc_attr(sock, TIPC_NLA_SOCK_COOKIE);
	struct str queues = sock_tipc_attr(sock, TIPC_NLA_SOCK_STAT);
	struct str peer = sock_tipc_attr(sock, TIPC_NLA_SOCK_CON);
	uint32_t state = payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_TIPC_STATE));

	sock->proto = PROTO_TIPC;
	sock->family = AF_TIPC;
	sock->state = (uint8_t)MIN(state, STATE_COUNT);
	sock->inode = payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_INO));
	sock->sport = payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_REF));
	sock->dport = payload_u32(attr_find(peer, TIPC_NLA_CON_SOCK));
	sock->recv_q = payload_u32(attr_find(queues, TIPC_NLA_SOCK_STAT_RCVQ));
	sock->send_q = payload_u32(attr_find(queues, TIPC_NLA_SOCK_STAT_SENDQ));
	sock->has = (peer.ptr ? HAS_DPORT : 0) | (queues.ptr ? HAS_QUEUES : 0);
	take_uid(sock, sock_tipc_attr(sock, TIPC_NLA_SOCK_UID));
	if (cookie.len >= 8) {
		sock->cookie = load_u64(cookie.ptr);
		sock->has |= HAS_COOKIE;
	}
	return sock_attr(sock, TIPC_NLA_SOCK).ptr && attrs_are_whole(sock);
}

struct str tipc_netid(const struct sock *sock)
{
	switch (payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_TYPE))) {
	case SOCK_STREAM:
		return str_of("ti_st");
	case SOCK_DGRAM:
		return str_of("ti_dg");
	case SOCK_RDM:
		return str_of("ti_rd");
	case SOCK_SEQPACKET:
		return str_of("ti_sq");
	default:
		return str_of("???");
	}
}

bool decode_xdp(struct sock *sock)
{
	const struct xdp_diag_msg *head = sock_head(sock);
	struct str info = sock_attr(sock, XDP_DIAG_INFO);

	sock->proto = PROTO_XDP;
	sock->family = AF_XDP;
	sock->state = STATE_CLOSE;
	sock->inode = head->xdiag_ino;
	if (info.len >= sizeof(struct xdp_diag_info)) {
		sock->ifindex = load_u32(info.ptr + offsetof(struct xdp_diag_info, ifindex));
		sock->sport = load_u32(info.ptr + offsetof(struct xdp_diag_info, queue_id));
	}
	sock_set_cookie(sock, head->xdiag_cookie);
	take_uid(sock, sock_attr(sock, XDP_DIAG_UID));
	take_memory(sock, XDP_DIAG_MEMINFO);
	sock->send_q = 0;
	return head->xdiag_family == AF_XDP && attrs_are_whole(sock);
}

unsigned sock_link_protocol(const struct sock *sock)
{
	const struct netlink_diag_msg *netlink = sock_head(sock);
	const struct packet_diag_msg *packet = sock_head(sock);

	return sock->table == TABLE_NETLINK ? netlink->ndiag_protocol : packet->pdiag_num;
}

uint32_t sock_node(const struct sock *sock, enum end end)
{
	if (sock->table == TABLE_VSOCK) {
		const struct vsock_diag_msg *head = sock_head(sock);

		return end == END_LOCAL ? head->vdiag_src_cid : head->vdiag_dst_cid;
	}
	if (end == END_LOCAL)
		return payload_u32(sock_tipc_attr(sock, TIPC_NLA_SOCK_ADDR));
	return payload_u32(attr_find(sock_tipc_attr(sock, TIPC_NLA_SOCK_CON), TIPC_NLA_CON_NODE));
}
