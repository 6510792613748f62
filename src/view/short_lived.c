/*
 * A connection within this host closes twice, perhaps in different samples, and counts once. If a
 * sample has seen either end open, it does not count at all.
 */
#include "meters.h"

#include "model/connection.h"

static uint32_t count_connections(struct tracked *const *ends, size_t len)
{
	struct map connections = { 0 };
	struct map peer_ports = { 0 };
	uint32_t count = 0;

	for (size_t i = 0; i < len; i++) {
		const struct sock *sock = &ends[i]->row.sock;

		if (!sock->dport)
			continue;
		map_add(&peer_ports, sock->dport, 0);
		count += map_add(&connections, sock_connection_id(sock), 0) == MAP_NONE;
	}
	/* An end that aborts forgets its peer's port, so its own must do to find the other. */
	for (size_t i = 0; i < len; i++)
		if (!ends[i]->row.sock.dport)
			count += map_get(&peer_ports, ends[i]->row.sock.sport) == MAP_NONE;
	map_free(&connections);
	map_free(&peer_ports);
	return count;
}

/* Every socket has a close event, also one that never had a peer. */
static bool was_heard_in(const struct tracked *entry, uint32_t sample)
{
	return entry->short_lived && entry->first_sample == sample &&
	       entry->row.sock.table == TABLE_TCP &&
	       !address_is_any(sock_address(&entry->row.sock, END_PEER));
}

static bool is_open(const struct tracked *entry)
{
	return !entry->short_lived && entry->row.sock.state != STATE_TIME_WAIT &&
	       (entry->sighting != SIGHTING_CLOSED || entry->row.event == EVENT_CLOSED) &&
	       entry->row.sock.table == TABLE_TCP;
}

uint32_t short_lived_count(const struct tracker *tracker)
{
	tracked_list fresh = { 0 };
	tracked_list ends = { 0 };
	struct map other_ports = { 0 };

	if (!tracker->short_lived)
		return 0;
	TRACKER_FOR_EACH(entry, tracker) {
		if (!was_heard_in(entry, tracker->sample))
			continue;
		*VEC_PUSH(&fresh) = entry;
		map_add(&other_ports, entry->row.sock.dport << 16 | entry->row.sock.sport, 0);
	}
	TRACKER_FOR_EACH(entry, tracker) {
		uint32_t ports = entry->row.sock.sport << 16 | entry->row.sock.dport;

		if (was_heard_in(entry, tracker->sample - 1) ||
		    (is_open(entry) && map_get(&other_ports, ports) != MAP_NONE))
			*VEC_PUSH(&ends) = entry;
	}

	uint32_t known = count_connections(ends.items, ends.len);

	for (size_t i = 0; i < fresh.len; i++)
		*VEC_PUSH(&ends) = fresh.items[i];

	uint32_t all = count_connections(ends.items, ends.len);

	free(fresh.items);
	free(ends.items);
	map_free(&other_ports);
	return all - MIN(known, all);
}
