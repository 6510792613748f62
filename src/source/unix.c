#include <linux/sock_diag.h>
#include <linux/unix_diag.h>

#include "base/map.h"
#include "pump.h"
#include "tables.h"

static struct nlmsghdr *build_request(struct buf *out, uint32_t needs, uint16_t flags,
				      struct unix_diag_req body)
{
	struct nlmsghdr *msg = diag_request_begin(out, SOCK_DIAG_BY_FAMILY, flags, sizeof(body), 0);

	body.sdiag_family = AF_UNIX;
	body.udiag_show |= UDIAG_SHOW_NAME | UDIAG_SHOW_PEER | UDIAG_SHOW_RQLEN;
	if (needs & NEED_SKMEM)
		body.udiag_show |= UDIAG_SHOW_MEMINFO;
	if (needs & NEED_UID)
		body.udiag_show |= UDIAG_SHOW_UID;
	if (needs & NEED_DETAILS)
		body.udiag_show |= UDIAG_SHOW_VFS;
	memcpy(mnl_nlmsg_get_payload(msg), &body, sizeof(body));
	return msg;
}

/*
 * A row too big for a batch ends a dump silently, and a listener's list of waiting clients can be
 * that big. So those lists come from a dump of their own, whose rows replace the plain ones.
 */
struct waiting_lists {
	const struct dump *dump;
	bool fetched;
	struct buf messages;
	struct map offset_of_inode;
};

static int keep_waiting_lists(void *context, const struct batch *batch, struct error *err)
{
	struct waiting_lists *lists = context;

	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result)
			return result;
		if (!sock.recv_q)
			continue;
		map_set(&lists->offset_of_inode, sock.inode, (uint32_t)lists->messages.len);
		buf_put(&lists->messages, msg, NLMSG_ALIGN(msg->nlmsg_len));
	}
	return 0;
}

static int fetch_waiting_lists(struct waiting_lists *lists, struct error *err)
{
	const struct unix_diag_req body = {
		.udiag_states = BIT(STATE_LISTEN),
		.udiag_show = UDIAG_SHOW_ICONS,
	};
	struct diag diag = { 0 };
	AUTO_BUF out = { 0 };
	int result = diag_widen(&diag, err);

	if (!result)
		result = diag_converse(
			&diag, build_request(&out, lists->dump->request->needs, NLM_F_DUMP, body),
			&lists->dump->label, keep_waiting_lists, lists, err);
	diag_close(&diag);
	lists->fetched = true;
	return result == -EMSGSIZE ? 0 : result;
}

static int add_waiting_lists(void *context, const struct batch *batch, struct error *err)
{
	struct waiting_lists *lists = context;

	BATCH_FOR_EACH(msg, batch) {
		struct batch one = batch_of_message(batch, msg);
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (!result && sock.state == STATE_LISTEN && sock.recv_q) {
			result = lists->fetched ? 0 : fetch_waiting_lists(lists, err);

			uint32_t at = map_get(&lists->offset_of_inode, sock.inode);

			if (at != MAP_NONE)
				one = batch_of_message(batch, (void *)(lists->messages.data + at));
		}
		if (!result)
			result = lists->dump->emit(lists->dump->context, &one, err);
		if (result)
			return result;
	}
	return 0;
}

int unix_dump(const struct dump *dump, struct error *err)
{
	const struct request *request = dump->request;
	const struct unix_diag_req body = { .udiag_states = request->selection.states };
	struct waiting_lists lists = { .dump = dump };
	struct dump completed = { dump->diag, request, dump->label, add_waiting_lists, &lists };
	AUTO_BUF out = { 0 };
	int result = pump_converse(request->needs & (NEED_DETAILS | NEED_PEERS) ? &completed : dump,
				   build_request(&out, request->needs, NLM_F_DUMP, body), err);

	buf_free(&lists.messages);
	map_free(&lists.offset_of_inode);
	return result;
}

int unix_find(const struct dump *dump, const struct sock *sock, struct error *err)
{
	const struct unix_diag_req body = {
		.udiag_ino = sock->inode,
		.udiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE },
	};
	AUTO_BUF out = { 0 };

	if (!sock->inode)
		return PRESENCE_UNKNOWN;
	return dump_lookup(dump, build_request(&out, dump->request->needs, 0, body), sock, err);
}
