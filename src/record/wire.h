/* The inside of a sample's payload, as the encoder and the decoder both know it. */
#pragma once

#include "base/buf.h"
#include "model/sock.h"

/* A message is coded from here on: its length and type go apart, and the rest means nothing. */
#define BODY_OFFSET NLMSG_HDRLEN

enum {
	GROUP_WORDS = 8,
	GROUP_BYTES = 4 * GROUP_WORDS,
	/* Each group has a column of masks and one for each word. Later groups share the last. */
	GROUP_COLUMNS = 1 + GROUP_WORDS,
	GROUPS = 24,
	COLUMNS = GROUPS * GROUP_COLUMNS,
};

enum section {
	SECTION_ABOUT,
	SECTION_FACTS,
	SECTION_STEPS,
	SECTION_SHAPES,
	SECTION_OWNERS,
	SECTION_DESCRIPTORS,
	SECTION_AGES,
	SECTION_CHANGES = 32,
	SECTION_ARRIVALS = 256,
	SECTION_COUNT = SECTION_ARRIVALS + COLUMNS,
};

/* What SECTION_AGES holds for a new record. */
enum {
	AGE_UNSAID,
	AGE_OLD,   /* it was there before this sample, for an unknown time */
	AGE_KNOWN, /* plus the age */
};

/* A step is a number: its operand, then STEP_BITS bits of this. */
enum step {
	STEP_IDLE,
	STEP_CHANGED,
	STEP_NEW,
	STEP_MOVE,
	STEP_TICK,
	STEP_TIME,
	STEP_WALL,
	STEP_KIND,
	STEP_NETNS,
	STEP_MISSED,
};

enum {
	STEP_BITS = 4
};

enum about_flags {
	ABOUT_CLOSES_SHED = 1,
	ABOUT_ALL_NETNS = 2,
	ABOUT_FILTERED = 4,
};

enum fact_flags {
	FACT_ANSWERED = 1,
	FACT_FLEETING = 2, /* holds for its own sample only */
	FACT_NAMED = 4,
};

/* What a reader needs for one holder, or one fact, besides its text: see CHAIN_MEMORY_MAX. */
enum {
	HOLDER_COST = 32,
	FACT_COST = 128,
};

static inline uint64_t zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t unzigzag(uint64_t value)
{
	return (int64_t)(value >> 1 ^ (0 - (value & 1)));
}

enum {
	VARINT_MAX = 10
};

static inline char *varint_write(char *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	return at;
}

static inline void put_number(struct buf *out, uint64_t value)
{
	buf_commit(out, varint_write(buf_reserve(out, VARINT_MAX), value));
}

static inline void put_text(struct buf *out, struct str text)
{
	put_number(out, text.len);
	buf_put_str(out, text);
}

/* Reading past the end gives zeros and sets `overrun`, so one test can follow many reads. */
struct reader {
	const uint8_t *at, *end;
	bool overrun;
};

static inline struct reader reader_of(struct str bytes)
{
	const uint8_t *start = (const uint8_t *)(bytes.ptr ? bytes.ptr : "");

	return (struct reader){ start, start + bytes.len, false };
}

static inline bool reader_has_more(const struct reader *reader)
{
	return reader->at != reader->end;
}

static inline uint8_t read_byte(struct reader *reader)
{
	if (reader_has_more(reader))
		return *reader->at++;
	reader->overrun = true;
	return 0;
}

static inline uint64_t read_number(struct reader *reader)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = read_byte(reader);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	reader->overrun = true;
	return 0;
}

static inline struct str read_text(struct reader *reader)
{
	uint64_t len = read_number(reader);

	if (!len || len > (size_t)(reader->end - reader->at)) {
		reader->overrun |= len != 0;
		return str_of("");
	}
	reader->at += len;
	return (struct str){ (const char *)reader->at - len, (size_t)len };
}
