#include "track/tracker.h"

#include "model/tcp_info.h"

enum {
	BLOCK_SIZE = 256
};

static struct tracked *entry_at(const struct tracker *tracker, uint32_t id)
{
	return &tracker->blocks.items[id / BLOCK_SIZE][id % BLOCK_SIZE];
}

struct tracked *tracker_find(const struct tracker *tracker, uint64_t key)
{
	uint32_t id = map_get(&tracker->ids, key);

	return id == MAP_NONE ? NULL : entry_at(tracker, id);
}

static void store_message(struct tracked *entry, const struct sock *sock)
{
	void *copy = (void *)entry->row.sock.msg;
	size_t len = sock->msg->nlmsg_len;

	if (len > entry->capacity || len < entry->capacity / 2) {
		free(copy);
		copy = mem_resize(NULL, len, 1);
		entry->capacity = (uint16_t)len;
	}
	sock_copy_message(sock, copy);
	entry->row.sock = *sock;
	entry->row.sock.msg = copy;
}

static bool have_same_shape(const struct sock *a, const struct sock *b)
{
	return a->msg->nlmsg_len == b->msg->nlmsg_len && a->msg->nlmsg_type == b->msg->nlmsg_type &&
	       a->table == b->table && a->origin == b->origin && a->netns == b->netns;
}

static void tell_observer(const struct tracker *tracker, const struct tracked *entry,
			  const struct replacement *next)
{
	if (tracker->observer.replacing)
		tracker->observer.replacing(tracker->observer.context, entry, next);
}

/* Compares an entry's next message with the present one, and tells the observer. */
static struct replacement announce(const struct tracker *tracker, const struct tracked *entry,
				   const struct sock *sock)
{
	struct replacement next = { sock->msg, have_same_shape(&entry->row.sock, sock) };
	void *keyless = NULL;

	if (sock_has_part(sock, PART_MD5)) {
		next.msg = keyless = mem_alloc(sock->msg->nlmsg_len, 1);
		sock_copy_message(sock, keyless);
	}
	if (next.same_shape)
		next.idleness = clocks_compare(&entry->row.sock, next.msg, &next.tick);
	tell_observer(tracker, entry, &next);
	free(keyless);
	next.msg = NULL;
	return next;
}

static struct tracked *entry_new(struct tracker *tracker, const struct sock *sock, uint64_t key)
{
	uint32_t id = tracker->free_ids.len ? tracker->free_ids.items[--tracker->free_ids.len]
					    : tracker->id_limit++;

	if (id / BLOCK_SIZE == tracker->blocks.len)
		*VEC_PUSH(&tracker->blocks) = mem_alloc(BLOCK_SIZE, sizeof(struct tracked));

	struct tracked *entry = entry_at(tracker, id);
	bool appeared = tracker->sample > 1;

	*entry = (struct tracked){
		.row = { .host = tracker->host,
			 .past = &entry->past,
			 .event = appeared ? EVENT_OPENED : EVENT_NONE },
		.past.age = appeared && tracker->knows_age ? 0 : -1,
		.key = key,
		.id = id,
		.first_sample = tracker->sample,
		.joint_sample = tracker->sample,
	};
	store_message(entry, sock);
	map_set(&tracker->ids, key, id);
	return entry;
}

static void entry_release(struct tracked *entry)
{
	free((void *)entry->row.sock.msg);
	free(entry->past.vitals);
	entry->row.sock.msg = NULL;
	entry->past.vitals = NULL;
}

/* From now on its key may serve a new entry. */
static void forget_key(struct tracker *tracker, const struct tracked *entry)
{
	if (map_get(&tracker->ids, entry->key) == entry->id)
		map_remove(&tracker->ids, entry->key);
}

void tracker_begin(struct tracker *tracker, struct moment time)
{
	for (size_t i = 0; i < tracker->dropped.len; i++) {
		struct tracked *entry = tracker->dropped.items[i];

		entry_release(entry);
		*VEC_PUSH(&tracker->free_ids) = entry->id;
	}
	tracker->dropped.len = 0;
	TRACKER_FOR_EACH(entry, tracker) {
		entry->dumped = false;
		entry->glimpsed = false;
		entry->was_selected = entry->selected;
		entry->row.event = EVENT_NONE;
	}
	tracker->elapsed = tracker->sample ? time.mono - tracker->time.mono : 0;
	tracker->time = time;
	tracker->sample++;
	tracker->short_lived = 0;
	tracker->cursor = 0;
}

static void keep_totals(struct vitals *to, const struct vitals *from)
{
	to->bytes_acked = from->bytes_acked;
	to->bytes_received = from->bytes_received;
	to->bytes_sent = from->bytes_sent;
	to->total_retrans = from->total_retrans;
}

static void store_vitals(struct past *past, const struct vitals *vitals)
{
	if (!past->vitals)
		past->vitals = mem_resize(NULL, 1, sizeof(*vitals));
	*past->vitals = *vitals;
}

struct vitals tracked_totals(const struct tracked *entry)
{
	struct vitals vitals;

	vitals_read(&vitals, &entry->row.sock);
	return vitals.has & VITALS_BYTES || !entry->past.vitals ? vitals : *entry->past.vitals;
}

bool tracked_has_carried(const struct tracked *entry)
{
	const struct vitals *before = entry->past.vitals;
	struct vitals now;

	if (!before || !(before->has & VITALS_BYTES))
		return false;
	vitals_read(&now, &entry->row.sock);
	return now.has & VITALS_BYTES && (now.bytes_acked != before->bytes_acked ||
					  now.bytes_received != before->bytes_received);
}

/*
 * A close event has lost the owner, the queues and sometimes the addresses: take only its totals.
 */
static void take_final_totals(struct tracker *tracker, struct tracked *entry,
			      const struct sock *event)
{
	const struct sock *last = &entry->row.sock;
	struct str info = sock_part(event, PART_TCP_INFO);
	struct vitals known = tracked_totals(entry);
	struct vitals final;

	vitals_read(&final, event);
	/* An abort wipes the counters. */
	if (!info.ptr || !(final.has & VITALS_BYTES) || final.bytes_acked < known.bytes_acked ||
	    final.bytes_received < known.bytes_received)
		return;

	struct vitals before = row_vitals_before(&entry->row);
	bool fits = sock_part(last, PART_TCP_INFO).len == info.len;

	if (!fits)
		keep_totals(&before, &final);
	/* A still socket has had them only in its message, which is about to change. */
	store_vitals(&entry->past, &before);
	entry->still = false;
	if (!fits)
		return;

	AUTO_FREE char *copy = mem_dup(last->msg, last->msg->nlmsg_len);
	struct sock merged = *last;

	memcpy(copy + last->parts[PART_TCP_INFO].offset, info.ptr, info.len);
	merged.msg = (const void *)copy;
	announce(tracker, entry, &merged);
	store_message(entry, &merged);
}

static void hear_close(struct tracker *tracker, const struct sock *event, struct moment time)
{
	uint64_t key = sock_key(event);
	struct tracked *entry = tracker_find(tracker, key);

	if (entry) {
		take_final_totals(tracker, entry, event);
	} else {
		entry = entry_new(tracker, event, key);
		entry->row.time = time.wall;
		entry->seen_at = time.mono;
		entry->past.age = -1;
		entry->short_lived = true;
		tracker->short_lived += event->table == TABLE_TCP;
		*VEC_PUSH(&tracker->list) = entry;
	}
	entry->close_heard = true;
}

/* A socket that stays as it is needs no memory for them, unless they hold its last totals. */
static void remember_vitals(struct tracked *entry, bool stays)
{
	struct past *past = &entry->past;
	struct vitals vitals;

	vitals_read(&vitals, &entry->row.sock);
	if (!(vitals.has & VITALS_BYTES) && past->vitals) {
		keep_totals(&vitals, past->vitals);
		stays &= !vitals.bytes_acked && !vitals.bytes_received && !vitals.bytes_sent;
	}
	if (!stays) {
		store_vitals(past, &vitals);
		return;
	}
	free(past->vitals);
	past->vitals = NULL;
}

/* Most sockets of a crowded host are idle, and for those only the clocks are written. */
static void pass_time(struct tracked *entry, const struct replacement *next, struct moment time)
{
	const struct sock *kept = &entry->row.sock;
	struct past *past = &entry->past;

	if (!entry->still || next->idleness == NOT_IDLE)
		remember_vitals(entry, next->idleness != NOT_IDLE);
	past->elapsed = time.mono - entry->seen_at;
	if (past->age >= 0)
		past->age += past->elapsed;
	entry->still = next->idleness != NOT_IDLE;
	if (entry->still)
		clocks_advance((struct nlmsghdr *)kept->msg, kept->table,
			       sock_part(kept, PART_TCP_INFO), next->tick);
}

static void see_again(const struct tracker *tracker, struct tracked *entry, const struct sock *sock,
		      struct moment time)
{
	struct replacement next = announce(tracker, entry, sock);

	pass_time(entry, &next, time);
	if (entry->still)
		return;
	store_message(entry, sock);
	if (!entry->glimpsed)
		entry->digest = 0;
}

/* Dumps keep their order, so the next socket is usually the next of the last sample. */
static struct tracked *find_next(struct tracker *tracker, uint64_t key)
{
	enum {
		LOOKAHEAD = 4
	};
	struct tracked **list = tracker->list.items;
	size_t left = tracker->list.len - tracker->cursor;

	for (size_t i = 0; i < MIN(left, LOOKAHEAD); i++) {
		struct tracked *entry = list[tracker->cursor + i];

		if (entry->key == key && entry->sighting != SIGHTING_CLOSED) {
			tracker->cursor += i + 1;
			return entry;
		}
	}

	struct tracked *entry = tracker_find(tracker, key);

	if (entry && !entry->dumped)
		tracker->cursor = MIN(entry->position + 1, tracker->list.len);
	return entry;
}

static void put_on_list(struct tracker *tracker, struct tracked *entry)
{
	entry->position = (uint32_t)tracker->next_list.len;
	*VEC_PUSH(&tracker->next_list) = entry;
}

static void take_as_dumped(struct tracker *tracker, struct tracked *entry, struct moment time)
{
	entry->row.time = tracker->time.wall;
	entry->seen_at = time.mono;
	entry->sighting = SIGHTING_SEEN;
	entry->close_heard = false;
	entry->dumped = true;
	put_on_list(tracker, entry);
}

struct tracked *tracker_add(struct tracker *tracker, const struct sock *sock, struct moment time)
{
	if (sock->origin == ORIGIN_CLOSED) {
		if (tracker->observer.closing)
			tracker->observer.closing(tracker->observer.context, sock, time);
		hear_close(tracker, sock, time);
		return NULL;
	}

	tracker_prefetch(tracker, tracker->cursor, true);

	uint64_t key = sock_key(sock);
	struct tracked *entry = find_next(tracker, key);

	if (entry && entry->dumped)
		return NULL;

	bool known = entry && entry->sighting != SIGHTING_CLOSED;

	if (known)
		see_again(tracker, entry, sock, time);
	else
		entry = entry_new(tracker, sock, key);
	take_as_dumped(tracker, entry, time);
	return known ? NULL : entry;
}

bool tracker_glimpse(struct tracker *tracker, const struct glimpse *glimpse)
{
	size_t soon = tracker->cursor + TRACKER_PREFETCH_AHEAD;

	tracker_prefetch(tracker, tracker->cursor, false);
	if (soon < tracker->list.len)
		clocks_prefetch(&tracker->list.items[soon]->row.sock);

	struct tracked *entry = find_next(tracker, glimpse->key);

	if (!entry || entry->dumped)
		return entry;

	bool unchanged = glimpse->digest && glimpse->digest == entry->digest;

	entry->digest = glimpse->digest;
	entry->glimpsed = true;
	if (!glimpse->may_stand || !unchanged || entry->sighting != SIGHTING_SEEN ||
	    entry->close_heard)
		return false;

	struct replacement next = { .same_shape = true };

	/* Our own times would not do: we may have been held up between a message and its date. */
	next.idleness = clocks_follow(&entry->row.sock, glimpse->clock, &next.tick);
	if (next.idleness == NOT_IDLE)
		return false;
	tell_observer(tracker, entry, &next);
	pass_time(entry, &next, glimpse->time);
	take_as_dumped(tracker, entry, glimpse->time);
	return true;
}

void tracker_settle(struct tracker *tracker, struct tracked *entry, bool gone)
{
	if (entry->dumped || entry->sighting == SIGHTING_CLOSED)
		return;
	entry->still = false;
	if (!gone && !entry->close_heard && entry->sighting == SIGHTING_SEEN) {
		entry->sighting = SIGHTING_MISSED;
		return;
	}
	entry->sighting = SIGHTING_CLOSED;
	entry->seen_at = tracker->time.mono;
	entry->row.time = tracker->time.wall;
	entry->row.event = EVENT_CLOSED;
	entry->past.elapsed = 0;
}

void tracker_end(struct tracker *tracker)
{
	TRACKER_FOR_EACH(entry, tracker) {
		if (entry->dumped)
			continue;
		if (entry->sighting != SIGHTING_CLOSED || entry->row.event == EVENT_CLOSED ||
		    tracker->time.mono - entry->seen_at < tracker->linger) {
			put_on_list(tracker, entry);
		} else {
			forget_key(tracker, entry);
			*VEC_PUSH(&tracker->dropped) = entry;
		}
	}

	tracked_list before = tracker->list;

	tracker->list = tracker->next_list;
	tracker->next_list = before;
	tracker->next_list.len = 0;
}

void tracker_clear(struct tracker *tracker)
{
	for (uint32_t id = 0; id < tracker->id_limit; id++)
		entry_release(entry_at(tracker, id));
	for (size_t i = 0; i < tracker->blocks.len; i++)
		free(tracker->blocks.items[i]);
	free(tracker->blocks.items);
	free(tracker->list.items);
	free(tracker->next_list.items);
	free(tracker->dropped.items);
	free(tracker->free_ids.items);
	map_free(&tracker->ids);
	*tracker = (struct tracker){
		.linger = tracker->linger,
		.knows_age = tracker->knows_age,
		.host = tracker->host,
		.observer = tracker->observer,
	};
}
