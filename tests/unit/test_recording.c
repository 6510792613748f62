/* Made-up hosts go through the encoder, and what a player yields must be what the tracker held. */
#include <linux/tcp.h>
#include <sys/mman.h>

#include "../../src/record/wire.h"
#include "base/file.h"
#include "model/tcp_info.h"
#include "record/encoder.h"
#include "record/player.h"
#include "record/squeeze.h"
#include "unit.h"

enum {
	SOCKETS_MAX = 10000,
	SAMPLES_MAX = 600,
	SECRET = 0x5e,
};

struct message {
	struct nlmsghdr header;
	struct inet_diag_msg head;
	struct nlattr info_attr;
	char info[sizeof(struct tcp_stats)];
	struct nlattr last_attr;
	char last[1000];
};

struct world {
	uint64_t seed;
	unsigned unrest; /* per cent of the sockets to which something happens in a sample */
	struct message *sockets;
	size_t count;
	uint32_t cookies;
	struct host host;
	struct holder holder;
	char answer[FMT_MAX];

	struct tracker tracker;
	struct encoder *encoder;
	struct buf file;
	uint64_t digests[SAMPLES_MAX + 1];
	size_t ends[SAMPLES_MAX + 1];

	struct notifier notifier;
	unsigned notices;
};

static const char *world_ask(struct host *host, const struct question *question)
{
	struct world *world = CONTAINER_OF(host, struct world, host);

	*fmt_u64(world->answer,
		 question->fact == FACT_COUNTER ? world->tracker.sample : question->key) = '\0';
	return world->answer;
}

/* A socket changes hands every few samples, and is sometimes nobody's. */
static struct holders world_holders(struct host *host, uint32_t inode)
{
	struct world *world = CONTAINER_OF(host, struct world, host);
	uint32_t pid = (inode + (world->unrest ? world->tracker.sample / 7 : 0)) % 5;

	world->holder = (struct holder){ pid, pid, (int32_t)inode, "worker" };
	return (struct holders){ &world->holder, pid != 0 };
}

static void count_notice(struct notifier *notifier, enum notice_level level, const char *text)
{
	CONTAINER_OF(notifier, struct world, notifier)->notices++;
}

static uint32_t chance(struct world *world, uint32_t limit)
{
	return (uint32_t)(next_random(&world->seed) % limit);
}

static void reshape(struct world *world, struct message *message)
{
	bool has_key = world->unrest && !chance(world, 8);
	size_t len =
		has_key ? sizeof(struct tcp_diag_md5sig)
			: (size_t[]){ 4, 4, 4, 1, 7, 1000 }[chance(world, world->unrest ? 6 : 1)];

	message->last_attr =
		(struct nlattr){ (uint16_t)(NLA_HDRLEN + len), has_key ? INET_DIAG_MD5SIG : 77 };
	message->header.nlmsg_len = (uint32_t)(offsetof(struct message, last) + len);
	memset(message->last, has_key ? SECRET : 1, sizeof(message->last));
}

static void open_socket(struct world *world, struct message *message)
{
	*message = (struct message){
		.head = { .idiag_family = AF_INET,
			  .idiag_state = chance(world, 10) ? STATE_ESTABLISHED : STATE_LISTEN,
			  .idiag_timer = (uint8_t)chance(world, 3),
			  .id.idiag_sport = (uint16_t)chance(world, 65536),
			  .id.idiag_cookie = { ++world->cookies },
			  .idiag_inode = world->cookies },
		.info_attr = { NLA_HDRLEN + sizeof(message->info), INET_DIAG_INFO },
	};
	reshape(world, message);
}

static void add_to_info(struct message *message, size_t offset, uint32_t amount)
{
	uint32_t sum = load_u32(message->info + offset) + amount;

	memcpy(message->info + offset, &sum, sizeof(sum));
}

static void pass_time(struct message *message, uint32_t msec)
{
	message->header.nlmsg_seq++;
	if (message->head.idiag_timer)
		message->head.idiag_expires -= msec;
	if (message->head.idiag_state == STATE_LISTEN)
		return;
	add_to_info(message, offsetof(struct tcp_stats, last_data_sent), msec);
	add_to_info(message, offsetof(struct tcp_stats, last_data_recv), msec);
	add_to_info(message, offsetof(struct tcp_stats, last_ack_recv), msec);
}

static void show(struct world *world, const struct message *message, enum origin origin,
		 int64_t delay)
{
	struct moment time = world->tracker.time;
	struct batch batch = { .table = TABLE_TCP, .origin = origin };
	struct sock sock;
	struct error err;

	assert_int_equal(sock_decode(&sock, &batch, &message->header, &err), 0);
	tracker_add(&world->tracker, &sock,
		    (struct moment){ time.wall + delay, time.mono + delay });
}

/* Returns false if the dump is to miss the socket. */
static bool disturb(struct world *world, struct message *message)
{
	struct message *other = &world->sockets[chance(world, (uint32_t)world->count)];
	struct message swapped = *other;

	switch (chance(world, 9)) {
	case 0:
		return false;
	case 1:
		show(world, message, ORIGIN_CLOSED, 0);
		return chance(world, 2);
	case 2:
		open_socket(world, message);
		break;
	case 3:
		reshape(world, message);
		break;
	case 4:
		*other = *message;
		*message = swapped;
		break;
	case 5:
		message->last[chance(world, message->last_attr.nla_len - NLA_HDRLEN)] ^= 1;
		break;
	default:
		for (unsigned changes = chance(world, 6); changes; changes--)
			add_to_info(message, 4 * chance(world, sizeof(message->info) / 4),
				    (uint32_t)random_magnitude(&world->seed));
	}
	return true;
}

/* Of everything that a row can show. */
static uint64_t digest_of(const struct tracker *tracker)
{
	const char *counter = host_ask_named(tracker->host, FACT_COUNTER, 0, "TcpInSegs");
	uint64_t digest = hash_bytes((uint64_t)tracker->time.wall, counter, strlen(counter));

	TRACKER_FOR_EACH(entry, tracker) {
		const struct sock *sock = &entry->row.sock;

		if (entry->sighting != SIGHTING_SEEN)
			continue;

		struct holders holders = row_holders(&entry->row);

		digest = hash_bytes(digest + (uint64_t)entry->seen_at, sock_head(sock),
				    sock->msg->nlmsg_len - NLMSG_HDRLEN);
		if (holders.count)
			digest = hash_bytes(digest, holders.items, sizeof(*holders.items));
	}
	return digest;
}

static void take_sample(struct world *world)
{
	struct tracker *tracker = &world->tracker;
	int64_t mono = (tracker->sample + 1) * USEC_PER_SEC;
	struct encoding encoding = { { mono + 1800000000 * USEC_PER_SEC, mono },
				     .chain_bytes = world->unrest ? 6000 : UINT64_MAX };
	struct error err;
	struct str frame;

	tracker->host->refresh(tracker->host);
	tracker_begin(tracker, encoding.time);
	for (size_t i = 0; i < world->count; i++) {
		pass_time(&world->sockets[i], 1000 + 4 * ((i + tracker->sample * 77) / 500 % 2));
		if (chance(world, 100) >= world->unrest || disturb(world, &world->sockets[i]))
			show(world, &world->sockets[i], ORIGIN_DUMP, (int64_t)(i / 60 * 37));
	}
	TRACKER_FOR_EACH(entry, tracker)
		tracker_settle(tracker, entry, chance(world, 2));
	tracker_end(tracker);
	TRACKER_FOR_EACH(entry, tracker)
		entry->selected = true;
	world->digests[tracker->sample] = digest_of(tracker);
	assert_int_equal(encoder_finish(world->encoder, &encoding, &frame, &err), 0);
	buf_put_str(&world->file, frame);
	world->ends[tracker->sample] = world->file.len;
}

static const struct preamble preamble = { .marker = "markers" };

static struct world *world_new(uint64_t seed, size_t sockets, unsigned unrest, unsigned samples)
{
	struct world *world = MEM_NEW(struct world);
	struct error err;

	world->seed = seed << 32;
	world->unrest = unrest;
	world->sockets = mem_alloc(sockets, sizeof(struct message));
	world->host = (struct host){ .ask = world_ask, .holders = world_holders };
	world->notifier.say = count_notice;
	world->encoder = encoder_new(&preamble, &world->host, false, &err);
	assert_non_null(world->encoder);
	world->tracker.host = encoder_host(world->encoder);
	encoder_follow(world->encoder, &world->tracker);
	preamble_put(&world->file, &preamble);
	world->ends[0] = world->file.len;
	while (world->count < sockets)
		open_socket(world, &world->sockets[world->count++]);
	while (samples--)
		take_sample(world);
	return world;
}

static void world_free(struct world *world)
{
	tracker_clear(&world->tracker);
	encoder_free(world->encoder);
	buf_free(&world->file);
	free(world->sockets);
	free(world);
}

static int track(void *context, const struct batch *batch, struct error *err)
{
	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;

		assert_int_equal(sock_decode(&sock, batch, msg, err), 0);
		tracker_add(context, &sock, batch->time);
	}
	return 0;
}

static void follow(struct tracker *tracker, struct player *player)
{
	struct error err;

	tracker->host = player_host(player);
	tracker_begin(tracker, player_mark(player).time);
	assert_int_equal(
		player_emit(player,
			    &(struct emission){ UINT32_MAX, UINT32_MAX, false, track, tracker },
			    &err),
		0);
	TRACKER_FOR_EACH(entry, tracker)
		tracker_settle(tracker, entry,
			       player_presence(player, &entry->row.sock) == PRESENCE_GONE);
	tracker_end(tracker);
}

static uint64_t assert_right_sample(const struct world *world, struct player *player)
{
	struct tracker tracker = { 0 };
	uint64_t number = player_mark(player).number;

	follow(&tracker, player);
	assert_in_range(number, 1, world->tracker.sample);
	assert_int_equal(digest_of(&tracker), world->digests[number]);
	tracker_clear(&tracker);
	return number;
}

struct playing {
	int fd;
	struct tape tape;
	struct player *player; /* NULL if the file is refused */
	struct error err;
};

static void play(struct playing *playing, struct world *world, struct str bytes)
{
	playing->fd = memfd_create("recording", 0);
	assert_int_equal(file_write_all(playing->fd, bytes.ptr, bytes.len), 0);
	world->notices = 0;
	playing->player =
		tape_open_file(&playing->tape, playing->fd, &playing->err)
			? NULL
			: player_new(&playing->tape, "it", &world->notifier, &playing->err);
}

static void stop(struct playing *playing)
{
	if (playing->player)
		player_free(playing->player);
	close(playing->fd);
}

/* Returns how many samples there were, all of them right; -1 if the file is refused. */
static int play_through(struct world *world, struct str bytes)
{
	struct playing playing;
	int count = 0;

	play(&playing, world, bytes);
	for (; playing.player && player_step(playing.player, UINT64_MAX); count++)
		assert_right_sample(world, playing.player);
	if (playing.player) {
		uint64_t last = player_mark(playing.player).number;

		player_check_ends(playing.player);
		assert_int_equal(player_seek(playing.player, 0), count > 0);
		assert_int_equal(player_seek(playing.player, UINT64_MAX), count > 0);
		if (count)
			assert_int_equal(assert_right_sample(world, playing.player), last);
	}
	stop(&playing);
	return playing.player ? count : -1;
}

static void a_replayed_tracker_equals_the_live_one(void **state)
{
	for (unsigned seed = 0; seed < 20; seed++) {
		struct world *world = world_new(seed, 1 + seed * 7, 5 * seed, 40);
		struct tracker tracker = { 0 };
		struct playing playing;

		play(&playing, world, buf_str(&world->file));
		while (player_step(playing.player, UINT64_MAX)) {
			follow(&tracker, playing.player);
			assert_int_equal(digest_of(&tracker), world->digests[tracker.sample]);
		}
		assert_int_equal(tracker.sample, 40);
		assert_int_equal(tracker.list.len, world->tracker.list.len);
		for (size_t i = 0; i < tracker.list.len; i++) {
			const struct tracked *live = world->tracker.list.items[i];

			assert_int_equal(tracker.list.items[i]->key, live->key);
			assert_int_equal(tracker.list.items[i]->sighting, live->sighting);
			assert_int_equal(tracker.list.items[i]->past.age, live->past.age);
			assert_int_equal(row_vitals_before(&tracker.list.items[i]->row).bytes_acked,
					 row_vitals_before(&live->row).bytes_acked);
		}
		assert_int_equal(world->notices, 0);
		tracker_clear(&tracker);
		stop(&playing);
		world_free(world);
	}
}

static void any_seek_lands_on_its_sample(void **state)
{
	for (unsigned unrest = 0; unrest <= 30; unrest += 30) {
		struct world *world = world_new(1, 20, unrest, SAMPLES_MAX);
		struct playing playing;

		play(&playing, world, buf_str(&world->file));
		for (int i = 0; i < 300; i++) {
			uint64_t number = 1 + chance(world, SAMPLES_MAX);
			int64_t mono = (int64_t)number * USEC_PER_SEC + chance(world, USEC_PER_SEC);

			assert_int_equal(tape_find(&playing.tape, AXIS_MONO, mono).mark.number,
					 number);
			assert_true(player_seek(playing.player, number));
			assert_int_equal(assert_right_sample(world, playing.player), number);
		}
		assert_int_equal(world->notices, 0);
		stop(&playing);
		world_free(world);
	}
}

static void a_cut_at_any_byte_keeps_every_whole_sample(void **state)
{
	struct world *world = world_new(2, 5, 40, 12);

	for (size_t len = 0, whole = 0; len <= world->file.len; len++) {
		whole += len == world->ends[whole + 1];
		assert_int_equal(play_through(world, (struct str){ world->file.data, len }),
				 len < PREAMBLE_SIZE ? -1 : (int)whole);
		assert_int_equal(world->notices, len > PREAMBLE_SIZE && len != world->ends[whole]);
	}
	world_free(world);
}

static void a_flipped_or_lost_byte_is_reported_and_never_read_as_data(void **state)
{
	struct world *world = world_new(3, 4, 60, 20);
	struct buf *file = &world->file;
	AUTO_BUF shorter = { 0 };

	for (size_t at = 0, before = 0; at < file->len; at++) {
		char flip = (char)(1 + chance(world, 255));

		before += at == world->ends[before + 1];
		file->data[at] ^= flip;

		int count = play_through(world, buf_str(file));

		file->data[at] ^= flip;
		if (at < PREAMBLE_SIZE) {
			assert_int_equal(count, 20);
			assert_true(world->notices);
			continue;
		}
		assert_in_range(count, before, 20);
		assert_true(count == 20 || world->notices);
		if (at % 7)
			continue;
		shorter.len = 0;
		buf_put(&shorter, file->data, at);
		buf_put(&shorter, file->data + at + 1, file->len - at - 1);
		assert_in_range(play_through(world, buf_str(&shorter)), before, 20);
		assert_true(world->notices);
	}
	world_free(world);
}

static void damage_ends_at_the_next_key_frame(void **state)
{
	struct world *world = world_new(4, 3, 0, 500);

	memset(world->file.data + world->ends[100], 0, 300);
	assert_int_equal(play_through(world, buf_str(&world->file)), 100 + (500 - 240));
	world_free(world);
}

static void a_history_drops_its_oldest_chains(void **state)
{
	enum {
		LIMIT = 60000
	};
	struct world *world = world_new(5, 20, 30, SAMPLES_MAX);
	struct error err;
	struct tape tape;

	tape_open_memory(&tape, &preamble);

	struct player *player = player_new(&tape, "it", &world->notifier, &err);

	/* In pieces of any size, as from a pipe. */
	for (size_t at = PREAMBLE_SIZE, len; at < world->file.len; at += len) {
		len = 1 + chance(world, 2000);
		len = MIN(len, world->file.len - at);
		tape_append(&tape, (struct str){ world->file.data + at, len }, LIMIT);
		assert_in_range(tape.memory.len, 1, LIMIT);
		if (player_seek(player, 0))
			assert_int_equal(assert_right_sample(world, player),
					 tape.first.mark.number);
	}
	assert_int_equal(tape.last.mark.number, SAMPLES_MAX);
	assert_in_range(tape.memory.len, LIMIT / 2, LIMIT);
	assert_int_equal(world->notices, 0);
	player_free(player);
	tape_free(&tape);
	world_free(world);
}

static void idle_sockets_take_next_to_nothing(void **state)
{
	struct world *world = world_new(6, SOCKETS_MAX, 0, 11);

	assert_in_range(world->ends[11] - world->ends[1], 0, 10 * SOCKETS_MAX / 20);
	world_free(world);
}

static int refuse_keys(void *context, const struct batch *batch, struct error *err)
{
	BATCH_FOR_EACH(msg, batch) {
		const struct message *message = (const void *)msg;
		const struct tcp_diag_md5sig *key = (const void *)message->last;

		if (message->last_attr.nla_type != INET_DIAG_MD5SIG)
			continue;
		++*(unsigned *)context;
		assert_null(memchr(key->tcpm_key, SECRET, sizeof(key->tcpm_key)));
	}
	return 0;
}

static void md5_keys_stay_out(void **state)
{
	struct world *world = world_new(7, 50, 50, 20);
	struct playing playing;
	unsigned keys = 0;

	play(&playing, world, buf_str(&world->file));
	while (player_step(playing.player, UINT64_MAX))
		player_emit(playing.player,
			    &(struct emission){ UINT32_MAX, UINT32_MAX, false, refuse_keys, &keys },
			    &playing.err);
	assert_true(keys > 20);
	stop(&playing);
	world_free(world);
}

struct section_of {
	enum section section;
	uint64_t numbers[6];
	size_t count;
};

/* Whether a key frame with these sections, in ascending order, is played. */
static bool is_played(const struct section_of *sections, size_t count)
{
	struct world world = { .notifier.say = count_notice };
	struct playing playing;
	struct squeezer *squeezer = squeezer_new(&playing.err);
	AUTO_BUF payload = { 0 };
	AUTO_BUF file = { 0 };

	for (size_t i = 0; i < count; i++) {
		AUTO_BUF bytes = { 0 };

		for (size_t n = 0; n < sections[i].count; n++)
			put_number(&bytes, sections[i].numbers[n]);
		put_number(&payload, sections[i].section - (i ? sections[i - 1].section + 1 : 0));
		put_text(&payload, buf_str(&bytes));
	}
	preamble_put(&file, &preamble);
	frame_put(&file, &preamble, &(struct frame){ .mark.number = 1 },
		  pieces_of(&(struct str){ payload.data, payload.len }), squeezer);
	squeezer_free(squeezer);
	play(&playing, &world, buf_str(&file));

	bool played = player_step(playing.player, UINT64_MAX);

	assert_int_equal(world.notices, !played);
	stop(&playing);
	return played;
}

static void limits_hold_behind_good_checksums(void **state)
{
	const struct section_of good[] = {
		{ SECTION_ABOUT, { 0 }, 6 },
		{ SECTION_STEPS, { 1 << STEP_BITS | STEP_NEW }, 1 },
		{ SECTION_SHAPES, { 0, 20, 20 }, 3 },
		{ SECTION_OWNERS, { 0, 1, 5, 0, 0 }, 5 },
		{ SECTION_DESCRIPTORS, { 3 }, 1 },
		{ 20, { 1, 2, 3 }, 3 }, /* of a later version */
		{ SECTION_ARRIVALS, { 0 }, 1 },
	};
	const struct {
		size_t section, at;
		uint64_t number;
	} faults[] = {
		{ 1, 0, (RECORDS_MAX + 1ULL) << STEP_BITS | STEP_NEW },
		{ 1, 0, 1 << STEP_BITS | STEP_IDLE },
		{ 1, 0, 15 },
		{ 2, 0, 1 },
		{ 2, 1, 16 },
		{ 2, 1, SOCK_MESSAGE_MAX + 1 },
		{ 2, 1, UINT64_C(1) << 40 },
		{ 3, 0, 1 },
		{ 3, 1, UINT64_C(1) << 60 },
		{ 3, 4, UINT64_MAX },
		{ 6, 0, 2 },
	};

	assert_true(is_played(good, ARRAY_LEN(good)));
	for (size_t i = 0; i < ARRAY_LEN(faults); i++) {
		struct section_of bad[ARRAY_LEN(good)];

		memcpy(bad, good, sizeof(bad));
		bad[faults[i].section].numbers[faults[i].at] = faults[i].number;
		assert_false(is_played(bad, ARRAY_LEN(bad)));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_replayed_tracker_equals_the_live_one),
		cmocka_unit_test(any_seek_lands_on_its_sample),
		cmocka_unit_test(a_cut_at_any_byte_keeps_every_whole_sample),
		cmocka_unit_test(a_flipped_or_lost_byte_is_reported_and_never_read_as_data),
		cmocka_unit_test(damage_ends_at_the_next_key_frame),
		cmocka_unit_test(a_history_drops_its_oldest_chains),
		cmocka_unit_test(idle_sockets_take_next_to_nothing),
		cmocka_unit_test(md5_keys_stay_out),
		cmocka_unit_test(limits_hold_behind_good_checksums),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
