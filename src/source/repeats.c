#include "repeats.h"

#include "model/sock.h"

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/unix_diag.h>
#include <linux/vm_sockets_diag.h>
#include <linux/xdp_diag.h>

/* A repeat follows its original within a few batches, so memory need not grow with the dump. */
enum {
	GENERATION_SIZE = 1024
};

#define INET_COOKIE offsetof(struct inet_diag_msg, id.idiag_cookie)

/* SCTP associations share their endpoint's cookie, and TIPC has none in its header. */
static const uint8_t cookie_offsets[TABLE_COUNT] = {
	[TABLE_NETLINK] = offsetof(struct netlink_diag_msg, ndiag_cookie),
	[TABLE_PACKET] = offsetof(struct packet_diag_msg, pdiag_cookie),
	[TABLE_UNIX] = offsetof(struct unix_diag_msg, udiag_cookie),
	[TABLE_RAW] = INET_COOKIE,
	[TABLE_UDP] = INET_COOKIE,
	[TABLE_TCP] = INET_COOKIE,
	[TABLE_DCCP] = INET_COOKIE,
	[TABLE_VSOCK] = offsetof(struct vsock_diag_msg, vdiag_cookie),
	[TABLE_XDP] = offsetof(struct xdp_diag_msg, xdiag_cookie),
	[TABLE_MPTCP] = INET_COOKIE,
};

static bool is_new(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	struct repeats *repeats = context;
	size_t offset = NLMSG_HDRLEN + cookie_offsets[batch->table];

	if (msg->nlmsg_len < offset + sizeof(uint64_t))
		return true;

	uint64_t cookie = load_u64((const char *)msg + offset);

	return !cookie || (map_get(&repeats->older, cookie) == MAP_NONE &&
			   map_add(&repeats->recent, cookie, 0) == MAP_NONE);
}

int repeats_drop(void *context, const struct batch *batch, struct error *err)
{
	struct repeats *repeats = context;
	const struct dump *dump = repeats->dump;

	if (!cookie_offsets[batch->table] || batch->origin != ORIGIN_DUMP ||
	    dump->request->takes_repeats)
		return dump->emit(dump->context, batch, err);
	/* A netlink socket in a multicast group comes again at the end of its protocol. */
	if (repeats->recent.len >= GENERATION_SIZE && batch->table != TABLE_NETLINK) {
		struct map emptied = repeats->older;

		map_clear(&emptied);
		map_reserve(&emptied, 2 * GENERATION_SIZE);
		repeats->older = repeats->recent;
		repeats->recent = emptied;
	}
	return batch_emit_passing(batch, is_new, repeats, dump->emit, dump->context, err);
}

void repeats_free(struct repeats *repeats)
{
	map_free(&repeats->recent);
	map_free(&repeats->older);
}
