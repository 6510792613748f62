#include "source/diag.h"

void diag_close(struct diag *diag)
{
	if (diag->socket)
		mnl_socket_close(diag->socket);
	free(diag->buffer);
	*diag = (struct diag){ 0 };
}

struct nlmsghdr *diag_request_begin(struct buf *out, uint16_t type, uint16_t flags,
				    size_t body_size, size_t attrs_size)
{
	size_t size = NLMSG_SPACE(body_size) + attrs_size;

	out->len = 0;
	buf_fill(out, 0, size);

	struct nlmsghdr *msg = mnl_nlmsg_put_header(out->data);

	msg->nlmsg_type = type;
	msg->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_nlmsg_put_extra_header(msg, body_size);
	return msg;
}

int diag_send(struct diag *diag, const struct nlmsghdr *request, struct error *err)
{
	/* Closing is the only way to cancel a dump. */
	if (diag->busy) {
		mnl_socket_close(diag->socket);
		diag->socket = NULL;
		diag->busy = false;
	}
	if (!diag->socket)
		diag->socket = mnl_socket_open2(NETLINK_SOCK_DIAG, SOCK_CLOEXEC);
	/* A kernel without sock_diag has no handler for any table. */
	if (!diag->socket)
		return error_set(err, errno == EPROTONOSUPPORT ? ENOENT : errno,
				 "cannot open a sock_diag socket");
	if (mnl_socket_sendto(diag->socket, request, request->nlmsg_len) < 0)
		return error_set(err, errno, "cannot send a request to the kernel");
	diag->busy = true;
	/* NLM_F_MULTI would not do: SCTP leaves it out in the middle of a dump. */
	diag->until_done = request->nlmsg_flags & (NLM_F_DUMP | NLM_F_ACK);
	return 0;
}

/* NLMSG_ERROR and NLMSG_DONE both start with a result, and a dump can fail in either. */
static int final_result(const struct nlmsghdr *msg, struct error *err)
{
	int result = 0;

	if (mnl_nlmsg_get_payload_len(msg) >= sizeof(result))
		memcpy(&result, mnl_nlmsg_get_payload(msg), sizeof(result));
	return result < 0 ? error_set(err, -result, "the kernel refused") : 0;
}

int diag_receive(struct diag *diag, char *buffer, struct batch *batch, struct error *err)
{
	ssize_t received;

	do
		received = mnl_socket_recvfrom(diag->socket, buffer, DIAG_BATCH_SIZE);
	while (received < 0 && errno == EINTR);
	if (received < 0)
		return error_set(err, errno, "cannot receive from the kernel");
	batch->data = buffer;
	batch->len = 0;
	batch->time = clock_now();
	do {
		const struct nlmsghdr *msg = (const void *)(buffer + batch->len);
		size_t left = (size_t)received - batch->len;

		if (left < sizeof(*msg) || msg->nlmsg_len < sizeof(*msg) || msg->nlmsg_len > left)
			return error_set(err, EBADMSG, "the kernel's reply is cut short");
		if (msg->nlmsg_type < NLMSG_MIN_TYPE) {
			diag->busy = false;
			return final_result(msg, err);
		}
		diag->busy = diag->until_done;
		batch->len += MIN(NLMSG_ALIGN(msg->nlmsg_len), left);
	} while (batch->len < (size_t)received);
	return 0;
}

int diag_step(struct diag *diag, const struct batch *label, batch_fn *emit, void *context,
	      struct error *err)
{
	struct batch batch = label ? *label : (struct batch){ 0 };

	if (!diag->buffer)
		diag->buffer = mem_resize(NULL, DIAG_BATCH_SIZE, 1);

	int result = diag_receive(diag, diag->buffer, &batch, err);

	return !result && batch.len && emit ? emit(context, &batch, err) : result;
}

int diag_converse(struct diag *diag, const struct nlmsghdr *request, const struct batch *label,
		  batch_fn *emit, void *context, struct error *err)
{
	int result = diag_send(diag, request, err);

	while (!result && diag->busy)
		result = diag_step(diag, label, emit, context, err);
	return result;
}

/* The kernel sizes batches by the last buffer that it filled, so have it fill one. */
int diag_widen(struct diag *diag, struct error *err)
{
	const struct nlmsghdr noop = { sizeof(noop), NLMSG_NOOP, NLM_F_REQUEST | NLM_F_ACK };

	return diag_converse(diag, &noop, NULL, NULL, NULL, err);
}
