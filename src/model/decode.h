/* What the decoders of the families share. */
#pragma once

#include "model/sock.h"

/*
 * A decoder gets a sock that is zero but for msg, table, origin, netns and the parts HEAD and
 * ATTRS. It returns false if the message is malformed.
 */
typedef bool decode_fn(struct sock *sock);

decode_fn decode_inet, decode_unix, decode_packet, decode_netlink, decode_vsock, decode_tipc,
	decode_xdp;

/* The Netid of the tables whose proto does not settle it. */
struct str raw_netid(const struct sock *sock);
struct str vsock_netid(const struct sock *sock);
struct str tipc_netid(const struct sock *sock);

struct attr_walk {
	struct str rest; /* not empty at the end means that the framing is broken */
	struct str payload;
	unsigned type;
};

/* Inline, unlike libmnl's iterator, because a listing spends much of its decoding here. */
static inline bool attr_next(struct attr_walk *walk)
{
	if (walk->rest.len < NLA_HDRLEN)
		return false;

	const struct nlattr *attr = (const void *)walk->rest.ptr;
	size_t len = attr->nla_len;

	if (len < NLA_HDRLEN || len > walk->rest.len)
		return false;
	walk->type = attr->nla_type & NLA_TYPE_MASK;
	walk->payload = (struct str){ walk->rest.ptr + NLA_HDRLEN, len - NLA_HDRLEN };
	len = MIN(NLA_ALIGN(len), walk->rest.len);
	walk->rest = (struct str){ walk->rest.ptr + len, walk->rest.len - len };
	return true;
}

static inline void sock_set_part(struct sock *sock, enum part part, struct str payload)
{
	sock->parts[part] = (struct span){ (uint16_t)(payload.ptr - (const char *)sock->msg),
					   (uint16_t)payload.len };
}

static inline void sock_set_cookie(struct sock *sock, const uint32_t halves[2])
{
	sock->cookie = sock_cookie_of(halves);
	/* /proc has an address in its place, which ss prints as if it were one. */
	if (sock->origin != ORIGIN_PROC)
		sock->has |= HAS_COOKIE;
}
