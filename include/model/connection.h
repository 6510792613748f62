#pragma once

#include "base/map.h"
#include "model/sock.h"

/* Of an inet socket: the same at both ends of its connection. */
static inline uint64_t sock_connection_id(const struct sock *sock)
{
	struct str local = address_unmapped(sock_address(sock, END_LOCAL));
	struct str peer = address_unmapped(sock_address(sock, END_PEER));

	return hash_bytes(sock->sport, local.ptr, local.len) +
	       hash_bytes(sock->dport, peer.ptr, peer.len);
}
