/* What the threads of a process are doing, from their state, system call and wait channel. */
#include <inttypes.h>
#include <sys/syscall.h>

#include "facts.h"
#include "task.h"

/* Of a process's threads, the one with the highest of these speaks for it. */
enum activity {
	ACTIVITY_UNKNOWN,
	ACTIVITY_EXITED,
	ACTIVITY_ASLEEP,
	ACTIVITY_LOCK, /* where idle threads of a pool wait too */
	ACTIVITY_CHILD,
	ACTIVITY_TIMER,
	ACTIVITY_INPUT,
	ACTIVITY_EVENTS,
	ACTIVITY_RUNNING,
	ACTIVITY_OUTPUT,
	ACTIVITY_DISK,
	ACTIVITY_STOPPED,
};

struct call {
	long number;
	const char *name;
	enum activity activity; /* INPUT and OUTPUT take a descriptor first */
};

#define CALL(name, activity)                           \
	{                                              \
		SYS_##name, #name, ACTIVITY_##activity \
	}

static const struct call calls[] = {
	CALL(read, INPUT),
	CALL(readv, INPUT),
	CALL(recvfrom, INPUT),
	CALL(recvmsg, INPUT),
	CALL(recvmmsg, INPUT),
	CALL(accept4, INPUT),
	CALL(splice, INPUT),
	CALL(write, OUTPUT),
	CALL(writev, OUTPUT),
	CALL(sendto, OUTPUT),
	CALL(sendmsg, OUTPUT),
	CALL(sendmmsg, OUTPUT),
	CALL(sendfile, OUTPUT),
	CALL(connect, OUTPUT),
	CALL(epoll_pwait, EVENTS),
	CALL(ppoll, EVENTS),
	CALL(pselect6, EVENTS),
	CALL(io_uring_enter, EVENTS),
	CALL(nanosleep, TIMER),
	CALL(rt_sigsuspend, TIMER),
	CALL(rt_sigtimedwait, TIMER),
	CALL(clock_nanosleep, TIMER),
	CALL(restart_syscall, TIMER),
	CALL(io_getevents, EVENTS),
	CALL(openat, ASLEEP),
	CALL(ioctl, ASLEEP),
	CALL(close, ASLEEP),
	CALL(futex, LOCK),
	CALL(flock, LOCK),
	CALL(fcntl, LOCK),
	CALL(wait4, CHILD),
	CALL(waitid, CHILD),
#ifdef SYS_accept
	CALL(accept, INPUT),
#endif
#ifdef SYS_epoll_wait /* the older architectures have these together */
	CALL(epoll_wait, EVENTS),
	CALL(poll, EVENTS),
	CALL(pause, TIMER),
#endif
#ifdef SYS_epoll_pwait2
	CALL(epoll_pwait2, EVENTS),
#endif
#ifdef SYS_select
	CALL(select, EVENTS),
#endif
};

/* The wait channel takes less right to read than the system call, and is the same for any ABI. */
static const struct channel {
	const char *function; /* a part of the kernel function's name */
	enum activity activity;
	const char *word, *phrase;
} channels[] = {
	{ "freezer_trap", ACTIVITY_STOPPED, "stopped", "frozen with its cgroup" },
	{ "refrigerator", ACTIVITY_STOPPED, "stopped", "frozen with its cgroup" },
	{ "pipe_write", ACTIVITY_OUTPUT, "write", "blocked in write to a pipe" },
	{ "sk_stream_wait_memory", ACTIVITY_OUTPUT, "write", "blocked in a write to a socket" },
	{ "sock_alloc_send", ACTIVITY_OUTPUT, "write", "blocked in a write to a socket" },
	{ "unix_wait_for_peer", ACTIVITY_OUTPUT, "write", "blocked in a write to a socket" },
	{ "ep_poll", ACTIVITY_EVENTS, "epoll_wait", "waiting in epoll_wait" },
	{ "epoll", ACTIVITY_EVENTS, "epoll_wait", "waiting in epoll_wait" },
	{ "select", ACTIVITY_EVENTS, "select", "waiting in select" },
	{ "poll", ACTIVITY_EVENTS, "poll", "waiting in poll" },
	{ "pipe_read", ACTIVITY_INPUT, "read", "waiting in read from a pipe" },
	{ "csk_accept", ACTIVITY_INPUT, "accept", "waiting in accept" },
	{ "nanosleep", ACTIVITY_TIMER, "nanosleep", "sleeping in nanosleep" },
	{ "futex", ACTIVITY_LOCK, "futex", "waiting on a lock" },
	{ "do_wait", ACTIVITY_CHILD, "wait", "waiting for a child process" },
	{ "", ACTIVITY_ASLEEP, "sleeping", "sleeping" },
};

static const struct channel *read_channel(uint32_t pid, uint32_t tid)
{
	AUTO_BUF text = { 0 };
	const char *function = task_read(&text, pid, tid, "wchan");
	const struct channel *channel = channels;

	while (!strstr(function ? function : "", channel->function))
		channel++;
	return channel;
}

struct sleep {
	const struct call *call; /* NULL if there is none that we know */
	uint32_t fd, second_fd;	 /* splice has two */
	bool permitted;
};

/* "NUMBER ARG1 ... ARG6 STACK PC", or "running" */
static struct sleep read_sleep(uint32_t pid, uint32_t tid)
{
	AUTO_BUF text = { 0 };
	struct sleep sleep = { 0 };
	uint64_t words[9];
	char *at = task_read(&text, pid, tid, "syscall");

	sleep.permitted = at;
	for (size_t i = 0; i < ARRAY_LEN(words); i++) {
		const char *word = at;

		words[i] = word ? strtoull(word, &at, 0) : 0;
		if (at == word)
			return sleep;
	}
	/* A program of the other word size has other numbers for its calls. */
	if (((words[7] | words[8]) > UINT32_MAX) != (sizeof(void *) > 4))
		return sleep;
	for (size_t i = 0; i < ARRAY_LEN(calls); i++)
		if ((uint64_t)calls[i].number == words[0])
			sleep.call = &calls[i];
	sleep.fd = (uint32_t)words[1];
	sleep.second_fd = (uint32_t)words[words[0] == SYS_splice ? 3 : 1];
	return sleep;
}

static const char *kind_of_descriptor(uint32_t pid, uint32_t tid, uint32_t fd)
{
	static const char *const kinds[][2] = {
		{ "socket:", "a socket" },     { "pipe:", "a pipe" },
		{ "/dev/pts/", "a terminal" }, { "/dev/tty", "a terminal" },
		{ "/dev/", "a device" },       { "/", "a file" },
	};
	char file[FMT_MAX + 4] = "fd/", path[PATH_MAX], target[16] = "";

	*fmt_u64(file + 3, fd) = '\0';
	if (readlink(task_path(path, pid, tid, file), target, sizeof(target) - 1) < 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (!strncmp(target, kinds[i][0], strlen(kinds[i][0])))
			return kinds[i][1];
	return NULL;
}

static void describe_transfer(uint32_t pid, uint32_t tid, struct sleep sleep, struct buf *out)
{
	const char *name = sleep.call->name;
	bool output = sleep.call->activity == ACTIVITY_OUTPUT;
	bool any_file = !strncmp(name, "read", 4) || !strncmp(name, "write", 5);
	const char *kind = any_file ? kind_of_descriptor(pid, tid, sleep.fd) : NULL;

	buf_printf(out, "%s in %s", output ? "blocked" : "waiting", name);
	if (kind)
		buf_printf(out, " %s %s", output ? "to" : "from", kind);
}

static enum activity describe_call(uint32_t pid, uint32_t tid, struct sleep sleep, struct buf *out)
{
	enum activity activity = sleep.call->activity;

	if (activity == ACTIVITY_INPUT || activity == ACTIVITY_OUTPUT)
		describe_transfer(pid, tid, sleep, out);
	else if (activity == ACTIVITY_LOCK)
		buf_puts(out, "waiting on a lock");
	else if (activity == ACTIVITY_CHILD)
		buf_puts(out, "waiting for a child process");
	else
		buf_printf(out, "%s in %s", activity == ACTIVITY_TIMER ? "sleeping" : "waiting",
			   sleep.call->number == SYS_clock_nanosleep ? "nanosleep"
								     : sleep.call->name);
	return activity;
}

static enum activity say(struct buf *out, enum activity activity, const char *phrase)
{
	buf_puts(out, phrase);
	return activity;
}

static enum activity describe_sleep(uint32_t pid, uint32_t tid, char state, struct buf *out)
{
	const struct channel *channel = read_channel(pid, tid);

	if (channel->activity != ACTIVITY_STOPPED) {
		if (state == 'D')
			return say(out, ACTIVITY_DISK, "in disk wait");

		struct sleep sleep = read_sleep(pid, tid);

		if (sleep.call)
			return describe_call(pid, tid, sleep, out);
	}
	return say(out, channel->activity, channel->phrase);
}

static enum activity describe_thread(uint32_t pid, uint32_t tid, struct buf *out)
{
	AUTO_BUF text = { 0 };
	struct task_stat stat;

	if (!task_read_stat(pid, tid, &text, &stat))
		return ACTIVITY_UNKNOWN;
	switch (stat.state) {
	case 'R':
		return say(out, ACTIVITY_RUNNING, "running");
	case 'T':
		return say(out, ACTIVITY_STOPPED, "stopped by a signal");
	case 't':
		return say(out, ACTIVITY_STOPPED, "stopped by a debugger");
	case 'Z':
	case 'X':
		return say(out, ACTIVITY_EXITED, "exiting");
	default:
		return describe_sleep(pid, tid, stat.state, out);
	}
}

static enum activity name_thread(uint32_t pid, uint32_t tid, struct buf *out)
{
	struct sleep sleep = read_sleep(pid, tid);
	AUTO_BUF phrase = { 0 };

	if (!sleep.permitted)
		return ACTIVITY_UNKNOWN;

	enum activity activity = describe_thread(pid, tid, &phrase);

	switch (activity) {
	case ACTIVITY_UNKNOWN:
	case ACTIVITY_EXITED:
		return ACTIVITY_UNKNOWN;
	case ACTIVITY_RUNNING:
		return say(out, activity, "running");
	case ACTIVITY_STOPPED:
		return say(out, activity, "stopped");
	case ACTIVITY_DISK:
		return say(out, activity, "disk");
	default:
		break;
	}
	if (sleep.call)
		return say(out, sleep.call->activity, sleep.call->name);

	const struct channel *channel = read_channel(pid, tid);

	return say(out, channel->activity, channel->word);
}

typedef enum activity teller(uint32_t pid, uint32_t tid, struct buf *out);

static bool tell_of_process(teller *tell, uint32_t pid, struct buf *out)
{
	enum activity best = ACTIVITY_UNKNOWN;
	AUTO_BUF text = { 0 };
	id_list tids = { 0 };

	task_list_threads(pid, &tids);
	for (size_t i = 0; i < tids.len && best != ACTIVITY_STOPPED; i++) {
		text.len = 0;

		enum activity activity = tell(pid, tids.items[i], &text);

		if (activity > best) {
			best = activity;
			out->len = 0;
			buf_put_str(out, buf_str(&text));
		}
	}
	free(tids.items);
	return out->len;
}

bool find_doing(struct live_host *live, const struct question *question, struct buf *out)
{
	return tell_of_process(name_thread, (uint32_t)question->key, out);
}

bool find_activity(struct live_host *live, const struct question *question, struct buf *out)
{
	return tell_of_process(describe_thread, (uint32_t)question->key, out);
}

static void learn_call(struct live_host *live, uint32_t pid, uint32_t fd, const struct call *call)
{
	const struct holder holder = { .pid = pid, .fd = (int32_t)fd };

	live_host_learn(live, &(struct question){ FACT_BLOCKED_IN, 0, holder_key(&holder) },
			str_of(call->name));
}

/* The fdinfo of an epoll set has a line "tfd: N ..." for each descriptor in it. */
static void learn_epoll_set(struct live_host *live, uint32_t pid, uint32_t tid, struct sleep sleep)
{
	char file[FMT_MAX + 8] = "fdinfo/";
	AUTO_BUF text = { 0 };

	*fmt_u64(strchr(file, '\0'), sleep.fd) = '\0';
	for (const char *at = task_read(&text, pid, tid, file); (at = proc_find_line(at, "tfd:"));)
		learn_call(live, pid, (uint32_t)strtoul(at, NULL, 10), sleep.call);
}

/* A call on the socket itself says more than a set that holds it, and the first answer stands. */
static void learn_blocked_calls(struct live_host *live, uint32_t pid)
{
	id_list tids = { 0 };
	struct map sets = { 0 };

	task_list_threads(pid, &tids);

	AUTO_FREE struct sleep *sleeps = mem_alloc(tids.len, sizeof(*sleeps));

	for (size_t i = 0; i < tids.len; i++) {
		const struct call *call = (sleeps[i] = read_sleep(pid, tids.items[i])).call;

		if (call &&
		    (call->activity == ACTIVITY_INPUT || call->activity == ACTIVITY_OUTPUT)) {
			learn_call(live, pid, sleeps[i].fd, call);
			learn_call(live, pid, sleeps[i].second_fd, call);
		}
	}
	for (size_t i = 0; i < tids.len; i++)
		if (sleeps[i].call && strstr(sleeps[i].call->name, "epoll") &&
		    map_add(&sets, sleeps[i].fd, 0) == MAP_NONE)
			learn_epoll_set(live, pid, tids.items[i], sleeps[i]);
	map_free(&sets);
	free(tids.items);
}

bool find_blocked_in(struct live_host *live, const struct question *question, struct buf *out)
{
	uint32_t pid = (uint32_t)(question->key >> 32);

	if (live_host_first_time(live, FACT_BLOCKED_IN, pid))
		learn_blocked_calls(live, pid);
	return live_host_recall(live, question, out);
}
