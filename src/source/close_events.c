#include <sys/socket.h>

#include <linux/sock_diag.h>

#include "tables.h"

enum {
	/* Each event is a datagram of its own, of 380 bytes on Linux 7.3. */
	SLOT_SIZE = 1024,
	SLOT_COUNT = 128,
	/* The kernel doubles it and charges 1,280 bytes an event: a second of 26,000 closes. */
	QUEUE_SIZE = 16 << 20,
	/* One drain can empty a full queue, and still returns while events keep coming. */
	ROUNDS_MAX = 256,
};

struct close_events {
	int fd;
	uint32_t netns;
	uint32_t drops; /* the kernel's count when it was last read */
	struct mmsghdr headers[SLOT_COUNT];
	struct iovec vectors[SLOT_COUNT];
	uint32_t slots[SLOT_COUNT][SLOT_SIZE / 4];
};

/* One listener slows each matching close on the machine, so join no group that is not wanted. */
static uint32_t groups_of(const struct selection *selection)
{
	const uint32_t tcp = BIT(SKNLGRP_INET_TCP_DESTROY - 1) | BIT(SKNLGRP_INET6_TCP_DESTROY - 1);
	const uint32_t udp = BIT(SKNLGRP_INET_UDP_DESTROY - 1) | BIT(SKNLGRP_INET6_UDP_DESTROY - 1);
	const uint32_t ipv4 = BIT(SKNLGRP_INET_TCP_DESTROY - 1) | BIT(SKNLGRP_INET_UDP_DESTROY - 1);
	uint32_t groups = (selection->protos & BIT(PROTO_TCP) ? tcp : 0) |
			  (selection->protos & BIT(PROTO_UDP) ? udp : 0);

	return groups & ((selection->ipv4 ? ipv4 : 0) | (selection->ipv6 ? ~ipv4 : 0));
}

static int subscribe(int fd, uint32_t groups)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = groups };
	const int size = QUEUE_SIZE, on = 1;

	/* Without privilege the queue is capped by net.core.rmem_max. */
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)) < 0 &&
	    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size)) < 0)
		return -1;
	/* Else one overflow would drop everything until the queue is empty. Drops still count. */
	if (setsockopt(fd, SOL_NETLINK, NETLINK_NO_ENOBUFS, &on, sizeof(on)) < 0)
		return -1;
	return bind(fd, (const struct sockaddr *)&address, sizeof(address));
}

int close_events_open(struct close_events **events, const struct request *request, uint32_t netns,
		      struct error *err)
{
	struct close_events *made = MEM_NEW(struct close_events);

	made->netns = netns;
	made->fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);
	if (made->fd < 0 || subscribe(made->fd, groups_of(&request->selection)) < 0) {
		int result = error_set(err, errno, "cannot subscribe to close events");

		close_events_free(made);
		return result;
	}
	for (size_t i = 0; i < SLOT_COUNT; i++) {
		made->vectors[i] = (struct iovec){ made->slots[i], SLOT_SIZE };
		made->headers[i].msg_hdr.msg_iov = &made->vectors[i];
		made->headers[i].msg_hdr.msg_iovlen = 1;
	}
	*events = made;
	return 0;
}

int close_events_fd(const struct close_events *events)
{
	return events->fd;
}

static int emit_event(const struct close_events *events, size_t slot, struct moment time,
		      batch_fn *emit, void *context, struct error *err)
{
	const struct nlmsghdr *msg = (const void *)events->slots[slot];
	const size_t attrs_at = NLMSG_LENGTH(sizeof(struct inet_diag_msg));
	size_t len = events->headers[slot].msg_len;

	if (len < attrs_at || msg->nlmsg_len < attrs_at || msg->nlmsg_len > len)
		return error_set(err, EBADMSG, "cannot read a close event of %zu bytes", len);

	struct str attrs = { (const char *)msg + attrs_at, msg->nlmsg_len - attrs_at };
	struct str protocol = attr_find(attrs, INET_DIAG_PROTOCOL);
	const struct batch batch = {
		.data = msg,
		.len = NLMSG_ALIGN(msg->nlmsg_len),
		.time = time,
		.netns = events->netns,
		.table = protocol.len && protocol.ptr[0] == IPPROTO_UDP ? TABLE_UDP : TABLE_TCP,
		.origin = ORIGIN_CLOSED,
	};

	return emit(context, &batch, err);
}

static int count_lost(struct close_events *events, uint64_t *lost, struct error *err)
{
	uint32_t meminfo[SK_MEMINFO_VARS] = { 0 };
	socklen_t size = sizeof(meminfo);

	if (getsockopt(events->fd, SOL_SOCKET, SO_MEMINFO, meminfo, &size) < 0)
		return error_set(err, errno, "cannot count the lost close events");
	*lost += meminfo[SK_MEMINFO_DROPS] - events->drops;
	events->drops = meminfo[SK_MEMINFO_DROPS];
	return 0;
}

int close_events_drain(struct close_events *events, batch_fn *emit, void *context, uint64_t *lost,
		       struct error *err)
{
	int count = SLOT_COUNT, result = 0;

	for (int round = 0; !result && count == SLOT_COUNT && round < ROUNDS_MAX; round++) {
		count = recvmmsg(events->fd, events->headers, SLOT_COUNT, 0, NULL);
		if (count < 0 && errno != EAGAIN)
			return error_set(err, errno, "cannot read close events");

		struct moment time = clock_now();

		for (int slot = 0; !result && slot < count; slot++)
			result = emit_event(events, (size_t)slot, time, emit, context, err);
	}

	int counted = result < 0 ? 0 : count_lost(events, lost, err);

	return counted ? counted : result;
}

void close_events_free(struct close_events *events)
{
	if (events)
		fd_cleanup(&events->fd);
	free(events);
}
