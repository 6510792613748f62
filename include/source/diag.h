/* A conversation with the kernel's sock_diag. */
#pragma once

#include <libmnl/libmnl.h>

#include "model/request.h"

/* The kernel never builds a larger batch, unless one socket needs more. */
enum {
	DIAG_BATCH_SIZE = 64 << 10
};

/* Zeroed is closed. It opens on first use, in the calling thread's namespace. */
struct diag {
	struct mnl_socket *socket;
	char *buffer;	 /* DIAG_BATCH_SIZE bytes */
	bool until_done; /* the reply ends with NLMSG_DONE or NLMSG_ERROR, not with its first
			    message */
	bool busy;	 /* a reply has not been read to its end */
};

void diag_close(struct diag *diag);

/* Sends a request. Any reply that was left unread is dropped first. */
int diag_send(struct diag *diag, const struct nlmsghdr *request, struct error *err);

/*
 * Receives the next batch of the reply into buffer, which has DIAG_BATCH_SIZE bytes, and sets the
 * data, len and time of batch; len may be 0. diag->busy says whether more follows. A refusal,
 * whether in NLMSG_ERROR or in NLMSG_DONE, is returned as -errno.
 */
int diag_receive(struct diag *diag, char *buffer, struct batch *batch, struct error *err);

/* Receives one batch and, unless it is empty, emits it labelled like `label`. */
int diag_step(struct diag *diag, const struct batch *label, batch_fn *emit, void *context,
	      struct error *err);

/* Sends a request and emits each batch of the reply. label and emit may be NULL. */
int diag_converse(struct diag *diag, const struct nlmsghdr *request, const struct batch *label,
		  batch_fn *emit, void *context, struct error *err);
/* Makes even the first batch of the next dump as large as batches get. */
int diag_widen(struct diag *diag, struct error *err);

/* Starts a request in `out` with a zeroed body of this size, leaving room for attributes. */
struct nlmsghdr *diag_request_begin(struct buf *out, uint16_t type, uint16_t flags,
				    size_t body_size, size_t attrs_size);

/* One table of one namespace, on its way to emit. */
struct dump {
	struct diag *diag;
	const struct request *request;
	struct batch label; /* table, origin and netns */
	batch_fn *emit;
	void *context;
};

/* Sends a request and passes the reply on. */
static inline int dump_converse(const struct dump *dump, const struct nlmsghdr *request,
				struct error *err)
{
	return diag_converse(dump->diag, request, &dump->label, dump->emit, dump->context, err);
}
