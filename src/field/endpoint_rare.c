#include "endpoint_rare.h"

#include <linux/if_ether.h>
#include <linux/netlink_diag.h>

#include "base/escape.h"
#include "model/rare.h"

/* VMADDR_CID_ANY, VMADDR_PORT_ANY and the netlink port id -1 */
#define ANY UINT32_MAX

static void put_number_or_any(struct buf *out, uint32_t number)
{
	if (number == ANY)
		buf_putc(out, '*');
	else
		buf_put_u64(out, number);
}

static void put_netlink_protocol(struct buf *out, unsigned protocol, unsigned names)
{
	const char *name = names & NAME_SERVICES ? netlink_protocol_name(protocol) : NULL;

	if (name)
		buf_puts(out, name);
	else
		buf_put_u64(out, protocol);
}

static void put_ether_protocol(struct buf *out, unsigned protocol, unsigned names)
{
	const char *name = names & NAME_SERVICES ? ether_protocol_name(protocol) : NULL;

	if (protocol == ETH_P_ALL) {
		buf_putc(out, '*');
	} else if (name) {
		buf_puts(out, name);
	} else {
		buf_put_labelled(out, "[", protocol);
		buf_putc(out, ']');
	}
}

static void put_device_or_any(struct buf *out, const struct row *row)
{
	if (row->sock.ifindex)
		endpoint_put_device(out, row, row->sock.ifindex);
	else
		buf_putc(out, '*');
}

static bool has_end(const struct sock *sock, enum end end)
{
	if (end == END_PEER)
		return sock->has & HAS_DPORT;
	return sock->table != TABLE_XDP || sock->ifindex;
}

void rare_put_address(struct buf *out, const struct row *row, enum end end, unsigned names)
{
	const struct sock *sock = &row->sock;
	const struct netlink_diag_msg *netlink = sock_head(sock);

	if (!has_end(sock, end)) {
		buf_putc(out, sock->table == TABLE_TIPC ? '-' : '*');
		return;
	}
	if (sock->table == TABLE_NETLINK && end == END_PEER)
		buf_put_u64(out, netlink->ndiag_dst_group);
	else if (sock->table == TABLE_NETLINK)
		put_netlink_protocol(out, sock_link_protocol(sock), names);
	else if (sock->table == TABLE_PACKET)
		put_ether_protocol(out, sock_link_protocol(sock), names);
	else if (sock->table == TABLE_XDP)
		put_device_or_any(out, row);
	else if (sock->table == TABLE_VSOCK)
		put_number_or_any(out, sock_node(sock, end));
	else
		buf_put_u64(out, sock_node(sock, end));
	buf_putc(out, ':');
}

/* A process's first netlink socket of each protocol takes its pid as the port id. */
static void put_netlink_port(struct buf *out, const struct row *row, uint32_t port, bool named)
{
	const char *process = NULL;

	if (named && !port) {
		buf_puts(out, "kernel");
		return;
	}
	if (named && port <= INT32_MAX)
		process = host_ask(row->host, FACT_PROCESS_NAME, 0, port);
	if (process) {
		escape_text(out, str_of(process), 0);
		buf_putc(out, '/');
	}
	if (port == ANY)
		buf_putc(out, '*');
	else
		BUF_FMT(out, fmt_i64, (int32_t)port);
}

void rare_put_port(struct buf *out, const struct row *row, enum end end, unsigned names)
{
	const struct sock *sock = &row->sock;
	uint32_t port = end == END_LOCAL ? sock->sport : sock->dport;

	if (!has_end(sock, end))
		return;
	if (sock->table == TABLE_NETLINK)
		put_netlink_port(out, row, port, end == END_LOCAL && names & NAME_SERVICES);
	else if (sock->table == TABLE_PACKET)
		put_device_or_any(out, row);
	else if (sock->table == TABLE_XDP)
		buf_put_labelled(out, "q", port);
	else if (sock->table == TABLE_VSOCK)
		put_number_or_any(out, port);
	else
		buf_put_u64(out, port);
}
