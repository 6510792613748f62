/* The signals that ask for a stop, and waits that heed them. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From here on SIGINT, SIGTERM and SIGHUP only set a flag; a second one ends the program. */
void stop_signals_catch(void);
bool stop_requested(void);

/*
 * poll() until a monotonic deadline, or for ever if that is negative. Returns how many descriptors
 * are ready, 0 at the deadline, and -EINTR on any signal or if a stop has been requested.
 */
int poll_until(struct pollfd *fds, size_t count, int64_t deadline);
