/* Before glibc 2.37, the fortified ppoll() of a 32-bit system drops a timeout's nanoseconds. */
#undef _FORTIFY_SOURCE

#include "app/stop.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "base/clock.h"

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };

/* A signal handler has nowhere else to write. */
static volatile sig_atomic_t stopping;

static void note_stop(int number)
{
	stopping = 1;
}

void stop_signals_catch(void)
{
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++) {
		struct sigaction action = { .sa_handler = note_stop,
					    .sa_flags = (int)SA_RESETHAND };
		struct sigaction before;

		/* Under nohup a hang-up stays ignored. */
		sigaction(stop_signals[i], NULL, &before);
		if (before.sa_handler != SIG_IGN || stop_signals[i] != SIGHUP)
			sigaction(stop_signals[i], &action, NULL);
	}
}

bool stop_requested(void)
{
	return stopping;
}

int poll_until(struct pollfd *fds, size_t count, int64_t deadline)
{
	int64_t left = deadline - clock_mono();
	struct timespec timeout = clock_timespec(MAX(left, 0));
	sigset_t blocked;
	sigset_t usual;
	int ready = -EINTR;

	/* Blocked until ppoll sleeps, so that a signal cannot slip in after the test. */
	sigemptyset(&blocked);
	for (size_t i = 0; i < ARRAY_LEN(stop_signals); i++)
		sigaddset(&blocked, stop_signals[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &usual);
	if (!stopping) {
		ready = ppoll(fds, count, deadline < 0 ? NULL : &timeout, &usual);
		ready = ready < 0 ? -errno : ready;
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return ready;
}
