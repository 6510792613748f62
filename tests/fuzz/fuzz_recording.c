/*
 * The first byte chooses: a time for --at, the bytes of a file, or payloads that are given good
 * checksums here. What plays goes on to the diagnosis, every field, a comparison and a report.
 */
#include "output/diff.h"
#include "output/report.h"
#include "record/player.h"
#include "record/recording.h"
#include "record/squeeze.h"
#include "record/when.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct run {
	struct tracker tracker;
	struct diagnosis *diagnosis;
	struct chronicle chronicle;
	struct period periods[2];
	struct highlights highlights, trace;
	struct buf text;
};

static void read_fields(struct run *run, const struct row *row)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++) {
		run->text.len = 0;
		value_put_text(&run->text, fields[id]->type, field_get(id, row), false);
	}
}

static int take(void *context, const struct batch *batch, struct error *err)
{
	struct run *run = context;
	struct row row = { .host = run->tracker.host };

	BATCH_FOR_EACH(msg, batch) {
		if (row_decode(&row, batch, msg, err))
			continue;
		if (batch->origin != ORIGIN_TRACE) {
			tracker_add(&run->tracker, &row.sock, batch->time);
			continue;
		}
		read_fields(run, &row);
		highlights_add_event(&run->trace, &row);
	}
	return 0;
}

static void take_sample(struct run *run, struct player *player)
{
	struct tracker *tracker = &run->tracker;
	struct error err;

	tracker_begin(tracker, player_mark(player).time);
	player_emit(player,
		    &(struct emission){ UINT32_MAX, UINT32_MAX, tracker->sample % 2, take, run },
		    &err);
	TRACKER_FOR_EACH(entry, tracker)
		tracker_settle(tracker, entry,
			       player_presence(player, &entry->row.sock) == PRESENCE_GONE);
	tracker_end(tracker);
	diagnose_join(tracker, NULL);
	TRACKER_FOR_EACH(entry, tracker)
		entry->selected = true;
	diagnosis_update(run->diagnosis, tracker, NULL);
	TRACKER_FOR_EACH(entry, tracker)
		read_fields(run, &entry->row);
	chronicle_add(&run->chronicle, diagnosis_conclude(run->diagnosis));
	period_add(&run->periods[tracker->sample > 2], tracker);
	highlights_add_sample(&run->highlights, tracker);
}

static void conclude(struct run *run)
{
	struct highlights *pages[] = { &run->highlights, &run->trace };
	difference_list list = { 0 };

	period_adopt(&run->periods[0], &run->periods[1]);
	period_adopt(&run->periods[1], &run->periods[0]);
	period_compare(&run->periods[0], &run->periods[1], &list);

	struct comparison comparison = { &run->periods[0].occasion, &run->periods[1].occasion,
					 list.items, list.len };

	diff_put_text(&run->text, &comparison, &(struct ss_options){ 0 }, (struct screen){ 0 });
	diff_put_json(&run->text, &comparison, false);
	free(list.items);
	for (size_t i = 0; i < ARRAY_LEN(pages); i++) {
		run->text.len = 0;
		highlights_finish(pages[i]);
		report_put(&run->text, &(struct report){ pages[i], &run->chronicle, NULL, "", 2 });
		if (memmem(run->text.data, run->text.len, "<script", 7))
			abort();
		highlights_free(pages[i]);
		period_free(&run->periods[i]);
	}
}

static void play(struct tape *tape)
{
	AUTO_FREE struct run *run = MEM_NEW(struct run);
	struct error err;
	struct player *player = player_new(tape, "", NULL, &err);

	run->tracker.host = player_host(player);
	run->diagnosis = diagnosis_new();
	while (player_step(player, UINT64_MAX))
		take_sample(run, player);
	conclude(run);
	player_check_ends(player);
	for (uint64_t back = 0; back < 3; back++)
		player_seek(player, tape->last.mark.number - back);
	chronicle_free(&run->chronicle);
	diagnosis_free(run->diagnosis);
	tracker_clear(&run->tracker);
	buf_free(&run->text);
	player_free(player);
}

/* Each payload comes after its length in two bytes, and a byte that says what frame it makes. */
static void seal_frames(struct tape *tape, struct str rest)
{
	struct error err;
	struct squeezer *squeezer = squeezer_new(&err);
	struct frame frame = { .mark.time.wall = 1800000000 * USEC_PER_SEC };
	AUTO_BUF bytes = { 0 };

	for (int frames = 0; rest.len >= 3 && frames < 16; frames++) {
		size_t len = MIN(load_u16(rest.ptr), rest.len - 3);
		uint8_t how = (uint8_t)rest.ptr[2];
		int64_t passed = (int64_t)(how >> 3) * USEC_PER_SEC / 4;

		frame.mark.number += how & 2 ? 0 : 1;
		frame.mark.time.mono = how & 4 ? passed : frame.mark.time.mono + passed;
		frame.mark.time.wall += passed;
		frame.since_key = how & 1 ? frame.since_key + 1 : 0;
		frame_put(&bytes, &tape->preamble, &frame,
			  pieces_of(&(struct str){ rest.ptr + 3, len }), squeezer);
		rest = (struct str){ rest.ptr + 3 + len, rest.len - 3 - len };
	}
	tape_append(tape, buf_str(&bytes), HISTORY_BYTES);
	squeezer_free(squeezer);
}

static void find_time(struct tape *tape, struct str bytes)
{
	AUTO_FREE char *text = mem_dup(bytes.ptr, bytes.len);
	struct error err;
	struct when when;
	struct mark mark;

	seal_frames(tape, (struct str)STR_INIT("\0\0\x20\0\0\x21\0\0\x21"));
	if (!when_parse(&when, text, &err) &&
	    !when_find(&when, tape->first.mark, tape, &mark, &err) &&
	    (mark.number < 1 || mark.number > 3))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct preamble preamble = { .marker = "markers" };
	struct error err;
	struct tape tape;

	if (!size)
		return 0;

	struct str rest = { (const char *)data + 1, size - 1 };

	if (*data == 'f' && preamble_parse(&preamble, rest, &err)) {
		preamble_recover(&preamble, rest);
		return 0;
	}
	tape_open_memory(&tape, &preamble);
	if (*data == 't')
		find_time(&tape, rest);
	else if (*data == 'f')
		tape_append(&tape,
			    (struct str){ rest.ptr + PREAMBLE_SIZE, rest.len - PREAMBLE_SIZE },
			    HISTORY_BYTES);
	else
		seal_frames(&tape, rest);
	if (*data != 't')
		play(&tape);
	tape_free(&tape);
	return 0;
}
