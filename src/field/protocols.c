#include <sys/socket.h>

#include <linux/netlink_diag.h>
#include <linux/packet_diag.h>
#include <linux/vm_sockets_diag.h>
#include <linux/xdp_diag.h>

#include "define.h"
#include "model/rare.h"

#define MPTCP(member, ...)                                                         \
	.from = IN_PART(PART_MPTCP_INFO, struct mptcp_stats, member, __VA_ARGS__), \
	.needs = NEED_INFO
#define MPTCP_AGO(member) .type = TYPE_USEC, .clock = true, MPTCP(member, .scale = 1000)
#define IN_NETLINK(member) IN_HEAD(BIT(TABLE_NETLINK), struct netlink_diag_msg, member)
#define TIPC_ONLY .from.tables = BIT(TABLE_TIPC)
#define IN_VSOCK(member) IN_HEAD(BIT(TABLE_VSOCK), struct vsock_diag_msg, member)

static struct value number_if(bool present, uint64_t number)
{
	return present ? value_of_u64(number) : VALUE_ABSENT;
}

static struct value has_fallen_back(const struct sock *sock, uint64_t flags)
{
	return value_of_u64(!!(flags & MPTCP_FALLBACK));
}

static struct value has_remote_key(const struct sock *sock, uint64_t flags)
{
	return value_of_u64(!!(flags & MPTCP_REMOTE_KEY));
}

/* retransmits took the place of padding when the byte counters were added after it. */
static struct value if_counters_known(const struct sock *sock, uint64_t number)
{
	return number_if(sock->parts[PART_MPTCP_INFO].len >
				 offsetof(struct mptcp_stats, bytes_retrans),
			 number);
}

static struct value name_netlink_protocol(const struct sock *sock, uint64_t protocol)
{
	return value_of_text(netlink_protocol_name((unsigned)protocol));
}

static struct value name_association_state(const struct sock *sock, uint64_t state)
{
	return sock_is_sctp_association(sock) ? value_of_word(sctp_state_names, state)
					      : VALUE_ABSENT;
}

static struct value if_connected(const struct sock *sock, uint64_t number)
{
	return number_if(sock->has & HAS_DPORT, number);
}

static struct value if_bound(const struct sock *sock, uint64_t number)
{
	return number_if(sock->ifindex, number);
}

static struct value unless_any(const struct sock *sock, uint64_t number)
{
	return number_if(number != UINT32_MAX, number);
}

static struct value get_tipc_node(const struct row *row)
{
	return row->sock.table == TABLE_TIPC ? value_of_u64(sock_node(&row->sock, END_LOCAL))
					     : VALUE_ABSENT;
}

static struct value get_tipc_port(const struct row *row)
{
	return number_if(row->sock.table == TABLE_TIPC, row->sock.sport);
}

static struct value get_tipc_peer_node(const struct row *row)
{
	return row->sock.table == TABLE_TIPC
		       ? if_connected(&row->sock, sock_node(&row->sock, END_PEER))
		       : VALUE_ABSENT;
}

static struct value get_tipc_peer_port(const struct row *row)
{
	return row->sock.table == TABLE_TIPC ? if_connected(&row->sock, row->sock.dport)
					     : VALUE_ABSENT;
}

#define GROUP GROUP_TCP_INFO
#include "field/mptcp.def"
#undef GROUP

#define GROUP GROUP_PROTOCOL
#include "field/rare.def"
