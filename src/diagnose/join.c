/* Finds the other end of each connection, and its listener, among the sockets of a sample. */
#include "diagnose/diagnose.h"
#include "ends.h"
#include "model/tcp_info.h"

enum {
	/* Namespaces that hold one address pair, beyond which none of them is joined. */
	TWINS_MAX = 16,
	/* SYN and FIN count as bytes at one end only. */
	FLAG_BYTES = 2,
	/* Longer than the dumps of two namespaces lie apart, in ms. */
	SETTLED_MS = 2000,
};

#define SEVERAL (MAP_NONE - 1)

/* The values of all maps are positions in the list. */
struct joiner {
	struct tracked **list;
	size_t len;
	const struct breather *breather;
	size_t steps;
	struct map ends;      /* a connection's two addresses, or a unix inode */
	struct map listeners; /* also bound UDP sockets */
	uint8_t ports[65536 / 8];
	bool several_netns;
	VEC(uint32_t) loose;  /* open, and to be linked afresh; the others keep their links */
	VEC(uint32_t) lonely; /* connected, with no other end in the same namespace */
};

static struct tracked *lookup(const struct joiner *joiner, const struct map *map, uint64_t key)
{
	uint32_t at = map_get(map, key);

	return at < joiner->len ? joiner->list[at] : NULL;
}

static uint64_t place_key(const struct sock *sock, uint32_t netns, struct str address,
			  uint32_t port)
{
	return address_hash(hash_u64((uint64_t)netns << 32 | sock->table << 16 | port), address);
}

/* The same from either end. */
static uint64_t pair_key(const struct sock *sock, uint32_t netns)
{
	return place_key(sock, netns, end_address(sock, END_LOCAL), sock->sport) +
	       place_key(sock, netns, end_address(sock, END_PEER), sock->dport);
}

static uint64_t name_key(const struct sock *sock)
{
	struct str name = sock_unix_name(sock);

	return hash_bytes(sock->netns, name.ptr, name.len);
}

static bool mirrors(const struct sock *a, const struct sock *b)
{
	return a->table == b->table && a->sport == b->dport && a->dport == b->sport &&
	       str_equal(end_address(a, END_LOCAL), end_address(b, END_PEER)) &&
	       str_equal(end_address(a, END_PEER), end_address(b, END_LOCAL));
}

static void pair(struct tracked *a, struct tracked *b)
{
	a->row.peer = &b->row;
	b->row.peer = &a->row;
	a->joint_sample = b->joint_sample = MIN(a->joint_sample, b->joint_sample);
}

/* Of a reuseport group, the one with the longest queue stands for all. */
static void offer_listener(struct joiner *joiner, uint64_t key, uint32_t at)
{
	const struct tracked *known = lookup(joiner, &joiner->listeners, key);

	if (!known || known->row.sock.recv_q < joiner->list[at]->row.sock.recv_q)
		map_set(&joiner->listeners, key, at);
}

static struct str wildcard(size_t len)
{
	return (struct str){ (const char *)&in6addr_any, len };
}

static void add_inet_listener(struct joiner *joiner, const struct sock *sock, uint32_t at)
{
	struct str address = end_address(sock, END_LOCAL);

	joiner->ports[sock->sport / 8] |= BIT(sock->sport % 8);
	offer_listener(joiner, place_key(sock, sock->netns, address, sock->sport), at);
	if (address.len == 16 && address_is_any(address) && !sock_is_v6only(sock))
		map_add(&joiner->listeners, place_key(sock, sock->netns, wildcard(4), sock->sport),
			at);
}

/* Who listens on that end's port in a namespace. A wildcard counts if the address is `there`. */
static struct tracked *find_listener(const struct joiner *joiner, const struct sock *sock,
				     enum end end, uint32_t netns, bool there)
{
	uint32_t port = end == END_LOCAL ? sock->sport : sock->dport;

	if (!(joiner->ports[port / 8] & BIT(port % 8)))
		return NULL;

	struct str address = end_address(sock, end);
	struct tracked *found =
		lookup(joiner, &joiner->listeners, place_key(sock, netns, address, port));

	if (found || !there)
		return found;
	return lookup(joiner, &joiner->listeners,
		      place_key(sock, netns, wildcard(address.len), port));
}

static bool is_joinable_inet(const struct sock *sock)
{
	return sock->table == TABLE_TCP || sock->table == TABLE_UDP || sock->table == TABLE_MPTCP;
}

/* Pairs an entry with the one at `other`, which has the same key, if that is its free other end. */
static bool pair_if_mirrored(const struct joiner *joiner, struct tracked *entry, uint32_t other)
{
	if (other == MAP_NONE || joiner->list[other] == entry || joiner->list[other]->row.peer ||
	    !mirrors(&entry->row.sock, &joiner->list[other]->row.sock))
		return false;
	pair(entry, joiner->list[other]);
	return true;
}

static void index_entry(struct joiner *joiner, uint32_t at)
{
	struct tracked *entry = joiner->list[at];
	const struct sock *sock = &entry->row.sock;

	if (sock->table == TABLE_UNIX) {
		map_add(&joiner->ends, sock->inode, at);
		if (sock->state == STATE_LISTEN)
			offer_listener(joiner, name_key(sock), at);
	} else if (!is_joinable_inet(sock)) {
		return;
	} else if (sock->state == STATE_LISTEN || (sock->table == TABLE_UDP && !sock->dport)) {
		add_inet_listener(joiner, sock, at);
	} else if (sock->dport) {
		pair_if_mirrored(joiner, entry,
				 map_add(&joiner->ends, pair_key(sock, sock->netns), at));
	}
}

static void link_entry(struct joiner *joiner, uint32_t at)
{
	struct tracked *entry = joiner->list[at];
	const struct sock *sock = &entry->row.sock;

	if (sock->table == TABLE_UNIX) {
		struct tracked *peer =
			sock->dport ? lookup(joiner, &joiner->ends, sock->dport) : NULL;

		entry->row.peer = peer ? &peer->row : NULL;
		if (peer && sock->inode && peer->row.sock.dport == sock->inode)
			pair(entry, peer);
		if (sock->state == STATE_ESTABLISHED && sock->proto != PROTO_UNIX_DGRAM &&
		    sock_unix_name(sock).len)
			entry->listener = lookup(joiner, &joiner->listeners, name_key(sock));
	} else if (is_joinable_inet(sock) && sock->dport) {
		if (sock->table != TABLE_UDP && sock->state != STATE_SYN_SENT)
			entry->listener = find_listener(joiner, sock, END_LOCAL, sock->netns, true);
		if (!entry->row.peer)
			*VEC_PUSH(&joiner->lonely) = at;
	}
}

/* What `to` had received before either end was dumped must have been sent, and the reverse. */
static bool bytes_agree(const struct tracked *from, const struct tracked *to)
{
	struct tcp_stats sender, receiver;

	if (sock_read_part(&from->row.sock, PART_TCP_INFO, &sender, sizeof(sender)) <
		    TCP_STATS_END(bytes_sent) ||
	    sock_read_part(&to->row.sock, PART_TCP_INFO, &receiver, sizeof(receiver)) <
		    TCP_STATS_END(bytes_sent))
		return true;

	uint64_t received = receiver.last_data_recv >= SETTLED_MS
				    ? receiver.bytes_received
				    : row_vitals_before(&to->row).bytes_received;
	uint64_t acked = sender.last_ack_recv >= SETTLED_MS
				 ? sender.bytes_acked
				 : row_vitals_before(&from->row).bytes_acked;

	return received <= sender.bytes_sent + FLAG_BYTES &&
	       acked <= receiver.bytes_received + FLAG_BYTES;
}

/* The one twin that can be the other end; NULL if none or several can. */
static struct tracked *only_match(const struct tracked *entry, struct tracked **twins, size_t count)
{
	struct tracked *match = NULL;

	for (size_t i = 0; i < count; i++) {
		if (twins[i] == entry || !mirrors(&entry->row.sock, &twins[i]->row.sock) ||
		    !bytes_agree(entry, twins[i]) || !bytes_agree(twins[i], entry))
			continue;
		if (match)
			return NULL;
		match = twins[i];
	}
	return match;
}

static void pair_twins(struct tracked **twins, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct tracked *match = only_match(twins[i], twins, count);

		if (match && only_match(match, twins, count) == twins[i])
			pair(twins[i], match);
	}
}

/* Namespaces may reuse addresses, so two ends are joined only if nothing else fits either. */
static void pair_across_netns(struct joiner *joiner)
{
	AUTO_FREE uint32_t *earlier = mem_alloc(joiner->len, sizeof(*earlier));
	struct map latest = { 0 };

	for (size_t i = 0; i < joiner->lonely.len; i++) {
		uint32_t at = joiner->lonely.items[i];
		const struct sock *sock = &joiner->list[at]->row.sock;
		uint64_t key = pair_key(sock, 0);

		breathe_seldom(joiner->breather, &joiner->steps);
		if (end_stays_home(sock))
			continue;
		earlier[at] = map_get(&latest, key);
		map_set(&latest, key, at);
	}
	for (size_t i = 0; i < latest.cap; i++) {
		struct tracked *twins[TWINS_MAX];
		uint32_t at = latest.slots[i].value;
		size_t count = 0;

		for (; at != MAP_NONE && count < TWINS_MAX; at = earlier[at])
			twins[count++] = joiner->list[at];
		if (at == MAP_NONE)
			pair_twins(twins, count);
	}
	map_free(&latest);
}

/* Which namespace has an address, as far as its sockets show: a position, or SEVERAL. */
static void map_addresses(struct joiner *joiner, struct map *homes)
{
	for (uint32_t at = 0; at < joiner->len; at++) {
		const struct sock *sock = &joiner->list[at]->row.sock;

		breathe_seldom(joiner->breather, &joiner->steps);
		if (!is_joinable_inet(sock) || joiner->list[at]->sighting == SIGHTING_CLOSED)
			continue;

		uint64_t key = address_hash(0, end_address(sock, END_LOCAL));
		uint32_t known = map_add(homes, key, at);

		if (known < joiner->len && joiner->list[known]->row.sock.netns != sock->netns)
			map_set(homes, key, SEVERAL);
	}
}

static struct tracked *find_destination(struct joiner *joiner, struct map *homes,
					const struct sock *sock)
{
	bool home = end_stays_home(sock);
	struct tracked *found = find_listener(joiner, sock, END_PEER, sock->netns, home);

	/* Only an attempt to connect is worth a search of every socket's address. */
	if (found || home || sock->state != STATE_SYN_SENT)
		return found;
	if (!homes->len)
		map_addresses(joiner, homes);

	const struct tracked *neighbour =
		lookup(joiner, homes, address_hash(0, end_address(sock, END_PEER)));

	return neighbour ? find_listener(joiner, sock, END_PEER, neighbour->row.sock.netns, true)
			 : NULL;
}

static void link_lonely(struct joiner *joiner)
{
	struct map homes = { 0 };

	for (size_t i = 0; i < joiner->lonely.len; i++) {
		struct tracked *entry = joiner->list[joiner->lonely.items[i]];

		breathe_seldom(joiner->breather, &joiner->steps);
		if (entry->row.peer || entry->listener)
			continue;

		struct tracked *found = find_destination(joiner, &homes, &entry->row.sock);

		if (found && entry->row.sock.table == TABLE_UDP)
			entry->row.peer = &found->row;
		else
			entry->listener = found;
	}
	map_free(&homes);
}

static void inherit_listener(struct joiner *joiner, uint32_t at)
{
	struct tracked *entry = joiner->list[at];

	if (!entry->listener && entry->row.peer)
		entry->listener = entry_peer(entry)->listener;
}

static void visit_loose(struct joiner *joiner, void (*visit)(struct joiner *, uint32_t))
{
	for (size_t i = 0; i < joiner->loose.len; i++) {
		breathe_seldom(joiner->breather, &joiner->steps);
		visit(joiner, joiner->loose.items[i]);
	}
}

static void loosen(struct joiner *joiner, struct tracked *entry)
{
	entry->row.peer = NULL;
	entry->listener = NULL;
	if (entry->sighting != SIGHTING_CLOSED)
		*VEC_PUSH(&joiner->loose) = entry->position;
}

static bool keeps_links(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	return entry->still && sock->table == TABLE_TCP && sock->dport &&
	       sock->state != STATE_SYN_SENT;
}

static bool is_changed_listener(const struct tracked *entry)
{
	return !entry->still && entry->row.sock.table == TABLE_TCP &&
	       (entry->sighting != SIGHTING_CLOSED || entry->row.event == EVENT_CLOSED) &&
	       (entry->row.sock.state == STATE_LISTEN ||
		(entry->past.vitals && entry->past.vitals->state == STATE_LISTEN));
}

/* An idle connection keeps its links unless what they rest on has changed. False if none may. */
static bool choose_loose(struct joiner *joiner)
{
	bool listeners_changed = false;

	for (size_t at = 0; at < joiner->len; at++) {
		struct tracked *entry = joiner->list[at];

		joiner->several_netns |= entry->row.sock.netns != joiner->list[0]->row.sock.netns;
		if (keeps_links(entry))
			continue;

		struct tracked *peer = entry_peer(entry);

		listeners_changed |= is_changed_listener(entry);
		if (peer && peer->row.peer == &entry->row && keeps_links(peer))
			loosen(joiner, peer);
		loosen(joiner, entry);
	}
	if (!joiner->several_netns && !listeners_changed)
		return true;
	joiner->loose.len = 0;
	for (size_t at = 0; at < joiner->len; at++)
		loosen(joiner, joiner->list[at]);
	return false;
}

/* A dump can show one end of a connection a sample before the other. */
static void pair_latecomers(struct joiner *joiner)
{
	for (uint32_t at = 0; at < joiner->len; at++) {
		struct tracked *entry = joiner->list[at];
		const struct sock *sock = &entry->row.sock;

		breathe_seldom(joiner->breather, &joiner->steps);
		if (!entry->row.peer && keeps_links(entry) &&
		    pair_if_mirrored(joiner, entry,
				     map_get(&joiner->ends, pair_key(sock, sock->netns))))
			*VEC_PUSH(&joiner->loose) = at;
	}
}

void diagnose_join(struct tracker *tracker, const struct breather *breather)
{
	struct joiner joiner = {
		.list = tracker->list.items,
		.len = tracker->list.len,
		.breather = breather,
	};

	bool keeps_some = choose_loose(&joiner);

	map_reserve(&joiner.ends, joiner.loose.len / 2);
	visit_loose(&joiner, index_entry);
	if (keeps_some && joiner.ends.len)
		pair_latecomers(&joiner);
	visit_loose(&joiner, link_entry);
	if (joiner.several_netns)
		pair_across_netns(&joiner);
	link_lonely(&joiner);
	visit_loose(&joiner, inherit_listener);
	map_free(&joiner.ends);
	map_free(&joiner.listeners);
	free(joiner.loose.items);
	free(joiner.lonely.items);
}
