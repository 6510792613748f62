#include "model/sock.h"

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/tcp.h>
#include <linux/unix_diag.h>
#include <linux/vm_sockets_diag.h>
#include <linux/xdp_diag.h>

#include "base/map.h"
#include "decode.h"

static const struct {
	decode_fn *decode;
	size_t head_size;
} decoders[TABLE_COUNT] = {
	[TABLE_NETLINK] = { decode_netlink, sizeof(struct netlink_diag_msg) },
	[TABLE_PACKET] = { decode_packet, sizeof(struct packet_diag_msg) },
	[TABLE_UNIX] = { decode_unix, sizeof(struct unix_diag_msg) },
	[TABLE_RAW] = { decode_inet, sizeof(struct inet_diag_msg) },
	[TABLE_UDP] = { decode_inet, sizeof(struct inet_diag_msg) },
	[TABLE_TCP] = { decode_inet, sizeof(struct inet_diag_msg) },
	[TABLE_DCCP] = { decode_inet, sizeof(struct inet_diag_msg) },
	[TABLE_SCTP] = { decode_inet, sizeof(struct inet_diag_msg) },
	[TABLE_VSOCK] = { decode_vsock, sizeof(struct vsock_diag_msg) },
	[TABLE_TIPC] = { decode_tipc, 0 },
	[TABLE_XDP] = { decode_xdp, sizeof(struct xdp_diag_msg) },
	[TABLE_MPTCP] = { decode_inet, sizeof(struct inet_diag_msg) },
};

int sock_decode(struct sock *sock, const struct batch *batch, const struct nlmsghdr *msg,
		struct error *err)
{
	size_t head_size = decoders[batch->table].head_size;
	size_t attrs_at = NLMSG_HDRLEN + head_size;

	if (msg->nlmsg_len >= attrs_at && msg->nlmsg_len <= SOCK_MESSAGE_MAX) {
		*sock = (struct sock){
			.msg = msg,
			.netns = batch->netns,
			.table = (uint8_t)batch->table,
			.origin = (uint8_t)batch->origin,
			.parts[PART_HEAD] = { NLMSG_HDRLEN, (uint16_t)head_size },
			.parts[PART_ATTRS] = { (uint16_t)attrs_at,
					       (uint16_t)(msg->nlmsg_len - attrs_at) },
		};
		if (decoders[batch->table].decode(sock)) {
			if (sock->state >= STATE_COUNT)
				sock->state = STATE_UNKNOWN;
			return 0;
		}
	}
	return error_set(err, EBADMSG, "cannot decode a %s record of %u bytes",
			 table_info[batch->table].name, msg->nlmsg_len);
}

struct str attr_find(struct str attrs, unsigned type)
{
	for (struct attr_walk walk = { .rest = attrs }; attr_next(&walk);)
		if (walk.type == type)
			return walk.payload;
	return (struct str){ 0 };
}

struct str sock_netid(const struct sock *sock)
{
	static const struct str netids[PROTO_COUNT] = {
		[PROTO_NETLINK] = STR_INIT("nl"),
		[PROTO_PACKET_RAW] = STR_INIT("p_raw"),
		[PROTO_PACKET_DGRAM] = STR_INIT("p_dgr"),
		[PROTO_UNIX_STREAM] = STR_INIT("u_str"),
		[PROTO_UNIX_DGRAM] = STR_INIT("u_dgr"),
		[PROTO_UNIX_SEQPACKET] = STR_INIT("u_seq"),
		[PROTO_UDP] = STR_INIT("udp"),
		[PROTO_TCP] = STR_INIT("tcp"),
		[PROTO_DCCP] = STR_INIT("dccp"),
		[PROTO_SCTP] = STR_INIT("sctp"),
		[PROTO_XDP] = STR_INIT("xdp"),
		[PROTO_MPTCP] = STR_INIT("mptcp"),
	};

	if (sock->proto == PROTO_RAW)
		return raw_netid(sock);
	if (sock->table == TABLE_VSOCK)
		return vsock_netid(sock);
	return sock->proto == PROTO_TIPC ? tipc_netid(sock) : netids[sock->proto];
}

uint64_t sock_key(const struct sock *sock)
{
	uint64_t key = sock_key_of_cookie(sock->cookie, sock->netns);

	if (sock->has & HAS_COOKIE && sock->table != TABLE_SCTP)
		return key;

	const uint32_t identity[] = { sock->table, sock->inode, sock->sport, sock->dport };

	key = hash_bytes(key, identity, sizeof(identity));
	for (enum end end = END_LOCAL; end <= END_PEER && sock_is_inet(sock); end++) {
		struct str address = sock_address(sock, end);

		key = hash_bytes(key, address.ptr, address.len);
	}
	return key;
}

void sock_copy_message(const struct sock *sock, void *to)
{
	struct span keys = sock->parts[PART_MD5];

	memcpy(to, sock->msg, sock->msg->nlmsg_len);
	for (size_t at = 0; at + sizeof(struct tcp_diag_md5sig) <= keys.len;
	     at += sizeof(struct tcp_diag_md5sig)) {
		struct tcp_diag_md5sig *key = (void *)((char *)to + keys.offset + at);

		key->tcpm_keylen = 0;
		memset(key->tcpm_key, 0, sizeof(key->tcpm_key));
	}
}
