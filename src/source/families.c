#include <sys/socket.h>

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/sock_diag.h>
#include <linux/tipc_sockets_diag.h>
#include <linux/vm_sockets_diag.h>
#include <linux/xdp_diag.h>

#include "base/map.h"
#include "tables.h"

static int dump_with(const struct dump *dump, const void *body, size_t size, struct error *err)
{
	AUTO_BUF buffer = { 0 };
	struct nlmsghdr *msg =
		diag_request_begin(&buffer, SOCK_DIAG_BY_FAMILY, NLM_F_DUMP, size, 0);

	memcpy(NLMSG_DATA(msg), body, size);
	return dump_converse(dump, msg, err);
}

static int dump_netlink(const struct dump *dump, struct error *err)
{
	const struct netlink_diag_req body = {
		.sdiag_family = AF_NETLINK,
		.sdiag_protocol = NDIAG_PROTO_ALL,
		.ndiag_show = NDIAG_SHOW_MEMINFO | NDIAG_SHOW_GROUPS,
	};

	return dump_with(dump, &body, sizeof(body), err);
}

struct sieve {
	const struct dump *dump;
	message_test *passes;
	struct map seen;
};

static int sift(void *context, const struct batch *batch, struct error *err)
{
	struct sieve *sieve = context;

	return batch_emit_passing(batch, sieve->passes, sieve, sieve->dump->emit,
				  sieve->dump->context, err);
}

static int dump_through(struct sieve *sieve, const void *body, size_t size, struct error *err)
{
	struct dump sifted = *sieve->dump;

	sifted.emit = sift;
	sifted.context = sieve;
	return dump_with(&sifted, body, size, err);
}

static bool is_unseen_packet(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	const struct packet_diag_msg *head = NLMSG_DATA(msg);
	struct sieve *sieve = context;

	return msg->nlmsg_len < NLMSG_LENGTH(sizeof(*head)) ||
	       map_add(&sieve->seen, load_u64(head->pdiag_cookie), 0) == MAP_NONE;
}

/*
 * A socket whose program does not fit in a batch ends the dump as if all were well. So batches are
 * made as large as they get, and a second dump without programs gives any socket that is missing.
 */
static int dump_packet_programs(const struct dump *dump, struct packet_diag_req body,
				struct error *err)
{
	struct sieve sieve = { dump, is_unseen_packet };
	struct packet_diag_req with_programs = body;
	int result = diag_widen(dump->diag, err);

	with_programs.pdiag_show |= PACKET_SHOW_FILTER;
	if (!result)
		result = dump_through(&sieve, &with_programs, sizeof(body), err);
	if (!result)
		result = dump_through(&sieve, &body, sizeof(body), err);
	map_free(&sieve.seen);
	return result;
}

static int dump_packet(const struct dump *dump, struct error *err)
{
	struct packet_diag_req body = {
		.sdiag_family = AF_PACKET,
		.pdiag_show = PACKET_SHOW_INFO | PACKET_SHOW_MEMINFO,
	};

	if (dump->request->needs & NEED_DETAILS)
		body.pdiag_show |= PACKET_SHOW_RING_CFG | PACKET_SHOW_FANOUT;
	if (dump->request->needs & NEED_PACKET_FILTER)
		return dump_packet_programs(dump, body, err);
	return dump_with(dump, &body, sizeof(body), err);
}

static int dump_xdp(const struct dump *dump, struct error *err)
{
	struct xdp_diag_req body = {
		.sdiag_family = AF_XDP,
		.xdiag_show = XDP_SHOW_INFO | XDP_SHOW_MEMINFO,
	};

	if (dump->request->needs & NEED_DETAILS)
		body.xdiag_show |= XDP_SHOW_RING_CFG | XDP_SHOW_UMEM | XDP_SHOW_STATS;
	return dump_with(dump, &body, sizeof(body), err);
}

/* For each socket in a state that was not asked for, TIPC sends a message with nothing in it. */
static bool is_not_empty(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	return msg->nlmsg_len > NLMSG_HDRLEN;
}

static int dump_tipc(const struct dump *dump, struct error *err)
{
	const struct tipc_sock_diag_req body = {
		.sdiag_family = AF_TIPC,
		.tidiag_states = dump->request->selection.states,
	};

	return dump_through(&(struct sieve){ dump, is_not_empty }, &body, sizeof(body), err);
}

int family_dump(const struct dump *dump, struct error *err)
{
	uint32_t states = dump->request->selection.states;
	const struct vsock_diag_req vsock = { .sdiag_family = AF_VSOCK, .vdiag_states = states };

	if (dump->label.table == TABLE_VSOCK)
		return dump_with(dump, &vsock, sizeof(vsock), err);
	if (dump->label.table == TABLE_TIPC)
		return dump_tipc(dump, err);
	/* The others have no state but this one. */
	if (!(states & BIT(STATE_CLOSE)))
		return 0;
	if (dump->label.table == TABLE_NETLINK)
		return dump_netlink(dump, err);
	return dump->label.table == TABLE_PACKET ? dump_packet(dump, err) : dump_xdp(dump, err);
}
