/* Small questions about the ends of a connection. */
#pragma once

#include "track/tracker.h"

static inline struct str end_address(const struct sock *sock, enum end end)
{
	return address_unmapped(sock_address(sock, end));
}

static inline bool address_is_loopback(struct str address)
{
	if (address.len == 4)
		return address.ptr[0] == 127;
	return !memcmp(address.ptr, &in6addr_loopback, sizeof(in6addr_loopback));
}

/* Whether its packets go over loopback. */
static inline bool end_stays_home(const struct sock *sock)
{
	struct str to = end_address(sock, END_PEER);

	return address_is_loopback(to) || str_equal(to, end_address(sock, END_LOCAL));
}

static inline uint64_t address_hash(uint64_t seed, struct str address)
{
	if (address.len == 4)
		return hash_u64(seed + ((uint64_t)load_u32(address.ptr) << 32));
	return hash_u64(hash_u64(hash_u64(seed) + load_u64(address.ptr)) +
			load_u64(address.ptr + 8));
}

/* Whether it came from its listener, as opposed to connecting to one. */
static inline bool entry_is_accepted(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	if (!entry->listener)
		return false;
	if (sock->table == TABLE_UNIX)
		return sock_unix_name(sock).len;
	return entry->listener->row.sock.sport == sock->sport &&
	       entry->listener->row.sock.netns == sock->netns;
}

/* The port that is not ephemeral. */
static inline uint32_t entry_service_port(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	return !sock->dport || entry_is_accepted(entry) ? sock->sport : sock->dport;
}

static inline enum end entry_server_end(const struct tracked *entry)
{
	return entry_is_accepted(entry) ? END_LOCAL : END_PEER;
}

/* In an accept queue. An orphan has no inode either, but has left these two states. */
static inline bool entry_is_queued(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	return !sock->inode && sock->table == TABLE_TCP &&
	       (sock->state == STATE_ESTABLISHED || sock->state == STATE_CLOSE_WAIT) &&
	       entry_is_accepted(entry);
}

static inline struct tracked *entry_peer(const struct tracked *entry)
{
	return (struct tracked *)tracked_of_row(entry->row.peer);
}

enum {
	ENTRIES_PER_BREATH = 4096
};

/* Call it for each entry of a long loop. */
static inline void breathe_seldom(const struct breather *breather, size_t *count)
{
	if (++*count % ENTRIES_PER_BREATH == 0)
		breathe(breather);
}
