#include "record/format.h"

#include <endian.h>
#include <sys/random.h>

#include "model/batch.h"
#include "model/host.h"
#include "model/trace.h"
#include "record/squeeze.h"

#define MAGIC "\x89SOCKQ\r\n"
#define ZSTD_MAGIC "\x28\xb5\x2f\xfd"
#define OWN_BYTE_ORDER (BYTE_ORDER == LITTLE_ENDIAN ? 'l' : 'B')
/* About 9,000 years: sums and differences of times cannot overflow. */
#define TIME_MAX (INT64_C(1) << 58)

struct stored_preamble {
	char magic[8];
	uint16_t version;
	uint8_t byte_order, content;
	char marker[MARKER_SIZE];
	char reserved[8];
	uint32_t crc;
} __attribute__((packed));

struct stored_frame {
	char marker[MARKER_SIZE];
	uint64_t number, mono, wall;
	uint32_t packed_size, raw_size, since_key;
	uint16_t kind;
	uint8_t version, traits; /* repeated from the preamble, in case that is lost */
	uint32_t crc;
} __attribute__((packed));

_Static_assert(sizeof(struct stored_preamble) == PREAMBLE_SIZE, "the format is permanent");
_Static_assert(sizeof(struct stored_frame) == FRAME_HEADER_SIZE, "the format is permanent");
_Static_assert(TABLE_MPTCP == 11 && PROTO_MPTCP == 15 && ORIGIN_TRACE == 3 && TRACE_ACK == 4 &&
		       FACT_PROCESS_ACTIVITY == 27 && offsetof(struct trace_event, segments) == 120,
	       "recordings store these numbers, so new ones go last");

/* The CRC-32 of all but the last four bytes, in the order in which those store it. */
static uint32_t seal_of(const void *header, size_t size)
{
	const uint8_t *bytes = header;
	uint32_t crc = UINT32_MAX;

	for (size_t i = 0; i < size - sizeof(crc); i++) {
		crc ^= bytes[i];
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
	}
	return htole32(~crc);
}

struct preamble preamble_new(enum content content)
{
	struct preamble preamble = { .content = content };
	int64_t now = clock_now().wall;

	/* Early in a boot there is no randomness yet, and the time must do. */
	memcpy(preamble.marker, &now, MARKER_SIZE);
	(void)!getrandom(preamble.marker, MARKER_SIZE, GRND_NONBLOCK);
	return preamble;
}

void preamble_put(struct buf *out, const struct preamble *preamble)
{
	struct stored_preamble stored = {
		.version = htole16(RECORDING_VERSION),
		.byte_order = OWN_BYTE_ORDER,
		.content = (uint8_t)preamble->content,
	};

	memcpy(stored.magic, MAGIC, sizeof(stored.magic));
	memcpy(stored.marker, preamble->marker, MARKER_SIZE);
	stored.crc = seal_of(&stored, sizeof(stored));
	buf_put(out, &stored, sizeof(stored));
}

static uint8_t traits_of(enum content content)
{
	return (uint8_t)(content | (BYTE_ORDER == LITTLE_ENDIAN ? 0 : 128));
}

bool preamble_is_damaged(struct str bytes)
{
	return bytes.len >= PREAMBLE_SIZE &&
	       load_u32(bytes.ptr + offsetof(struct stored_preamble, crc)) !=
		       seal_of(bytes.ptr, PREAMBLE_SIZE);
}

const char *preamble_recover(struct preamble *preamble, struct str bytes)
{
	const char *end = bytes.ptr + bytes.len;
	struct stored_frame stored;

	for (const char *at = bytes.ptr + MIN(bytes.len, sizeof(stored));
	     (at = memmem(at, (size_t)(end - at), ZSTD_MAGIC, strlen(ZSTD_MAGIC))); at++) {
		memcpy(&stored, at - sizeof(stored), sizeof(stored));
		preamble->content = stored.traits & 1 ? CONTENT_TRACE : CONTENT_SAMPLES;
		memcpy(preamble->marker, stored.marker, MARKER_SIZE);
		if (stored.version == RECORDING_VERSION &&
		    stored.traits == traits_of(preamble->content) &&
		    stored.crc == seal_of(&stored, sizeof(stored)))
			return at - sizeof(stored);
	}
	return NULL;
}

int preamble_parse(struct preamble *preamble, struct str bytes, struct error *err)
{
	struct stored_preamble stored;

	if (!bytes.len)
		return error_invalid(err, "it is empty");
	if (memcmp(bytes.ptr, MAGIC, MIN(bytes.len, sizeof(stored.magic))) != 0)
		return error_invalid(err, "it is not a sockq recording");
	if (bytes.len < sizeof(stored))
		return error_invalid(err, "it is cut off before its first sample");
	memcpy(&stored, bytes.ptr, sizeof(stored));
	if (le16toh(stored.version) > RECORDING_VERSION)
		return error_invalid(
			err,
			"it is in version %u of the format, and this sockq reads up to "
			"version %u; use a newer sockq",
			le16toh(stored.version), RECORDING_VERSION);
	if (!stored.version || stored.crc != seal_of(&stored, sizeof(stored)))
		return error_invalid(err, "its header is damaged");
	if (stored.byte_order != OWN_BYTE_ORDER)
		return error_invalid(err, "it was made on a machine of the other byte order, and "
					  "plays only on such a machine");
	if (stored.content > CONTENT_TRACE)
		return error_invalid(err, "it holds a newer kind of data; use a newer sockq");
	memcpy(preamble->marker, stored.marker, MARKER_SIZE);
	preamble->content = stored.content;
	return 0;
}

void frame_put(struct buf *out, const struct preamble *preamble, const struct frame *frame,
	       struct pieces payload, struct squeezer *squeezer)
{
	size_t start = out->len;
	struct stored_frame stored = {
		.number = htole64(frame->mark.number),
		.mono = htole64((uint64_t)frame->mark.time.mono),
		.wall = htole64((uint64_t)frame->mark.time.wall),
		.raw_size = htole32((uint32_t)payload.len),
		.since_key = htole32(frame->since_key),
		.version = RECORDING_VERSION,
		.traits = traits_of(preamble->content),
	};

	buf_fill(out, 0, sizeof(stored));
	squeezer_pack(squeezer, out, payload);
	memcpy(stored.marker, preamble->marker, MARKER_SIZE);
	stored.packed_size = htole32((uint32_t)(out->len - start - sizeof(stored)));
	stored.crc = seal_of(&stored, sizeof(stored));
	memcpy(out->data + start, &stored, sizeof(stored));
}

bool frame_parse(struct frame *frame, const struct preamble *preamble, const char *header)
{
	struct stored_frame stored;

	memcpy(&stored, header, sizeof(stored));
	if (memcmp(stored.marker, preamble->marker, MARKER_SIZE) != 0 ||
	    stored.crc != seal_of(&stored, sizeof(stored)))
		return false;
	frame->mark = (struct mark){ le64toh(stored.number),
				     { .wall = (int64_t)le64toh(stored.wall),
				       .mono = (int64_t)le64toh(stored.mono) } };
	frame->packed_size = le32toh(stored.packed_size);
	frame->raw_size = le32toh(stored.raw_size);
	frame->since_key = le32toh(stored.since_key);
	frame->is_sample = !stored.kind;
	if (frame->packed_size > PAYLOAD_MAX)
		return false;
	return !frame->is_sample ||
	       (frame->raw_size <= PAYLOAD_MAX && frame->since_key < CHAIN_MAX &&
		frame->since_key < frame->mark.number && frame->mark.number < TIME_MAX &&
		le64toh(stored.wall) < TIME_MAX && le64toh(stored.mono) < TIME_MAX);
}
