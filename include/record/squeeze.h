/* Compression with a checksum: all that sockq uses of libzstd. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* NULL if the library cannot be loaded. */
struct squeezer *squeezer_new(struct error *err);
void squeezer_free(struct squeezer *squeezer);

/* Bytes that lie in several places. Joining a large sample's would hold it twice. */
struct pieces {
	const struct str *items;
	size_t count;
	size_t len; /* of them all */
};

static inline struct pieces pieces_of(const struct str *whole)
{
	return (struct pieces){ whole, 1, whole->len };
}

/* Appends one zstd frame. */
void squeezer_pack(struct squeezer *squeezer, struct buf *out, struct pieces raw);
/* Replaces the content of out. False unless it is sound, and exactly raw_size bytes. */
bool squeezer_unpack(struct squeezer *squeezer, struct buf *out, struct str packed,
		     size_t raw_size);
