#pragma once

#include <pthread.h>
#include <stdbool.h>

/*
 * Starts a worker with a small stack, and with signals blocked so that they reach the main thread.
 * A host in trouble may refuse; the caller then does the work itself.
 */
bool thread_start(pthread_t *thread, void *(*work)(void *), void *context);
