/* Requests for the inet tables. */
#pragma once

#include "tables.h"

/* One pass of the kernel over a table. */
struct walk {
	int family; /* AF_UNSPEC, on TCP only, is both in one pass */
	uint32_t states;
	struct str bytecode;
};

int inet_send(const struct dump *dump, struct diag *diag, const struct walk *walk,
	      struct error *err);
/* Sends the request and passes the reply on. */
int inet_walk(const struct dump *dump, const struct walk *walk, struct error *err);

/* Lists the TCP table in as few and as parallel walks as pay. */
int tcp_walk(const struct dump *dump, const struct walk *walk, struct error *err);
