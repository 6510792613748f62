#include "playback.h"

enum {
	/* A socket that the dump before missed has its rates from the one before that. */
	SAMPLES_FOR_RATES = 2,
	SAMPLES_FOR_VERDICTS = 6,
	SECONDS_FOR_VERDICTS = 12,
	/* Where they are large and close together, so many are picked from those seconds. */
	PICKS_FOR_VERDICTS = 18,
	/* Where samples are small, verdicts get a longer past: this many bytes of key frames. */
	WORK_FOR_VERDICTS = 4 << 20,
	WORK_OF_A_SAMPLE = 2 << 10,
};

#define ORIGINS_SAMPLED (BIT(ORIGIN_DUMP) | BIT(ORIGIN_PROC))

static struct playback *playback_of(struct source *source)
{
	return CONTAINER_OF(source, struct playback, source);
}

/* Decoding a sample costs little next to tracking and judging it. */
static void skip_ahead(struct playback *playback)
{
	for (uint64_t i = 1; i < playback->stride; i++)
		if (player_mark(playback->player).number + SAMPLES_FOR_VERDICTS > playback->last ||
		    !player_step(playback->player, playback->last))
			return;
}

int playback_advance(struct source *source, struct moment *time, struct error *err)
{
	struct playback *playback = playback_of(source);

	if (!playback->placed && (player_mark(playback->player).number >= playback->last ||
				  !player_step(playback->player, playback->last)))
		return 0;
	if (!playback->placed)
		skip_ahead(playback);
	playback->placed = false;
	*time = player_mark(playback->player).time;
	source->lost = player_about(playback->player)->lost;
	source->skipped = player_about(playback->player)->skipped;
	return 1;
}

int playback_dump(struct source *source, const struct request *request, batch_fn *emit,
		  void *context, struct error *err)
{
	uint32_t closes = request->needs & (NEED_CLOSES | NEED_VERDICT) ? BIT(ORIGIN_CLOSED) : 0;
	struct emission emission = { ORIGINS_SAMPLED | closes,
				     tables_of_protos(request->selection.protos), request->ordered,
				     emit, context };

	return player_emit(playback_of(source)->player, &emission, err);
}

static int playback_find(struct source *source, const struct request *request,
			 const struct sock *sock, batch_fn *emit, void *context, struct error *err)
{
	return player_presence(playback_of(source)->player, sock);
}

int playback_init(struct playback *playback, struct tape *tape, const char *name,
		  struct notifier *notifier, struct error *err)
{
	*playback = (struct playback){
		.source = { .advance = playback_advance,
			    .dump = playback_dump,
			    .find = playback_find },
		.tape = tape,
		.player = player_new(tape, name, notifier, err),
		.last = UINT64_MAX,
	};
	return playback->player ? 0 : -ENOENT;
}

void playback_free(struct playback *playback)
{
	if (playback->player)
		player_free(playback->player);
}

static uint64_t earlier_by(uint64_t number, uint64_t samples)
{
	return number > samples ? number - samples : 1;
}

void playback_lead_up_to(struct playback *playback, uint64_t number, uint32_t needs)
{
	struct tape *tape = playback->tape;
	struct frame frame = tape_find(tape, AXIS_NUMBER, (int64_t)MIN(number, INT64_MAX));
	struct mark target = frame.mark;
	uint64_t from = earlier_by(target.number, needs & NEED_PAST ? SAMPLES_FOR_RATES : 0);

	playback->stride = 1;
	if (needs & NEED_VERDICT) {
		int64_t since = target.time.mono - SECONDS_FOR_VERDICTS * USEC_PER_SEC;
		struct frame key =
			tape_find(tape, AXIS_NUMBER, (int64_t)(target.number - frame.since_key));
		uint64_t affordable = WORK_FOR_VERDICTS / (key.raw_size + WORK_OF_A_SAMPLE);

		from = MIN(earlier_by(target.number, MAX(affordable, SAMPLES_FOR_VERDICTS)),
			   tape_find(tape, AXIS_MONO, since).mark.number);
		playback->stride += (target.number - MIN(from + 1, target.number)) /
				    MAX(affordable, PICKS_FOR_VERDICTS);
	}
	playback->last = target.number;
	playback->placed = player_seek(playback->player, from);
}
