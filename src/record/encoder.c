#include "record/encoder.h"

#include "base/arena.h"
#include "delta.h"
#include "payload.h"
#include "record/squeeze.h"
#include "witness.h"

enum {
	/* A seek decodes one chain, so these bound its time and its memory. */
	CHAIN_SAMPLES = 240,
	CHAIN_WORK_IN_KEYS = 24,
	CHAIN_SLACK = 1 << 20,
	ENTRIES_PER_BREATH = 2048,
	/* Larger buffers, as after a key frame of many sockets, are given back. */
	BUFFER_KEPT = 1 << 20,
};

enum change {
	CHANGE_NONE, /* the tracker has not touched the message */
	CHANGE_STILL,
	CHANGE_TICK,
	CHANGE_DELTA,
	CHANGE_WHOLE,
};

/* What the frames so far have said about a tracked entry. Indexed by its id. */
struct note {
	uint32_t recorded_in;	/* the tracker's sample */
	uint32_t owners;	/* a hash; 0 for none */
	uint32_t operand;	/* the tick, or where the delta starts */
	uint32_t position : 28; /* in that sample's frame, which has at most RECORDS_MAX */
	uint32_t change : 3;	/* enum change */
	uint32_t needed : 1;	/* as the peer or listener of a selected entry */
};

struct heard {
	struct sock sock;
	struct moment time;
	size_t before; /* this many entries of the sample came first */
};

struct chain {
	uint32_t samples; /* 0 if the next frame must be a key frame */
	uint64_t key_raw, key_memory;
	uint64_t raw, memory, bytes; /* of the key frame's followers */
};

struct encoder {
	struct preamble preamble;
	struct witness witness;
	const struct tracker *tracker;
	struct note *notes;
	size_t note_count;
	uint32_t last_sample; /* the tracker's */
	bool needs_marked;
	struct buf deltas;
	VEC(struct heard) events;
	struct arena event_messages;

	uint64_t number;
	struct chain chain;
	struct payload payload;
	struct squeezer *squeezer;
	struct buf frame;
};

struct encoder *encoder_new(const struct preamble *preamble, struct host *host, bool secrets,
			    struct error *err)
{
	struct squeezer *squeezer = squeezer_new(err);

	if (!squeezer)
		return NULL;

	struct encoder *encoder = MEM_NEW(struct encoder);

	encoder->preamble = *preamble;
	encoder->squeezer = squeezer;
	witness_init(&encoder->witness, host, secrets);
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	witness_free(&encoder->witness);
	free(encoder->notes);
	buf_free(&encoder->deltas);
	free(encoder->events.items);
	arena_free(&encoder->event_messages);
	payload_free(&encoder->payload);
	squeezer_free(encoder->squeezer);
	buf_free(&encoder->frame);
	free(encoder);
}

struct host *encoder_host(struct encoder *encoder)
{
	return &encoder->witness.host;
}

static bool was_recorded(const struct encoder *encoder, const struct tracked *entry)
{
	uint32_t sample = encoder->tracker->sample;

	return entry->id < encoder->note_count && entry->first_sample != sample &&
	       encoder->notes[entry->id].recorded_in == sample - 1;
}

static void note_replacement(void *context, const struct tracked *entry,
			     const struct replacement *next)
{
	struct encoder *encoder = context;

	if (!was_recorded(encoder, entry))
		return;

	struct note *note = &encoder->notes[entry->id];

	if (note->change != CHANGE_NONE || !next->same_shape) {
		note->change = CHANGE_WHOLE;
	} else if (next->idleness != NOT_IDLE) {
		note->change = next->idleness == IDLE_TICKING ? CHANGE_TICK : CHANGE_STILL;
		note->operand = next->tick;
	} else {
		note->change = CHANGE_DELTA;
		note->operand = (uint32_t)encoder->deltas.len;
		delta_put(&encoder->deltas, entry->row.sock.msg, next->msg);
	}
}

void encoder_add_event(struct encoder *encoder, const struct sock *event, struct moment time)
{
	struct heard *heard = VEC_PUSH(&encoder->events);
	void *copy = arena_alloc(&encoder->event_messages, event->msg->nlmsg_len);

	sock_copy_message(event, copy);
	*heard = (struct heard){ *event, time,
				 encoder->tracker ? encoder->tracker->next_list.len : 0 };
	heard->sock.msg = copy;
}

static void note_close(void *context, const struct sock *event, struct moment time)
{
	encoder_add_event(context, event, time);
}

void encoder_follow(struct encoder *encoder, struct tracker *tracker)
{
	encoder->tracker = tracker;
	tracker->observer = (struct tracker_observer){
		.replacing = note_replacement,
		.closing = note_close,
		.context = encoder,
	};
}

static void mark_needed(struct encoder *encoder)
{
	encoder->needs_marked = true;
	for (size_t id = 0; id < encoder->note_count; id++)
		encoder->notes[id].needed = false;
	TRACKER_FOR_EACH(entry, encoder->tracker) {
		struct relatives related = tracked_relatives(entry);

		for (size_t i = 0; i < ARRAY_LEN(related.items) && entry->selected; i++)
			if (related.items[i])
				encoder->notes[related.items[i]->id].needed = true;
	}
}

/* A socket that is in stays in while it lives, or a replay would see it close. */
static bool is_kept(struct encoder *encoder, const struct tracked *entry)
{
	if (entry->selected || was_recorded(encoder, entry) ||
	    (entry->first_sample != encoder->tracker->sample &&
	     encoder->notes[entry->id].recorded_in == encoder->tracker->sample))
		return true;
	if (!encoder->needs_marked)
		mark_needed(encoder);
	return encoder->notes[entry->id].needed;
}

static uint32_t hash_holders(struct holders holders)
{
	uint64_t hash = 0;

	/* This runs for every socket, and hash_bytes() would take several times as long. */
	for (const struct holder *at = holders.items; holders.count--; at++)
		hash = hash * 31 + hash_u64(holder_key(at)) +
		       hash_u64(load_u64(at->name) + at->tid) + hash_u64(~load_u64(at->name + 8));
	return hash ? (uint32_t)hash | 1 : 0;
}

/* *known is the hash of the owners that the reader has for the record. */
static void put_owners(struct encoder *encoder, const struct sock *sock, uint32_t *known)
{
	struct host *host = encoder->witness.real;
	struct holders holders =
		sock->inode ? host->holders(host, sock->inode) : (struct holders){ 0 };
	uint32_t hash = hash_holders(holders);

	if (hash == *known)
		return;
	*known = hash;
	payload_put_owners(&encoder->payload, holders);
	for (size_t i = 0; i < holders.count; i++)
		witness_study_process(&encoder->witness, holders.items[i].pid);
}

static uint64_t age_of(const struct tracked *entry)
{
	if (entry->past.age >= 0)
		return AGE_KNOWN + (uint64_t)entry->past.age;
	return entry->row.event == EVENT_OPENED ? AGE_UNSAID : AGE_OLD;
}

static void put_new(struct encoder *encoder, const struct sock *sock, uint64_t age)
{
	payload_add_new(&encoder->payload, sock, age);
	witness_study_socket(&encoder->witness, sock);
}

static void put_entry(struct encoder *encoder, const struct tracked *entry)
{
	struct payload *payload = &encoder->payload;
	struct note *note = &encoder->notes[entry->id];
	const struct sock *sock = &entry->row.sock;
	struct moment time = encoder->tracker->time;
	bool follows = encoder->chain.samples && was_recorded(encoder, entry);

	payload_set_missed(payload, entry->sighting == SIGHTING_MISSED);
	payload_set_time(payload,
			 (struct moment){ time.wall + entry->seen_at - time.mono, entry->seen_at });
	if (!follows || note->change == CHANGE_WHOLE) {
		put_new(encoder, sock, age_of(entry));
		note->owners = 0;
	} else if (note->change == CHANGE_DELTA) {
		payload_add_changed(payload, note->position, encoder->deltas.data + note->operand,
				    sock->msg->nlmsg_len);
		/* Such as a device or a peer that a UDP socket has taken since. */
		if (sock->table != TABLE_TCP)
			witness_study_socket(&encoder->witness, sock);
	} else {
		if (note->change != CHANGE_STILL)
			payload_set_tick(payload, note->change == CHANGE_TICK ? note->operand : 0);
		payload_add_idle(payload, note->position);
	}

	uint32_t owners = note->owners;

	put_owners(encoder, sock, &note->owners);
	/* A connection gets its user when it is accepted. */
	if (owners != note->owners && follows)
		witness_study_socket(&encoder->witness, sock);
	note->recorded_in = encoder->tracker->sample;
	note->position = payload->state.records - 1;
	note->change = CHANGE_NONE;
}

static void put_event(struct encoder *encoder, const struct heard *heard)
{
	if (encoder->tracker) {
		const struct tracked *entry =
			tracker_find(encoder->tracker, sock_key(&heard->sock));

		if (!entry || !is_kept(encoder, entry))
			return;
	}
	payload_set_missed(&encoder->payload, false);
	payload_set_time(&encoder->payload, heard->time);
	put_new(encoder, &heard->sock, AGE_UNSAID);

	/* A trace event carries its own owner, and a close event has none. */
	struct str trace = sock_part(&heard->sock, PART_TRACE);
	uint32_t pid = trace.len >= sizeof(struct holder) ? load_u32(trace.ptr) : 0;

	if (pid)
		witness_study_process(&encoder->witness, pid);
}

static void make_room_for_notes(struct encoder *encoder)
{
	size_t count = encoder->tracker->id_limit;

	if (count <= encoder->note_count)
		return;
	encoder->notes = mem_resize(encoder->notes, count, sizeof(struct note));
	memset(encoder->notes + encoder->note_count, 0,
	       (count - encoder->note_count) * sizeof(struct note));
	encoder->note_count = count;
}

/* Events keep their places among the entries, since a tracker's result depends on the order. */
static void put_records(struct encoder *encoder, const struct breather *breather)
{
	const struct tracker *tracker = encoder->tracker;
	size_t event = 0;

	for (size_t i = 0; tracker && i < tracker->list.len; i++) {
		const struct tracked *entry = tracker->list.items[i];

		for (; event < encoder->events.len && encoder->events.items[event].before <= i;
		     event++)
			put_event(encoder, &encoder->events.items[event]);
		if (entry->sighting != SIGHTING_CLOSED && is_kept(encoder, entry))
			put_entry(encoder, entry);
		if ((i + 1) % ENTRIES_PER_BREATH == 0)
			breathe(breather);
	}
	for (; event < encoder->events.len; event++)
		put_event(encoder, &encoder->events.items[event]);
}

static bool chain_is_full(const struct chain *chain, uint64_t bytes)
{
	return chain->samples >= CHAIN_SAMPLES || chain->bytes >= bytes ||
	       chain->raw >= chain->key_raw * CHAIN_WORK_IN_KEYS + CHAIN_SLACK ||
	       chain->memory >= chain->key_memory + CHAIN_SLACK ||
	       chain->memory + chain->key_memory >= CHAIN_MEMORY_MAX / 2;
}

static void extend_chain(struct chain *chain, uint64_t raw, uint64_t memory, uint64_t bytes)
{
	if (!chain->samples++) {
		chain->key_raw = raw;
		chain->key_memory = memory;
		return;
	}
	chain->raw += raw;
	chain->memory += memory;
	chain->bytes += bytes;
}

static void begin_frame(struct encoder *encoder, const struct encoding *encoding)
{
	const struct tracker *tracker = encoder->tracker;

	if (chain_is_full(&encoder->chain, encoding->chain_bytes))
		encoder->chain = (struct chain){ 0 };
	if (tracker) {
		/* After a sample that was not put, or a tracker_clear(), the notes are stale. */
		if (tracker->sample != encoder->last_sample + 1) {
			encoder->chain = (struct chain){ 0 };
			encoder->note_count = 0;
		}
		encoder->last_sample = tracker->sample;
		encoder->needs_marked = false;
		make_room_for_notes(encoder);
	}
	if (!encoder->chain.samples)
		witness_start_afresh(&encoder->witness);
	if (encoder->frame.cap > BUFFER_KEPT)
		buf_free(&encoder->frame);
	encoder->frame.len = 0;
	payload_begin(&encoder->payload, encoding->time, &encoding->about);
}

static void end_frame(struct encoder *encoder, size_t raw_len)
{
	encoder->deltas.len = 0;
	encoder->events.len = 0;
	arena_free(&encoder->event_messages);
	if (raw_len > BUFFER_KEPT)
		payload_free(&encoder->payload);
}

int encoder_finish(struct encoder *encoder, const struct encoding *encoding, struct str *frame,
		   struct error *err)
{
	struct payload *payload = &encoder->payload;
	struct chain *chain = &encoder->chain;
	int result = 0;

	begin_frame(encoder, encoding);
	put_records(encoder, encoding->breather);

	uint64_t memory = payload->state.memory +
			  witness_put(&encoder->witness, &payload->sections[SECTION_FACTS]);
	struct pieces raw = payload_end(payload);

	breathe(encoding->breather);
	if (payload->state.records > RECORDS_MAX || raw.len > PAYLOAD_MAX / 100 * 99 ||
	    chain->key_memory + chain->memory + memory > CHAIN_MEMORY_MAX) {
		*chain = (struct chain){ 0 };
		result = error_invalid(err,
				       "%u sockets are too many to record at once; "
				       "select fewer",
				       payload->state.records);
	} else {
		struct frame header = { .mark = { ++encoder->number, encoding->time },
					.since_key = chain->samples };

		frame_put(&encoder->frame, &encoder->preamble, &header, raw, encoder->squeezer);
		extend_chain(chain, raw.len, memory, encoder->frame.len);
	}
	*frame = buf_str(&encoder->frame);
	end_frame(encoder, raw.len);
	return result;
}
