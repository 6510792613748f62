/* Closes other programs' sockets. */
#pragma once

#include "base/netns.h"
#include "source/diag.h"

/* Zeroed is ready. */
struct destroyer {
	struct diag diag;
	uint32_t netns; /* that diag is open in */
	struct netns_list namespaces;
};

/* Refuses what can be seen to be impossible without asking the kernel. */
int destroy_check(const struct sock *sock, struct error *err);

/*
 * Closes this very socket, named by its cookie, in its own namespace. err gets the reason alone.
 * -ENOENT if the kernel does not find it.
 */
int destroy_socket(struct destroyer *destroyer, const struct sock *sock, struct error *err);

void destroyer_free(struct destroyer *destroyer);
