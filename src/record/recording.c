#include "record/recording.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

enum {
	READ_SIZE = 64 << 10,
	RECOVERY_SEC = 5,
};

static ssize_t read_some(int fd, char *bytes, size_t len)
{
	/* Whoever made the pipe may have left it non-blocking. */
	if (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1) < 0)
		return -1;
	return read(fd, bytes, len);
}

int recording_receive(struct recording *recording, struct error *err)
{
	char bytes[READ_SIZE];
	ssize_t got = read_some(recording->fd, bytes, sizeof(bytes));

	if (got < 0 && errno == EINTR)
		return -EINTR;
	recording->arriving = got > 0 && recording->tape.memory.len < CHAIN_MEMORY_MAX;
	if (got < 0)
		return error_set(err, errno, "cannot read %s", recording->name);
	if (got && !recording->arriving)
		return error_invalid(err, "%s goes on for 1 GiB without a key frame",
				     recording->name);
	tape_append(&recording->tape, (struct str){ bytes, (size_t)got }, HISTORY_BYTES);
	return 0;
}

/* Seeks a frame behind a damaged preamble, or behind what a remote shell printed first. */
static bool recover(struct recording *recording, struct str head)
{
	struct pollfd input = { .fd = recording->fd, .events = POLLIN };
	int64_t deadline = clock_mono() + RECOVERY_SEC * USEC_PER_SEC;
	struct preamble preamble;
	const char *frame = NULL;
	AUTO_BUF bytes = { 0 };

	buf_put_str(&bytes, head);
	while (!frame && bytes.len < RECOVERY_SPAN) {
		size_t searched = bytes.len - MIN(bytes.len, 2 * FRAME_HEADER_SIZE);
		int64_t left = (deadline - clock_mono()) / USEC_PER_MSEC;
		ssize_t got = left > 0 && poll(&input, 1, (int)left) > 0
				      ? read(input.fd, buf_reserve(&bytes, READ_SIZE), READ_SIZE)
				      : 0;

		if (got <= 0)
			return false;
		bytes.len += (size_t)got;
		frame = preamble_recover(
			&preamble, (struct str){ bytes.data + searched, bytes.len - searched });
	}
	if (!frame)
		return false;
	tape_open_memory(&recording->tape, &preamble);
	recording->tape.recovered = true;
	tape_append(&recording->tape,
		    (struct str){ frame, (size_t)(bytes.data + bytes.len - frame) }, HISTORY_BYTES);
	return true;
}

static int open_pipe(struct recording *recording, struct error *err)
{
	struct preamble preamble;
	char head[PREAMBLE_SIZE];
	size_t len = 0;

	if (isatty(recording->fd))
		return error_invalid(err, "it is a terminal; name a file, or use a pipe");
	for (ssize_t got = 1; got && len < sizeof(head); len += (size_t)got)
		if ((got = read_some(recording->fd, head + len, sizeof(head) - len)) < 0)
			return error_set(err, errno, "cannot read it");

	struct str bytes = { head, len };
	int result = preamble_parse(&preamble, bytes, err);

	if (!result)
		tape_open_memory(&recording->tape, &preamble);
	else if (!preamble_is_damaged(bytes) || !recover(recording, bytes))
		return result;
	result = 0;
	recording->arriving = true;
	while (!result && recording->arriving && !recording->tape.last.mark.number)
		result = recording_receive(recording, err);
	return result;
}

int recording_open(struct recording *recording, const char *path, struct error *err)
{
	bool named = strcmp(path, "-") != 0;
	struct stat status;

	*recording = (struct recording){
		.name = named ? path : "standard input",
		.fd = named ? open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)
			    : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0),
	};
	if (recording->fd < 0 || fstat(recording->fd, &status) < 0)
		return error_set(err, errno, "cannot open %s", recording->name);

	int result = S_ISREG(status.st_mode) ? tape_open_file(&recording->tape, recording->fd, err)
					     : open_pipe(recording, err);

	recording->first = recording->tape.first.mark;
	if (!result && !recording->first.number)
		result = error_invalid(err, "it is cut off or damaged, and holds no whole sample");
	return result ? error_prefix(err, result, "cannot replay %s", recording->name) : 0;
}

void recording_close(struct recording *recording)
{
	tape_free(&recording->tape);
	fd_cleanup(&recording->fd);
}
