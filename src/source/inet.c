#include "inet.h"

#include <linux/sock_diag.h>

#include "port_boxes.h"
#include "pump.h"

static uint8_t extensions(const struct dump *dump)
{
	uint32_t needs = dump->request->needs;
	uint32_t wanted = 0;

	if (needs & NEED_INFO)
		wanted |= BIT(INET_DIAG_INFO - 1);
	if (needs & NEED_CC)
		wanted |= BIT(INET_DIAG_CONG - 1) | BIT(INET_DIAG_VEGASINFO - 1);
	if (needs & NEED_SKMEM)
		wanted |= BIT(INET_DIAG_SKMEMINFO - 1);
	if (needs & NEED_TOS)
		wanted |= BIT(INET_DIAG_TOS - 1) | BIT(INET_DIAG_TCLASS - 1);
	return (uint8_t)wanted;
}

/*
 * The ports, if any, that every match has. The kernel tests these for less than it takes bytecode.
 */
static struct inet_diag_sockid fixed_ports(const struct dump *dump, struct str bytecode)
{
	uint16_t ports[END_PEER + 1] = { 0, 0 };
	struct port_boxes boxes = { .count = 0 };

	if (dump->label.table == TABLE_TCP || dump->label.table == TABLE_UDP)
		port_boxes_cover(&boxes, bytecode);
	for (enum end end = END_LOCAL; end <= END_PEER && boxes.count; end++) {
		ports[end] = boxes.items[0].low[end];
		for (size_t i = 0; i < boxes.count; i++)
			if (boxes.items[i].low[end] != ports[end] ||
			    boxes.items[i].high[end] != ports[end])
				ports[end] = 0;
	}
	return (struct inet_diag_sockid){ htons(ports[END_LOCAL]), htons(ports[END_PEER]) };
}

static struct nlmsghdr *begin_request(struct buf *out, const struct dump *dump,
				      const struct walk *walk, uint16_t flags)
{
	size_t attrs_size = NLA_HDRLEN + walk->bytecode.len + NLA_HDRLEN + sizeof(uint32_t) +
			    BPF_STORAGE_REQUEST_SIZE;
	uint32_t protocol = table_info[dump->label.table].ip_protocol;
	struct nlmsghdr *msg;

	/* Only the old request takes both families. */
	if (walk->family == AF_UNSPEC) {
		msg = diag_request_begin(out, TCPDIAG_GETSOCK, flags, sizeof(struct inet_diag_req),
					 attrs_size);
		*(struct inet_diag_req *)mnl_nlmsg_get_payload(msg) = (struct inet_diag_req){
			.idiag_ext = extensions(dump),
			.idiag_states = walk->states,
			.id = fixed_ports(dump, walk->bytecode),
		};
		return msg;
	}
	msg = diag_request_begin(out, SOCK_DIAG_BY_FAMILY, flags, sizeof(struct inet_diag_req_v2),
				 attrs_size);
	/* A kernel that ignores the wide protocol must find no handler, rather than take TCP's. */
	*(struct inet_diag_req_v2 *)mnl_nlmsg_get_payload(msg) = (struct inet_diag_req_v2){
		.sdiag_family = (uint8_t)walk->family,
		.sdiag_protocol = protocol > UINT8_MAX ? 0 : (uint8_t)protocol,
		.idiag_ext = extensions(dump),
		.idiag_states = walk->states,
		.id = fixed_ports(dump, walk->bytecode),
	};
	if (protocol > UINT8_MAX)
		mnl_attr_put_u32(msg, INET_DIAG_REQ_PROTOCOL, protocol);
	return msg;
}

static int send_walk(const struct dump *dump, struct diag *diag, const struct walk *walk,
		     struct error *err)
{
	AUTO_BUF out = { 0 };
	struct nlmsghdr *msg = begin_request(&out, dump, walk, NLM_F_DUMP);
	struct bpf_storage_fds maps = { .count = 0 };
	int result = 0;

	if (walk->bytecode.len)
		mnl_attr_put(msg, INET_DIAG_REQ_BYTECODE, walk->bytecode.len, walk->bytecode.ptr);
	if (dump->request->bpf_storage)
		result = bpf_storage_request(msg, dump->request, &maps, err);
	if (!result)
		result = diag_send(diag, msg, err);
	while (maps.count)
		close(maps.items[--maps.count]);
	return result;
}

struct shared_walk {
	const struct dump *dump;
	const struct walk *shares;
};

static int send_share(const void *context, size_t lane, struct diag *diag, struct error *err)
{
	const struct shared_walk *walk = context;

	return send_walk(walk->dump, diag, &walk->shares[lane], err);
}

int inet_walk_shared(const struct dump *dump, const struct walk *shares, size_t count,
		     struct error *err)
{
	return pump_lanes(dump, count, send_share, &(struct shared_walk){ dump, shares }, err);
}

static int walk_families(const struct dump *dump, struct walk walk, struct error *err)
{
	const struct selection *selection = &dump->request->selection;
	int result = 0;

	if (!walk.states || (!selection->ipv4 && !selection->ipv6))
		return 0;
	if (dump->label.table == TABLE_TCP) {
		walk.family = !selection->ipv6 ? AF_INET : !selection->ipv4 ? AF_INET6 : AF_UNSPEC;
		return tcp_walk(dump, &walk, err);
	}
	walk.family = AF_INET;
	if (selection->ipv4)
		result = inet_walk(dump, &walk, err);
	walk.family = AF_INET6;
	if (selection->ipv6 && !result)
		result = inet_walk(dump, &walk, err);
	return result;
}

static bool may_pass_unconnected(struct str bytecode)
{
	struct port_boxes boxes;

	port_boxes_cover(&boxes, bytecode);
	for (size_t i = 0; i < boxes.count; i++)
		if (!boxes.items[i].low[END_PEER])
			return true;
	return false;
}

static uint32_t kernel_states(const struct dump *dump)
{
	uint32_t states = dump->request->selection.states;

	/* No TCP socket is found under these two, and any bit but LISTEN walks the big table. */
	if (dump->label.table == TABLE_TCP)
		states &= ~(BIT(STATE_UNKNOWN) | BIT(STATE_CLOSE));
	/* Sockets that are merely bound take a long walk of their own. */
	if (dump->label.table != TABLE_TCP || !may_pass_unconnected(dump->request->bytecode))
		states &= ~BIT(STATE_BOUND_INACTIVE);
	return states;
}

int inet_dump(const struct dump *dump, struct error *err)
{
	const struct request *request = dump->request;
	struct walk walk = { .states = kernel_states(dump), .bytecode = request->bytecode };
	enum table table = dump->label.table;

	if (request->needs & NEED_PEERS && walk.bytecode.len &&
	    (table == TABLE_TCP || table == TABLE_UDP)) {
		uint32_t serving = BIT(table == TABLE_UDP ? STATE_CLOSE : STATE_LISTEN);
		int result =
			walk_families(dump, (struct walk){ .states = walk.states & serving }, err);

		if (result)
			return result;
		walk.states &= ~serving;
	}
	return walk_families(dump, walk, err);
}

static struct inet_diag_sockid reversed(struct inet_diag_sockid id)
{
	struct inet_diag_sockid back = id;

	back.idiag_sport = id.idiag_dport;
	back.idiag_dport = id.idiag_sport;
	memcpy(back.idiag_src, id.idiag_dst, sizeof(id.idiag_dst));
	memcpy(back.idiag_dst, id.idiag_src, sizeof(id.idiag_src));
	return back;
}

const struct nlmsghdr *inet_lookup_request(struct buf *out, const struct dump *dump, int family,
					   struct inet_diag_sockid id)
{
	struct nlmsghdr *msg = begin_request(out, dump, &(struct walk){ .family = family }, 0);
	struct inet_diag_req_v2 *body = mnl_nlmsg_get_payload(msg);

	body->id = id;
	body->id.idiag_cookie[0] = INET_DIAG_NOCOOKIE;
	body->id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
	return msg;
}

int inet_find(const struct dump *dump, const struct sock *sock, struct error *err)
{
	const struct inet_diag_msg *head = sock_head(sock);
	bool udp = sock->table == TABLE_UDP;

	/*
	 * The lookup is that of packet delivery, which never finds a socket that is merely bound.
	 */
	if (!udp && (sock->table != TABLE_TCP || sock->state == STATE_CLOSE))
		return PRESENCE_UNKNOWN;

	AUTO_BUF out = { 0 };
	const struct nlmsghdr *msg =
		inet_lookup_request(&out, dump, sock->family, udp ? reversed(head->id) : head->id);
	int presence = dump_lookup(dump, msg, sock, err);

	/* A connection's addresses lead to it alone; a listener's may lead to one of its group. */
	if (presence == PRESENCE_UNKNOWN && !udp && sock->state != STATE_LISTEN)
		return PRESENCE_GONE;
	return presence;
}
