/* A source and a host that show one sample of a tape at a time. */
#pragma once

#include "model/host.h"
#include "record/about.h"
#include "record/tape.h"
#include "source/source.h"

/* It borrows its arguments, and tells the notifier of damage under that name. NULL on failure. */
struct player *player_new(struct tape *tape, const char *name, struct notifier *notifier,
			  struct error *err);
void player_free(struct player *player);
/* Called while a large sample is decoded, when the player's host knows nothing. Borrowed. */
void player_set_breather(struct player *player, const struct breather *breather);

/* Goes to the last sound sample up to that number, or else the first. False if there is none. */
bool player_seek(struct player *player, uint64_t number);
/* Goes to the next sound sample. False if the tape holds none up to the number `limit`. */
bool player_step(struct player *player, uint64_t limit);
/* Tells of bytes before the first or after the last whole sample, for a tape that will not grow. */
void player_check_ends(struct player *player);

/* Of the sample that it is at; number 0 if there is none. */
struct mark player_mark(const struct player *player);
const struct about *player_about(const struct player *player);
/* Freeing it frees the player. Any move of the player ends its answers. */
struct host *player_host(struct player *player);

struct emission {
	uint32_t origins, tables; /* bits */
	bool ordered;		  /* as a listing is, rather than as the recorder met them */
	batch_fn *emit;
	void *context;
};

int player_emit(struct player *player, const struct emission *emission, struct error *err);
/* Of a socket that the sample's dump lacks. */
enum presence player_presence(struct player *player, const struct sock *sock);
