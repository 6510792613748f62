/* The state that the frames since a key frame add up to. Zeroed is empty. */
#pragma once

#include "base/arena.h"
#include "facts.h"
#include "record/about.h"
#include "record/format.h"

/* Most sockets never change and are much alike, so they are kept as differences from one. */
struct patch {
	const struct nlmsghdr *base;
	uint32_t len;
	char delta[];
};

struct record {
	/* Read them through record_put(). */
	union {
		struct nlmsghdr *msg; /* once it has changed */
		const struct patch *patch;
	};
	const struct holder *holders;
	struct moment time;
	int64_t born; /* as in struct batch */
	uint32_t holder_count;
	uint32_t netns;
	uint32_t ticks;	       /* by which the message's clocks are behind */
	uint8_t table, origin; /* may be ones that this version does not know */
	bool missed;
	bool has_changed;
};

typedef VEC(struct record) record_list;

struct decoder {
	record_list records, earlier;
	struct facts facts;
	struct about about;
	uint64_t sample;
	struct arena memory;
	struct buf message, delta;	 /* of the record at hand */
	uint64_t spent;			 /* of CHAIN_MEMORY_MAX */
	const struct breather *breather; /* may be NULL; it must not read the decoder */
};

/* The payload may come from anywhere. After a failure, only a key frame may follow. */
bool decoder_apply(struct decoder *decoder, const struct frame *frame, struct str payload);
void decoder_free(struct decoder *decoder);

/* Appends its message, padded, and returns that: whole, but with unchecked content. */
struct nlmsghdr *record_put(struct buf *out, const struct record *record);
