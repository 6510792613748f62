/* The kernel builds a dump inside recv, so long dumps are received on threads of their own. */
#pragma once

#include "source/diag.h"

enum {
	PUMP_LANES_MAX = 4
};

/* Sends one lane's request. The kernel builds the first batch in it, so any thread may call it. */
typedef int pump_send_fn(const void *context, size_t lane, struct diag *diag, struct error *err);

/* Emits the replies of all lanes on the calling thread, interleaved and without repeats. */
int pump_lanes(const struct dump *dump, size_t count, pump_send_fn *send, const void *context,
	       struct error *err);

/* The same for one request. */
int pump_converse(const struct dump *dump, const struct nlmsghdr *request, struct error *err);
