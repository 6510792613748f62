/* Matches addresses and ports against many patterns, in time that does not grow with them. */
#include "filter.h"

enum {
	LONGEST_WALK = 8
};

/* Patterns that differ only in their address and port share a shape, and cost one lookup. */
struct ip_index {
	VEC(const struct ip_pattern *) shapes, hashed, walked;
	struct map map; /* to positions in hashed */
};

void ip_address_mask(uint8_t address[16], unsigned bits)
{
	if (bits % 8)
		address[bits / 8] &= (uint8_t)(0xff00 >> bits % 8);
	memset(address + (bits + 7) / 8, 0, 16 - (bits + 7) / 8);
}

void ip_set_add(struct ip_set *set, struct ip_pattern *pattern)
{
	*(set->last ? &set->last->next : &set->first) = pattern;
	set->last = pattern;
}

static uint32_t port_of(const struct sock *sock, enum end end)
{
	return end == END_LOCAL ? sock->sport : sock->dport;
}

/* An IPv4 pattern also matches a v4-mapped address, but not the other way round. */
static struct str address_for(const struct ip_pattern *pattern, const struct sock *sock,
			      enum end end)
{
	struct str address = sock_address(sock, end);

	return pattern->len == 4 ? address_unmapped(address) : address;
}

static bool prefix_matches(const struct ip_pattern *pattern, struct str address)
{
	size_t whole = pattern->bits / 8;
	unsigned rest = pattern->bits % 8;

	return address.len == pattern->len && !memcmp(address.ptr, pattern->address, whole) &&
	       (!rest || !(((uint8_t)address.ptr[whole] ^ pattern->address[whole]) >> (8 - rest)));
}

static bool end_matches(const struct ip_pattern *pattern, const struct row *row, enum end end)
{
	const struct sock *sock = &row->sock;
	uint32_t port = port_of(sock, end);

	return pattern->ends & BIT(end) && port >= pattern->ports.low &&
	       port <= pattern->ports.high &&
	       (!pattern->family || pattern->family == sock->family) &&
	       (!pattern->len || prefix_matches(pattern, address_for(pattern, sock, end))) &&
	       (!pattern->device || device_matches(pattern->device, row));
}

static bool pattern_matches(const struct ip_pattern *pattern, const struct row *row)
{
	for (; pattern; pattern = pattern->also)
		if (!end_matches(pattern, row, END_LOCAL) && !end_matches(pattern, row, END_PEER))
			return false;
	return true;
}

static bool has_one_port(const struct ip_pattern *pattern)
{
	return pattern->ports.low == pattern->ports.high;
}

static uint32_t shape_of(const struct ip_pattern *pattern)
{
	return (uint32_t)pattern->family << 24 | (uint32_t)pattern->len << 16 |
	       (uint32_t)pattern->bits << 8 | (uint32_t)pattern->ends << 1 | has_one_port(pattern);
}

static uint64_t extend_key(uint64_t key, const struct ip_pattern *shape, const uint8_t address[16],
			   int64_t port)
{
	key ^= (uint64_t)shape_of(shape) << 32 | (has_one_port(shape) ? (uint32_t)port : 0);
	return hash_u64(hash_u64(hash_u64(key) ^ load_u64(address)) ^ load_u64(address + 8));
}

static bool same_pattern(const struct ip_pattern *a, const struct ip_pattern *b)
{
	for (; a && b; a = a->also, b = b->also)
		if (shape_of(a) != shape_of(b) || a->device != b->device ||
		    memcmp(a->address, b->address, sizeof(a->address)) != 0 ||
		    a->ports.low != b->ports.low || a->ports.high != b->ports.high)
			return false;
	return !a && !b;
}

static void index_add(struct ip_index *index, struct map *shapes, const struct ip_pattern *pattern)
{
	uint64_t key = 0, shape = 0;

	for (const struct ip_pattern *part = pattern; part; part = part->also) {
		key = extend_key(key, part, part->address, part->ports.low);
		shape = hash_u64(shape ^ shape_of(part));
	}

	uint32_t rival = map_add(&index->map, key, (uint32_t)index->hashed.len);

	if (rival == MAP_NONE) {
		*VEC_PUSH(&index->hashed) = pattern;
		if (map_add(shapes, shape, 0) == MAP_NONE)
			*VEC_PUSH(&index->shapes) = pattern;
	} else if (!same_pattern(index->hashed.items[rival], pattern)) {
		*VEC_PUSH(&index->walked) = pattern;
	}
}

void ip_set_finish(struct ip_set *set, struct filter *filter)
{
	struct map shapes = { 0 };
	size_t count = 0;

	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		count++;
	if (count <= LONGEST_WALK)
		return;
	set->index = MEM_NEW(struct ip_index);
	*VEC_PUSH(&filter->indexes) = set->index;
	map_reserve(&set->index->map, count);
	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		index_add(set->index, &shapes, pattern);
	map_free(&shapes);
}

void ip_index_free(struct ip_index *index)
{
	free(index->shapes.items);
	free(index->hashed.items);
	free(index->walked.items);
	map_free(&index->map);
	free(index);
}

static bool shape_matches(const struct ip_index *index, const struct ip_pattern *shape,
			  const struct row *row, enum end end)
{
	uint64_t key = 0;

	if (!(shape->ends & BIT(end)))
		return false;
	for (const struct ip_pattern *part = shape; part; part = part->also) {
		if (part != shape)
			end = part->ends == ENDS_LOCAL ? END_LOCAL : END_PEER;

		struct str address = address_for(part, &row->sock, end);
		uint8_t prefix[16] = { 0 };

		if (part->len && part->len != address.len)
			return false;
		memcpy(prefix, address.ptr, part->len);
		ip_address_mask(prefix, part->bits);
		key = extend_key(key, part, prefix, port_of(&row->sock, end));
	}

	uint32_t found = map_get(&index->map, key);

	return found != MAP_NONE && pattern_matches(index->hashed.items[found], row);
}

static bool index_matches(const struct ip_index *index, const struct row *row)
{
	for (size_t i = 0; i < index->shapes.len; i++)
		if (shape_matches(index, index->shapes.items[i], row, END_LOCAL) ||
		    shape_matches(index, index->shapes.items[i], row, END_PEER))
			return true;
	for (size_t i = 0; i < index->walked.len; i++)
		if (pattern_matches(index->walked.items[i], row))
			return true;
	return false;
}

bool ip_set_matches(const struct ip_set *set, const struct row *row)
{
	if (set->index)
		return index_matches(set->index, row);
	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		if (pattern_matches(pattern, row))
			return true;
	return false;
}
