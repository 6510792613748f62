#include "record/tape.h"

#include <sys/stat.h>

#include "base/file.h"

enum {
	SCAN_SIZE = 16 << 10,
	COPY_SIZE = 256 << 10,
};

struct str tape_read(struct tape *tape, uint64_t offset, size_t len, struct buf *scratch)
{
	if (offset < tape->start || offset > tape->end || len > tape->end - offset)
		return (struct str){ 0 };
	if (tape->fd < 0)
		return (struct str){ tape->memory.data + (offset - tape->start), len };
	scratch->len = 0;
	buf_reserve(scratch, len);
	while (scratch->len < len) {
		ssize_t got = pread(tape->fd, scratch->data + scratch->len, len - scratch->len,
				    (off_t)(offset + scratch->len));

		if (got <= 0) {
			tape->read_error = got ? errno : ENODATA;
			return (struct str){ 0 };
		}
		scratch->len += (size_t)got;
	}
	return buf_str(scratch);
}

static bool find_header(const struct tape *tape, struct str bytes, struct frame *frame)
{
	const char *end = bytes.ptr + bytes.len;

	for (const char *at = bytes.ptr; end - at >= FRAME_HEADER_SIZE; at++) {
		at = memmem(at, (size_t)(end - at) - FRAME_HEADER_SIZE + MARKER_SIZE,
			    tape->preamble.marker, MARKER_SIZE);
		if (!at)
			break;
		if (frame_parse(frame, &tape->preamble, at)) {
			frame->offset = (uint64_t)(at - bytes.ptr);
			return true;
		}
	}
	return false;
}

/* Looks only at frames that start before `limit`. */
static bool scan(struct tape *tape, uint64_t offset, uint64_t limit, struct frame *frame)
{
	AUTO_BUF scratch = { 0 };
	uint64_t end = MIN(limit + FRAME_HEADER_SIZE - 1, tape->end);
	/* Unless this is a search, the frame is right here. */
	size_t size = FRAME_HEADER_SIZE;

	for (offset = MAX(offset, tape->start); offset + FRAME_HEADER_SIZE <= end;
	     size = SCAN_SIZE) {
		size_t len = (size_t)MIN(size, end - offset);
		struct str bytes = tape_read(tape, offset, len, &scratch);

		if (bytes.ptr && find_header(tape, bytes, frame)) {
			frame->offset += offset;
			return frame_end(frame) <= tape->end;
		}
		offset += len - FRAME_HEADER_SIZE + 1;
	}
	return false;
}

bool tape_next_frame(struct tape *tape, uint64_t offset, struct frame *frame)
{
	return scan(tape, offset, tape->end, frame);
}

static bool next_sample(struct tape *tape, uint64_t offset, uint64_t limit, struct frame *frame)
{
	for (; scan(tape, offset, limit, frame); offset = frame_end(frame))
		if (frame->is_sample)
			return true;
	return false;
}

bool tape_next_key(struct tape *tape, uint64_t offset, struct frame *frame)
{
	for (; next_sample(tape, offset, tape->end, frame); offset = frame_end(frame))
		if (!frame->since_key)
			return true;
	return false;
}

int64_t mark_on_axis(struct mark mark, enum axis axis)
{
	if (axis == AXIS_NUMBER)
		return (int64_t)mark.number;
	return axis == AXIS_MONO ? mark.time.mono : mark.time.wall;
}

static struct frame bisect(struct tape *tape, struct frame low, enum axis axis, int64_t place)
{
	for (uint64_t high = tape->end; frame_end(&low) < high;) {
		uint64_t middle = frame_end(&low) + (high - frame_end(&low)) / 2;
		struct frame frame;

		if (next_sample(tape, middle, high, &frame) &&
		    mark_on_axis(frame.mark, axis) <= place)
			low = frame;
		else
			high = middle;
	}
	return low;
}

struct frame tape_find(struct tape *tape, enum axis axis, int64_t place)
{
	if (!tape->last.mark.number || mark_on_axis(tape->last.mark, axis) <= place)
		return tape->last;
	return bisect(tape, tape->first, axis, place);
}

static bool find_first(struct tape *tape)
{
	struct frame first;

	if (!next_sample(tape, tape->start, tape->end, &first))
		return false;
	tape->first = first;
	tape->last = first;
	return true;
}

static bool recover(struct tape *tape)
{
	AUTO_BUF scratch = { 0 };

	tape->start = 0;

	struct str bytes = tape_read(tape, 0, (size_t)MIN(tape->end, RECOVERY_SPAN), &scratch);
	const char *frame = bytes.ptr ? preamble_recover(&tape->preamble, bytes) : NULL;

	tape->recovered = frame;
	tape->start = frame ? (uint64_t)(frame - bytes.ptr) : 0;
	return frame;
}

int tape_open_file(struct tape *tape, int fd, struct error *err)
{
	AUTO_BUF scratch = { 0 };
	struct stat status;

	*tape = (struct tape){ .fd = fd };
	if (fstat(fd, &status) < 0)
		return error_set(err, errno, "cannot read it");
	tape->end = (uint64_t)status.st_size;

	struct str head = tape_read(tape, 0, (size_t)MIN(tape->end, PREAMBLE_SIZE), &scratch);

	if (tape->read_error)
		return error_set(err, tape->read_error, "cannot read it");

	int result = preamble_parse(&tape->preamble, head, err);

	tape->start = PREAMBLE_SIZE;
	if (preamble_is_damaged(head) && recover(tape))
		result = 0;
	if (!result && find_first(tape))
		tape->last = bisect(tape, tape->first, AXIS_NUMBER, INT64_MAX);
	return result;
}

void tape_open_memory(struct tape *tape, const struct preamble *preamble)
{
	*tape = (struct tape){
		.preamble = *preamble,
		.fd = -1,
		.start = PREAMBLE_SIZE,
		.end = PREAMBLE_SIZE,
	};
}

void tape_free(struct tape *tape)
{
	buf_free(&tape->memory);
}

/* The chain of the last sample always stays. */
static void drop_oldest(struct tape *tape, size_t keep)
{
	struct frame key;

	if (!tape_next_key(tape, tape->end - keep, &key))
		key = tape_find(tape, AXIS_NUMBER,
				(int64_t)(tape->last.mark.number - tape->last.since_key));
	if (key.offset <= tape->start)
		return;

	size_t dropped = (size_t)(key.offset - tape->start);

	tape->memory.len -= dropped;
	memmove(tape->memory.data, tape->memory.data + dropped, tape->memory.len);
	tape->start = key.offset;
	tape->first = key;
}

void tape_append(struct tape *tape, struct str bytes, size_t limit)
{
	size_t keep = limit / 8 * 7;

	if (tape->memory.len + bytes.len > limit)
		drop_oldest(tape, MIN(keep - MIN(keep, bytes.len), tape->memory.len));
	/* Untouched room costs nothing, while growing by copies would hold it all twice. */
	if (tape->memory.len > COPY_SIZE && tape->memory.len < limit)
		buf_reserve(&tape->memory, limit - tape->memory.len);
	buf_put_str(&tape->memory, bytes);
	tape->end += bytes.len;
	if (!tape->last.mark.number && !find_first(tape))
		return;
	for (struct frame frame; next_sample(tape, frame_end(&tape->last), tape->end, &frame);)
		tape->last = frame;
}

int tape_copy(struct tape *tape, uint64_t offset, int fd)
{
	AUTO_BUF scratch = { 0 };
	uint64_t end = tape->last.mark.number ? frame_end(&tape->last) : 0;

	preamble_put(&scratch, &tape->preamble);

	int result = file_write_all(fd, scratch.data, scratch.len);

	for (; !result && offset < end; offset += COPY_SIZE) {
		struct str bytes =
			tape_read(tape, offset, (size_t)MIN(COPY_SIZE, end - offset), &scratch);

		result = bytes.ptr ? file_write_all(fd, bytes.ptr, bytes.len) : -tape->read_error;
	}
	return result;
}
