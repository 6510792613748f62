#include <linux/unix_diag.h>

#include "decode.h"

static void take_attr(struct sock *sock, unsigned type, struct str payload)
{
	if (type == UNIX_DIAG_NAME) {
		sock_set_part(sock, PART_UNIX_NAME, payload);
	} else if (type == UNIX_DIAG_MEMINFO) {
		sock_set_part(sock, PART_SKMEM, payload);
	} else if (type == UNIX_DIAG_SHUTDOWN) {
		sock_set_part(sock, PART_SHUTDOWN, payload);
	} else if (type == UNIX_DIAG_PEER && payload.len >= 4) {
		sock->dport = load_u32(payload.ptr);
		sock->has |= HAS_DPORT;
	} else if (type == UNIX_DIAG_UID && payload.len >= 4) {
		sock->uid = load_u32(payload.ptr);
		sock->has |= HAS_UID;
	} else if (type == UNIX_DIAG_RQLEN && payload.len >= sizeof(struct unix_diag_rqlen)) {
		sock->recv_q = load_u32(payload.ptr);
		sock->send_q = load_u32(payload.ptr + 4);
		sock->has |= HAS_QUEUES;
	}
}

bool decode_unix(struct sock *sock)
{
	const struct unix_diag_msg *head = sock_head(sock);
	struct attr_walk walk = { .rest = sock_part(sock, PART_ATTRS) };

	sock->proto = head->udiag_type == SOCK_STREAM	   ? PROTO_UNIX_STREAM
		      : head->udiag_type == SOCK_SEQPACKET ? PROTO_UNIX_SEQPACKET
							   : PROTO_UNIX_DGRAM;
	sock->family = AF_UNIX;
	sock->state = head->udiag_state;
	sock->inode = head->udiag_ino;
	sock->sport = head->udiag_ino;
	sock_set_cookie(sock, head->udiag_cookie);
	while (attr_next(&walk))
		take_attr(sock, walk.type, walk.payload);
	return !walk.rest.len && head->udiag_family == AF_UNIX;
}

struct str sock_unix_name(const struct sock *sock)
{
	struct str name = sock_part(sock, PART_UNIX_NAME);

	if (!name.len)
		return (struct str){ 0 };
	if (name.ptr[0])
		name.len = strnlen(name.ptr, name.len);
	return name;
}
