#include "record/player.h"

#include <inttypes.h>

#include "decoder.h"
#include "record/squeeze.h"

enum {
	BATCH_SIZE = 32 << 10
};

struct player {
	struct tape *tape;
	const char *name;
	struct notifier *notifier;
	struct squeezer *squeezer;
	struct buf packed, payload, batch;
	struct buf message; /* of one record, to look into */

	struct decoder decoder;
	struct frame frame; /* that the decoder holds; its number is 0 if there is none */
	uint64_t next;	    /* where to look for the one after it */

	struct host host;
	/* Made when first needed, for the frame at hand */
	struct map by_inode, missed;
	bool inodes_indexed, missed_indexed;
};

/* As after `>>` or cat. Its frames have another marker, and so look like damage. */
static bool report_second_recording(struct player *player, uint64_t offset)
{
	struct str bytes = tape_read(player->tape, offset, PREAMBLE_SIZE, &player->packed);
	struct preamble preamble;
	struct error ignored;

	if (!bytes.ptr || preamble_parse(&preamble, bytes, &ignored))
		return false;
	notify(player->notifier, NOTICE_LOSS,
	       "%s goes on with another recording, which is left out; tail -c +%" PRIu64
	       " gives it",
	       player->name, offset + 1);
	return true;
}

static void report_damage(struct player *player, enum notice_level level, uint64_t offset)
{
	int code = player->tape->read_error;

	notify(player->notifier, level,
	       "%s is damaged at byte %" PRIu64 "%s%s; the samples that depend on that part are "
	       "left out",
	       player->name, offset, code ? ": " : "", code ? strerror(code) : "");
}

void player_check_ends(struct player *player)
{
	struct tape *tape = player->tape;
	uint64_t end = tape->last.mark.number ? frame_end(&tape->last) : tape->start;
	struct frame frame;

	if (tape->recovered)
		notify(player->notifier, NOTICE_WARNING,
		       "the start of %s is damaged; it is played from the first sample that was "
		       "found",
		       player->name);
	if (tape_next_frame(tape, tape->start, &frame) && frame.offset != tape->start)
		report_damage(player, NOTICE_WARNING, tape->start);
	while (tape_next_frame(tape, end, &frame) && frame.offset == end)
		end = frame_end(&frame);
	if (end < tape->end && !report_second_recording(player, end))
		notify(player->notifier, NOTICE_WARNING,
		       "%s is cut off or damaged: its last %" PRIu64 " bytes hold no whole sample",
		       player->name, tape->end - end);
}

static bool follows(const struct frame *frame, const struct frame *before)
{
	return before->mark.number && frame->mark.number == before->mark.number + 1 &&
	       frame->since_key == before->since_key + 1;
}

/* The sample at hand outlives a failed checksum. */
static bool load(struct player *player, const struct frame *frame)
{
	struct str packed = tape_read(player->tape, frame->offset + FRAME_HEADER_SIZE,
				      frame->packed_size, &player->packed);

	if (!packed.ptr ||
	    !squeezer_unpack(player->squeezer, &player->payload, packed, frame->raw_size))
		return false;
	player->inodes_indexed = false;
	player->missed_indexed = false;
	player->frame = (struct frame){ 0 };
	if (!decoder_apply(&player->decoder, frame, buf_str(&player->payload)))
		return false;
	player->frame = *frame;
	/* A key frame is many times the size of those that follow it. */
	if (!frame->since_key)
		buf_free(&player->payload);
	return true;
}

bool player_step(struct player *player, uint64_t limit)
{
	struct tape *tape = player->tape;
	bool reported = false;
	struct frame frame;

	player->next = MAX(player->next, tape->start);
	while (tape_next_frame(tape, player->next, &frame)) {
		uint64_t expected = player->next;
		bool beyond = frame.is_sample && frame.mark.number > limit;
		bool usable = frame.is_sample && !beyond &&
			      (!frame.since_key || follows(&frame, &player->frame));
		bool loaded = usable && load(player, &frame);

		if (!reported &&
		    (frame.offset != expected || (frame.is_sample && !loaded && !beyond))) {
			report_damage(player, NOTICE_LOSS, expected);
			reported = true;
		}
		if (beyond)
			return false;
		/* If bytes were lost from a frame, the next one starts before its stated end. */
		player->next = usable && !loaded ? frame.offset + 1 : frame_end(&frame);
		if (loaded)
			return true;
	}
	return false;
}

static void rewind_to(struct player *player, uint64_t offset)
{
	player->frame = (struct frame){ 0 };
	player->next = offset;
}

/* Plays the target's chain as far as it is sound, but not past the target. */
static bool play_chain(struct player *player, const struct frame *target)
{
	uint64_t key_number = target->mark.number - target->since_key;
	uint64_t held = player->frame.mark.number;
	struct frame key = tape_find(player->tape, AXIS_NUMBER, (int64_t)key_number);

	if (held >= key_number && held <= target->mark.number)
		player->next = frame_end(&player->frame);
	else
		rewind_to(player, key.offset);
	while (player->frame.mark.number != target->mark.number &&
	       player_step(player, target->mark.number))
		held = player->frame.mark.number;
	/* A payload that passed its checksum and yet was unsound has wiped the one before. */
	if (!player->frame.mark.number && held >= key_number && held < target->mark.number) {
		rewind_to(player, key.offset);
		while (player->frame.mark.number != held && player_step(player, held))
			continue;
	}
	return player->frame.mark.number;
}

bool player_seek(struct player *player, uint64_t number)
{
	struct tape *tape = player->tape;

	while (tape->last.mark.number && number >= tape->first.mark.number) {
		struct frame target = tape_find(tape, AXIS_NUMBER, (int64_t)MIN(number, INT64_MAX));

		if (play_chain(player, &target))
			return true;
		number = MIN(number, target.mark.number - target.since_key) - 1;
	}
	rewind_to(player, tape->start);
	return player_step(player, UINT64_MAX);
}

struct mark player_mark(const struct player *player)
{
	return player->frame.mark;
}

const struct about *player_about(const struct player *player)
{
	return &player->decoder.about;
}

static struct batch batch_of_record(const struct record *record)
{
	return (struct batch){
		.time = record->time,
		.born = record->born,
		.netns = record->netns,
		.table = record->table,
		.origin = record->origin,
	};
}

static bool belongs_in(const struct batch *batch, const struct record *record)
{
	return batch->time.mono == record->time.mono && batch->time.wall == record->time.wall &&
	       batch->born == record->born && batch->netns == record->netns &&
	       batch->table == record->table && batch->origin == record->origin;
}

static bool is_known_kind(const struct record *record)
{
	return record->table < TABLE_COUNT && record->origin <= ORIGIN_TRACE;
}

static bool is_event(const struct record *record)
{
	return record->origin == ORIGIN_CLOSED || record->origin == ORIGIN_TRACE;
}

/* Valid until the next call. */
static const struct nlmsghdr *message_of(struct player *player, const struct record *record)
{
	player->message.len = 0;
	return record_put(&player->message, record);
}

/* By namespace and table; IPv4 before IPv6; listeners first. */
static uint64_t listing_rank(struct player *player, const struct record *record,
			     struct map *namespaces)
{
	const struct inet_diag_msg *head = NLMSG_DATA(message_of(player, record));
	uint32_t fresh = (uint32_t)namespaces->len;
	uint64_t rank = MIN(map_add(namespaces, record->netns, fresh), fresh) + 1;

	rank = (rank * TABLE_COUNT + record->table) * 4;
	if (BIT(record->table) & TABLES_INET)
		rank += (head->idiag_family == AF_INET6) * 2U;
	return rank + (record->table == TABLE_TCP && head->idiag_state != STATE_LISTEN);
}

static int compare_places(const void *a, const void *b)
{
	return (load_u64(a) > load_u64(b)) - (load_u64(a) < load_u64(b));
}

/* Each place is a rank, and below it the position of a record. */
static size_t choose_records(struct player *player, const struct emission *emission,
			     uint64_t *places)
{
	struct map namespaces = { 0 };
	bool sorted = true;
	size_t count = 0;

	for (size_t i = 0; i < player->decoder.records.len; i++) {
		const struct record *record = &player->decoder.records.items[i];
		uint64_t rank = 0;

		if (record->missed || !is_known_kind(record) ||
		    !(emission->origins & BIT(record->origin)) ||
		    !(emission->tables & BIT(record->table)))
			continue;
		/* An event stays before the dump, or after it. */
		if (emission->ordered && is_event(record))
			rank = namespaces.len ? UINT32_MAX : 0;
		else if (emission->ordered)
			rank = listing_rank(player, record, &namespaces);
		places[count] = rank << 32 | i;
		sorted &= !count || places[count - 1] < places[count];
		count++;
	}
	if (!sorted)
		qsort(places, count, sizeof(*places), compare_places);
	map_free(&namespaces);
	return count;
}

static int flush_batch(struct player *player, struct batch batch, const struct emission *emission,
		       struct error *err)
{
	batch.data = player->batch.data;
	batch.len = player->batch.len;
	player->batch.len = 0;
	/* The rows of a sample all show its time. */
	if (batch.origin == ORIGIN_DUMP || batch.origin == ORIGIN_PROC)
		batch.time.wall = player->frame.mark.time.wall;
	return batch.len ? emission->emit(emission->context, &batch, err) : 0;
}

int player_emit(struct player *player, const struct emission *emission, struct error *err)
{
	AUTO_FREE uint64_t *places =
		mem_resize(NULL, player->decoder.records.len + 1, sizeof(*places));
	size_t count = choose_records(player, emission, places);
	struct batch batch = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct record *record = &player->decoder.records.items[(uint32_t)places[i]];

		if (!belongs_in(&batch, record) || player->batch.len >= BATCH_SIZE) {
			int result = flush_batch(player, batch, emission, err);

			if (result)
				return result;
			batch = batch_of_record(record);
		}
		record_put(&player->batch, record);
	}
	return flush_batch(player, batch, emission, err);
}

static bool decode_record(struct player *player, const struct record *record, struct sock *sock)
{
	struct batch batch = batch_of_record(record);
	struct error ignored;

	return is_known_kind(record) &&
	       !sock_decode(sock, &batch, message_of(player, record), &ignored);
}

enum presence player_presence(struct player *player, const struct sock *sock)
{
	if (!player->missed_indexed) {
		player->missed_indexed = true;
		map_clear(&player->missed);
		for (size_t i = 0; i < player->decoder.records.len; i++) {
			struct record *record = &player->decoder.records.items[i];
			struct sock missed;

			if (record->missed && decode_record(player, record, &missed))
				map_set(&player->missed, sock_key(&missed), 0);
		}
	}
	return map_get(&player->missed, sock_key(sock)) == MAP_NONE ? PRESENCE_GONE
								    : PRESENCE_UNKNOWN;
}

static struct holders player_holders(struct host *host, uint32_t inode)
{
	struct player *player = CONTAINER_OF(host, struct player, host);
	struct record *records = player->decoder.records.items;

	if (!player->frame.mark.number)
		return (struct holders){ 0 };
	if (!player->inodes_indexed) {
		player->inodes_indexed = true;
		map_clear(&player->by_inode);
		for (uint32_t i = 0; i < player->decoder.records.len; i++) {
			struct sock sock;

			if (records[i].holder_count && decode_record(player, &records[i], &sock))
				map_set(&player->by_inode, sock.inode, i);
		}
	}

	uint32_t at = map_get(&player->by_inode, inode);

	return at == MAP_NONE ? (struct holders){ 0 }
			      : (struct holders){ records[at].holders, records[at].holder_count };
}

static const char *player_ask(struct host *host, const struct question *question)
{
	struct player *player = CONTAINER_OF(host, struct player, host);
	const struct known_fact *fact =
		player->frame.mark.number ? facts_find(&player->decoder.facts, question) : NULL;

	return fact && (!fact->fleeting || fact->sample == player->decoder.sample) ? fact->answer
										   : NULL;
}

static void free_host(struct host *host)
{
	player_free(CONTAINER_OF(host, struct player, host));
}

void player_set_breather(struct player *player, const struct breather *breather)
{
	player->decoder.breather = breather;
}

struct host *player_host(struct player *player)
{
	return &player->host;
}

struct player *player_new(struct tape *tape, const char *name, struct notifier *notifier,
			  struct error *err)
{
	struct squeezer *squeezer = squeezer_new(err);

	if (!squeezer)
		return NULL;

	struct player *player = MEM_NEW(struct player);

	player->tape = tape;
	player->name = name;
	player->notifier = notifier;
	player->squeezer = squeezer;
	player->host =
		(struct host){ .ask = player_ask, .holders = player_holders, .free = free_host };
	return player;
}

void player_free(struct player *player)
{
	squeezer_free(player->squeezer);
	buf_free(&player->packed);
	buf_free(&player->payload);
	buf_free(&player->batch);
	buf_free(&player->message);
	decoder_free(&player->decoder);
	map_free(&player->by_inode);
	map_free(&player->missed);
	free(player);
}
