/* What the sockets without a finding are doing, and who among them waits for an answer. */
#include "diagnosis.h"

#include "words.h"

/* A delayed ACK takes at least the first time, and the second beyond a round trip. */
#define DELAYED_ACK_MIN_MS 20
#define DELAYED_ACK_MAX_MS 250

/* The last data crossed within one tick. An ACK that came alone after it was for ours. */
static bool was_acknowledged_late(const struct side *side)
{
	int64_t delay = (int64_t)side->tcp.last_data_sent - side->tcp.last_ack_recv;

	return delay >= DELAYED_ACK_MIN_MS &&
	       delay <= DELAYED_ACK_MAX_MS + side_min_rtt(side) / USEC_PER_MSEC;
}

static enum speaker own_view(const struct side *side)
{
	const struct tcp_stats *tcp = &side->tcp;

	if (!tcp->data_segs_out || !tcp->data_segs_in)
		return tcp->data_segs_out  ? SPEAKER_SELF
		       : tcp->data_segs_in ? SPEAKER_PEER
					   : SPEAKER_NONE;
	if (tcp->last_data_sent != tcp->last_data_recv)
		return tcp->last_data_sent < tcp->last_data_recv ? SPEAKER_SELF : SPEAKER_PEER;
	return was_acknowledged_late(side) ? SPEAKER_SELF : SPEAKER_UNKNOWN;
}

enum speaker last_speaker(const struct facts *facts)
{
	enum speaker speaker = own_view(&facts->self);

	if (speaker == SPEAKER_UNKNOWN && facts->peer.tcp_len &&
	    was_acknowledged_late(&facts->peer))
		return SPEAKER_PEER;
	return speaker;
}

static enum speaker asker(const struct tracked *entry)
{
	return entry_is_accepted(entry) ? SPEAKER_PEER : SPEAKER_SELF;
}

bool awaits_answer(const struct facts *facts)
{
	const struct side *self = &facts->self;

	return self->sock->inode && !self->sock->send_q && self->sock->recv_q <= 1 &&
	       last_speaker(facts) == asker(self->entry);
}

/* One program and the service that it asks or is. */
static uint64_t wait_key(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	const char *name = entry->past.owner.name;
	uint64_t seed = hash_u64((uint64_t)sock->netns << 32 | entry_service_port(entry));

	seed = hash_bytes(seed, name, strlen(name));
	return entry_is_accepted(entry) ? seed : address_hash(seed, end_address(sock, END_PEER));
}

static void count_wait(wait_list *waits, struct map *by_key, const struct facts *facts)
{
	const struct side *self = &facts->self;
	const struct tracked *peer = facts->peer.entry;
	int64_t age = side_silence(self);

	/* Two ends on this host count once, at the client. */
	if (age < REQUEST_WAIT || (entry_is_accepted(self->entry) && peer && peer->selected))
		return;

	uint32_t at = map_add(by_key, wait_key(self->entry), (uint32_t)waits->len);

	if (at >= waits->len) {
		*VEC_PUSH(waits) = (struct wait){ self->entry, 1, age };
		return;
	}

	struct wait *wait = &waits->items[at];

	wait->count++;
	if (age > wait->longest)
		*wait = (struct wait){ self->entry, wait->count, age };
}

static enum occupation occupation_of(const struct facts *facts)
{
	const struct side *self = &facts->self;
	uint8_t state = self->sock->state;

	if (state == STATE_LISTEN)
		return OCCUPATION_LISTENING;
	if (self->sock->table != TABLE_TCP)
		return OCCUPATION_OTHER;
	if (state == STATE_TIME_WAIT)
		return OCCUPATION_TIME_WAIT;
	if (side_moves_data(self))
		return OCCUPATION_MOVING;
	if (state != STATE_ESTABLISHED || !self->tcp_len || !self->sock->inode)
		return OCCUPATION_OTHER;
	return awaits_answer(facts) ? OCCUPATION_WAITING : OCCUPATION_IDLE;
}

static enum occupation examine(struct facts *facts, const struct diagnosis *diagnosis,
			       const struct tracked *entry)
{
	diagnosis_facts(facts, diagnosis, entry);
	return diagnosis_finding_of(diagnosis, entry) ? OCCUPATION_FINDING : occupation_of(facts);
}

static int compare_waits(const void *left, const void *right)
{
	const struct wait *a = left, *b = right;

	if (a->count != b->count)
		return a->count < b->count ? 1 : -1;
	return (a->longest < b->longest) - (a->longest > b->longest);
}

/* By its own tcp_info alone, which takes a fraction of the time of all the facts. */
static bool may_wait(const struct tracked *entry)
{
	struct side side;

	if (entry->row.sock.table != TABLE_TCP || entry->row.sock.state != STATE_ESTABLISHED)
		return false;
	sock_read_part(&entry->row.sock, PART_TCP_INFO, &side.tcp, sizeof(side.tcp));

	enum speaker speaker = own_view(&side);

	return speaker == SPEAKER_UNKNOWN || speaker == asker(entry);
}

static bool is_overviewed(const struct tracked *entry)
{
	return entry->selected && entry->sighting != SIGHTING_CLOSED;
}

struct overview diagnosis_overview(const struct diagnosis *diagnosis)
{
	struct overview overview = { 0 };
	struct facts facts;

	TRACKER_FOR_EACH(entry, diagnosis->tracker)
		if (is_overviewed(entry))
			overview.counts[examine(&facts, diagnosis, entry)]++;
	return overview;
}

wait_list diagnosis_waits(const struct diagnosis *diagnosis, const struct breather *breather)
{
	wait_list waits = { 0 };
	struct map by_key = { 0 };
	struct facts facts;
	size_t position = 0;

	TRACKER_FOR_EACH(entry, diagnosis->tracker) {
		tracker_prefetch(diagnosis->tracker, position, true);
		breathe_seldom(breather, &position);
		if (is_overviewed(entry) && may_wait(entry) &&
		    examine(&facts, diagnosis, entry) == OCCUPATION_WAITING)
			count_wait(&waits, &by_key, &facts);
	}
	map_free(&by_key);
	if (waits.len)
		qsort(waits.items, waits.len, sizeof(struct wait), compare_waits);
	return waits;
}

void wait_put_text(struct buf *out, const struct wait *wait)
{
	const struct tracked *entry = wait->example, *peer = entry_peer(entry);
	struct arena arena = { 0 };
	struct words words = { .arena = &arena };
	const char *plural = wait->count == 1 ? "" : "s";
	const char *name = entry_holder(entry) ? name_of(&words, entry) : "a process";

	if (entry_is_accepted(entry)) {
		buf_printf(out, "%s has not answered %u client%s on port %u", name, wait->count,
			   plural, entry_service_port(entry));
	} else {
		buf_printf(out, "%s waits for ", name);
		if (peer && entry_holder(peer))
			buf_printf(out, "%s at ", name_of(&words, peer));
		buf_printf(out, "%s on %u connection%s", endpoint_of(&words, entry, END_PEER),
			   wait->count, plural);
	}
	buf_printf(out, ", for %s%s", *plural ? "up to " : "", as_span(&words, wait->longest));
	arena_free(&arena);
}
