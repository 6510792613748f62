#include "base/thread.h"

#include <signal.h>

enum {
	STACK_SIZE = 1 << 20
};

bool thread_start(pthread_t *thread, void *(*work)(void *), void *context)
{
	pthread_attr_t attributes;
	sigset_t all;
	sigset_t usual;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);

	bool started = pthread_create(thread, &attributes, work, context) == 0;

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	pthread_attr_destroy(&attributes);
	return started;
}
