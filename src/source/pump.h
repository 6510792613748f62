/* The kernel builds a dump inside recv, so long dumps are received on threads of their own. */
#pragma once

#include "source/diag.h"

enum {
	PUMP_LANES_MAX = 4
};

/*
 * Reads the replies to requests already sent on each of the diags, and emits them on the calling
 * thread, interleaved and without repeats.
 */
int pump_replies(const struct dump *dump, struct diag *const *diags, size_t count,
		 struct error *err);

/* The same for one request, which is sent on dump->diag. */
int pump_converse(const struct dump *dump, const struct nlmsghdr *request, struct error *err);
