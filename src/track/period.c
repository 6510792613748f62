#include "track/period.h"

#include <ctype.h>

enum {
	/* The usual start of the range. Recordings from any two hosts must agree on one. */
	FIRST_EPHEMERAL_PORT = 32768,
	/* Past the first, clients are no longer told apart; past the second, peers neither. */
	PARTS_UNTIL = 20000,
	PEERS_UNTIL = 50000,
	FLOWS_MAX = 100000,
	PID_DIGITS_MIN = 3,
};

const char *const role_names[] = { "listener", "inbound", "outbound" };

/* What tells a flow from the others, besides its process. */
struct identity {
	enum role role;
	struct str proto;
	const char *netns;
	struct str address; /* of the service; empty where it plays no part */
	struct str path;
	uint16_t port;
};

static uint64_t port_key(const struct sock *sock)
{
	return (uint64_t)sock->netns << 32 | (uint32_t)sock->table << 16 | sock->sport;
}

static bool is_listener(const struct sock *sock)
{
	if (sock->table == TABLE_UDP)
		return !sock->dport && sock->sport < FIRST_EPHEMERAL_PORT;
	if (sock->proto == PROTO_UNIX_DGRAM)
		return sock_unix_name(sock).len && !(sock->has & HAS_DPORT);
	return sock->state == STATE_LISTEN;
}

static enum role role_of(const struct period *period, const struct sock *sock)
{
	if (is_listener(sock))
		return ROLE_LISTENER;
	if (sock->table == TABLE_UNIX)
		return sock_unix_name(sock).len ? ROLE_INBOUND : ROLE_OUTBOUND;
	if (map_get(&period->served, port_key(sock)) != MAP_NONE ||
	    (sock->sport < FIRST_EPHEMERAL_PORT && sock->dport >= FIRST_EPHEMERAL_PORT))
		return ROLE_INBOUND;
	return ROLE_OUTBOUND;
}

static struct identity identity_of(const struct period *period, const struct row *row)
{
	const struct sock *sock = &row->sock;
	struct identity identity = { role_of(period, sock), sock_netid(sock) };
	bool outbound = identity.role == ROLE_OUTBOUND;

	if (sock->netns)
		identity.netns = host_ask(row->host, FACT_NETNS_NAME, sock->netns, 0);
	if (sock->table == TABLE_UNIX && (!outbound || row->peer))
		identity.path = sock_unix_name(outbound ? &row->peer->sock : sock);
	if (!sock_is_inet(sock))
		return identity;
	identity.port = (uint16_t)(outbound ? sock->dport : sock->sport);
	if (identity.role != ROLE_INBOUND)
		identity.address =
			address_unmapped(sock_address(sock, outbound ? END_PEER : END_LOCAL));
	return identity;
}

/* Long numbers in a path are pids, or are as arbitrary. */
static void put_path(struct buf *out, struct str path)
{
	for (size_t i = 0; i < path.len;) {
		size_t digits = 0;

		while (i + digits < path.len && isdigit((unsigned char)path.ptr[i + digits]))
			digits++;
		buf_putc(out, digits >= PID_DIGITS_MIN ? '*' : path.ptr[i] ? path.ptr[i] : '@');
		i += digits >= PID_DIGITS_MIN ? digits : 1;
	}
}

/* Two hosts listen alike though each binds its own address. */
static uint64_t hash_bound_address(uint64_t seed, struct str address)
{
	bool loopback = address.len == 4 ? address.ptr[0] == 127
					 : !memcmp(address.ptr, &in6addr_loopback, address.len);

	return hash_u64(seed + address.len * 4 + address_is_any(address) * 2U + loopback);
}

static uint64_t hash_identity(const struct identity *identity)
{
	uint64_t key = (uint64_t)identity->role << 16 | MIN(identity->port, FIRST_EPHEMERAL_PORT);

	key = hash_bytes(key, identity->proto.ptr, identity->proto.len);
	if (identity->netns)
		key = hash_bytes(key, identity->netns, strlen(identity->netns));
	if (identity->path.len) {
		AUTO_BUF path = { 0 };

		put_path(&path, identity->path);
		return hash_bytes(key, path.data, path.len);
	}
	if (!identity->address.len)
		return key;
	return identity->role == ROLE_LISTENER
		       ? hash_bound_address(key, identity->address)
		       : hash_bytes(key, identity->address.ptr, identity->address.len);
}

static const char *keep(struct period *period, struct str text)
{
	return text.len ? arena_dup(&period->names, text.ptr, text.len) : "";
}

static const char *name_service(struct period *period, const struct identity *identity,
				uint16_t port)
{
	AUTO_BUF name = { 0 };
	struct str address = identity->address;

	if (!identity->port) {
		put_path(&name, identity->path);
		return keep(period, buf_str(&name));
	}
	if (address.len) {
		buf_puts(&name, address.len == 16 ? "[" : "");
		BUF_FMT(&name, fmt_ip, address.ptr, address.len);
		buf_puts(&name, address.len == 16 ? "]" : "");
	}
	if (port)
		buf_put_labelled(&name, ":", port);
	else
		buf_puts(&name, ":*");
	return keep(period, buf_str(&name));
}

static uint32_t add_flow(struct period *period, struct flow flow)
{
	*VEC_PUSH(&period->flows) = flow;
	map_set(&period->positions, flow.key, (uint32_t)period->flows.len - 1);
	return (uint32_t)period->flows.len - 1;
}

static uint64_t flow_key(uint64_t service, const char *process)
{
	return hash_bytes(service, process, strlen(process));
}

static uint64_t part_key(const struct flow *whole, uint64_t client)
{
	return hash_u64(whole->key + client);
}

/* MAP_NONE if there is no room. */
static uint32_t flow_of(struct period *period, const struct identity *identity, const char *process)
{
	uint64_t service = hash_identity(identity);
	uint64_t key = flow_key(service, process);
	uint32_t position = *process ? map_get(&period->positions, key)
				     : map_get(&period->last_owners, service);

	if (position == MAP_NONE && period->flows.len >= PEERS_UNTIL) {
		struct identity vaguer = *identity;

		period->overflowed = true;
		vaguer.address.len = 0;
		if (identity->role == ROLE_OUTBOUND && identity->address.len)
			return flow_of(period, &vaguer, process);
		if (period->flows.len >= FLOWS_MAX)
			return MAP_NONE;
	}
	if (position == MAP_NONE) {
		struct flow flow = {
			.key = key,
			.trait = service,
			.role = identity->role,
			.proto = keep(period, identity->proto),
			.process = keep(period, str_of(process)),
			.netns = identity->netns ? keep(period, str_of(identity->netns)) : "",
			.service = name_service(period, identity, identity->port),
			.client = "",
			.whole = MAP_NONE,
			.port = identity->port,
		};

		position = add_flow(period, flow);
		map_set(&period->last_owners, service, position);
	}

	struct flow *flow = &period->flows.items[position];

	if (flow->port && flow->port != identity->port) {
		flow->port = 0;
		flow->service = name_service(period, identity, 0);
	}
	return position;
}

static uint32_t part_of(struct period *period, uint32_t whole, const struct sock *sock)
{
	struct str client = address_unmapped(sock_address(sock, END_PEER));
	struct flow *flow = &period->flows.items[whole];
	uint64_t trait = hash_bytes(0, client.ptr, client.len);
	uint64_t key = part_key(flow, trait);
	uint32_t position = map_get(&period->positions, key);
	char text[FMT_MAX];

	if (position != MAP_NONE)
		return position;
	flow->parts++;
	if (period->flows.len >= PARTS_UNTIL) {
		period->overflowed = true;
		return MAP_NONE;
	}

	struct str name = { text, (size_t)(fmt_ip(text, client.ptr, client.len) - text) };
	struct flow part = {
		.key = key,
		.trait = trait,
		.role = flow->role,
		.proto = flow->proto,
		.process = flow->process,
		.netns = flow->netns,
		.service = flow->service,
		.client = keep(period, name),
		.whole = whole,
	};

	flow->client = part.client;
	return add_flow(period, part);
}

static void measure_state(double *values, const struct sock *sock)
{
	static const uint8_t measure_of_state[STATE_COUNT] = {
		[STATE_SYN_SENT] = MEASURE_SYN_SENT,	 [STATE_SYN_RECV] = MEASURE_SYN_RECV,
		[STATE_CLOSE_WAIT] = MEASURE_CLOSE_WAIT, [STATE_FIN_WAIT_1] = MEASURE_CLOSING,
		[STATE_FIN_WAIT_2] = MEASURE_CLOSING,	 [STATE_LAST_ACK] = MEASURE_CLOSING,
		[STATE_CLOSING] = MEASURE_CLOSING,	 [STATE_TIME_WAIT] = MEASURE_TIME_WAIT,
	};

	values[MEASURE_CONNECTIONS] = sock->state != STATE_TIME_WAIT;
	if (measure_of_state[sock->state])
		values[measure_of_state[sock->state]] = 1;
}

/* Of levels the value now, and of drops the number since the sample before. */
static void measure_entry(double *values, const struct tracked *entry, enum role role)
{
	const struct row *row = &entry->row;
	const struct sock *sock = &row->sock;
	double seconds = (double)entry->past.elapsed / USEC_PER_SEC;

	if (entry->sighting == SIGHTING_CLOSED)
		return;
	if (role == ROLE_LISTENER)
		values[MEASURE_LISTENERS] = 1;
	else
		measure_state(values, sock);
	if (sock->state == STATE_LISTEN) {
		values[MEASURE_ACCEPT_Q] = sock->recv_q;
	} else {
		values[MEASURE_RECV_Q] = sock->recv_q;
		values[MEASURE_SEND_Q] = sock->send_q;
		values[MEASURE_RTT] = field_number(F_rtt, row);
	}
	if (entry->sighting == SIGHTING_MISSED)
		return;
	/* A TCP connection counts window probes and duplicates as drops. */
	if (sock->table != TABLE_TCP || role == ROLE_LISTENER)
		values[MEASURE_DROP_RATE] = field_number(F_drop_rate, row) * seconds;
}

static void credit(struct period *period, uint32_t position, const struct tracked *entry,
		   const double *values)
{
	if (position == MAP_NONE)
		return;

	struct flow *flow = &period->flows.items[position];

	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		flow->sums[measure] += values[measure];
	if (flow->role != ROLE_LISTENER)
		openings_add(&flow->openings, entry);
	flow->rtt_count += values[MEASURE_RTT] > 0;
	if (values[MEASURE_LISTENERS] + values[MEASURE_CONNECTIONS] > 0 &&
	    flow->last_sample != period->occasion.samples) {
		flow->last_sample = period->occasion.samples;
		flow->samples++;
	}
}

/* A close event is joined to nothing, yet must go to the flow that gets its TIME-WAIT socket. */
static const struct tracked *listener_of(const struct period *period, const struct tracker *tracker,
					 const struct tracked *entry)
{
	uint32_t position = entry->short_lived
				    ? map_get(&period->served, port_key(&entry->row.sock))
				    : MAP_NONE;

	return position == MAP_NONE ? entry->listener : tracker->list.items[position];
}

static const char *process_of(const struct period *period, const struct tracker *tracker,
			      const struct tracked *entry, enum role role)
{
	struct holders holders = row_holders(&entry->row);
	const struct tracked *listener = listener_of(period, tracker, entry);

	if (!holders.count && role == ROLE_INBOUND && listener)
		holders = row_holders(&listener->row);
	return holders.count ? holders.items[0].name : "";
}

static void add_entry(struct period *period, const struct tracker *tracker,
		      const struct tracked *entry, struct traffic traffic)
{
	const struct sock *sock = &entry->row.sock;
	struct identity identity = identity_of(period, &entry->row);
	uint32_t position =
		flow_of(period, &identity, process_of(period, tracker, entry, identity.role));
	double values[MEASURE_COUNT] = { [MEASURE_TX_RATE] = traffic.sent,
					 [MEASURE_RX_RATE] = traffic.received,
					 [MEASURE_RETRANS_RATE] = traffic.retransmits };

	measure_entry(values, entry, identity.role);
	credit(period, position, entry, values);
	if (position != MAP_NONE && identity.role == ROLE_INBOUND && sock_is_inet(sock))
		credit(period, part_of(period, position, sock), entry, values);
}

void period_add(struct period *period, const struct tracker *tracker)
{
	occasion_add(&period->occasion, tracker->host, tracker->time);
	map_clear(&period->served);
	TRACKER_FOR_EACH(entry, tracker)
		if (sock_is_inet(&entry->row.sock) && is_listener(&entry->row.sock))
			map_set(&period->served, port_key(&entry->row.sock), entry->position);
	/* Those without an owner go second, to join the flow of one that has. */
	for (int owned = 1; owned >= 0; owned--) {
		TRACKER_FOR_EACH(entry, tracker) {
			if (!entry->past.owner.pid != !owned)
				continue;

			struct traffic traffic = meter_read(&period->meter, tracker, entry);
			/* An aborted connection's close event has lost its peer. */
			bool nameless = entry->short_lived && !entry->row.sock.dport;

			if (entry->selected && !nameless)
				add_entry(period, tracker, entry, traffic);
		}
	}
	for (size_t i = 0; i < period->flows.len; i++) {
		struct flow *flow = &period->flows.items[i];

		flow->sums[MEASURE_OPENS] += openings_take(&flow->openings);
	}
}

static const char *owner_of_service(const struct period *period, uint64_t service)
{
	uint32_t position = map_get(&period->last_owners, service);

	return position == MAP_NONE ? "" : period->flows.items[position].process;
}

static void merge(struct flow *heir, struct flow *flow, uint64_t samples)
{
	for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
		heir->sums[measure] += flow->sums[measure];
	heir->rtt_count += flow->rtt_count;
	heir->samples = MIN(heir->samples + flow->samples, samples);
	heir->last_sample = MAX(heir->last_sample, flow->last_sample);
	flow->merged = true;
}

/* Gives a flow another key, or merges it into the one that has that key. */
static void rename_flow(struct period *period, uint32_t position, uint64_t key, const char *process)
{
	struct flow *flow = &period->flows.items[position];

	map_remove(&period->positions, flow->key);

	uint32_t taken = map_add(&period->positions, key, position);

	flow->key = key;
	flow->process = process;
	if (taken != MAP_NONE)
		merge(&period->flows.items[taken], flow, period->occasion.samples);
}

/* A part comes after its whole, which has been renamed by then. */
static void adopt_part(struct period *period, uint32_t position)
{
	struct flow *part = &period->flows.items[position];
	const struct flow *former = &period->flows.items[part->whole];

	part->whole = map_get(&period->positions, former->key);

	struct flow *whole = &period->flows.items[part->whole];

	rename_flow(period, position, part_key(whole, part->trait), whole->process);
	if (whole != former && !part->merged) {
		whole->parts++;
		whole->client = part->client;
	}
}

void period_adopt(struct period *period, const struct period *other)
{
	for (uint32_t i = 0; i < period->flows.len; i++) {
		const struct flow *flow = &period->flows.items[i];

		if (*flow->process)
			continue;
		if (flow->whole != MAP_NONE) {
			adopt_part(period, i);
			continue;
		}

		const char *process = owner_of_service(period, flow->trait);

		if (!*process)
			process = owner_of_service(other, flow->trait);
		rename_flow(period, i, flow_key(flow->trait, process), process);
	}
}

void period_free(struct period *period)
{
	free(period->flows.items);
	map_free(&period->positions);
	map_free(&period->served);
	map_free(&period->last_owners);
	meter_free(&period->meter);
	arena_free(&period->names);
}
