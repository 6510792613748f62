#include "define.h"

static const char *const netids[] = {
	"tcp",	 "udp",	  "mptcp", "sctp",  "dccp", "raw",   "icmp6", "u_str",
	"u_dgr", "u_seq", "p_raw", "p_dgr", "nl",   "v_str", "v_dgr", "ti_st",
	"ti_dg", "ti_rd", "ti_sq", "xdp",   "???",  NULL,
};
static const char *const families[] = {
	"inet", "inet6", "unix", "packet", "netlink", "vsock", "tipc", "xdp", NULL,
};
static const char *const shutdowns[] = { "none", "read", "write", "both", NULL };

static struct value get_proto(const struct row *row)
{
	return value_of_str(sock_netid(&row->sock));
}

static struct value get_family(const struct row *row)
{
	return value_of_text(family_name(row->sock.family));
}

static struct value get_state(const struct row *row)
{
	return value_of_text(state_names[row->sock.state]);
}

static struct value get_src(const struct row *row)
{
	return sock_is_inet(&row->sock) ? value_of_str(sock_address(&row->sock, END_LOCAL))
					: VALUE_ABSENT;
}

static struct value get_dst(const struct row *row)
{
	return sock_is_inet(&row->sock) ? value_of_str(sock_address(&row->sock, END_PEER))
					: VALUE_ABSENT;
}

static struct value get_sport(const struct row *row)
{
	return sock_is_inet(&row->sock) ? value_of_u64(row->sock.sport) : VALUE_ABSENT;
}

static struct value get_dport(const struct row *row)
{
	return sock_is_inet(&row->sock) ? value_of_u64(row->sock.dport) : VALUE_ABSENT;
}

static struct value get_dev(const struct row *row)
{
	const struct sock *sock = &row->sock;

	if (!sock->ifindex)
		return VALUE_ABSENT;
	return value_of_text(host_ask(row->host, FACT_INTERFACE_NAME, sock->netns, sock->ifindex));
}

static struct value get_path(const struct row *row)
{
	return value_of_str(sock_unix_name(&row->sock));
}

static struct value get_inode(const struct row *row)
{
	return row->sock.inode ? value_of_u64(row->sock.inode) : VALUE_ABSENT;
}

static struct value get_peer_inode(const struct row *row)
{
	const struct sock *sock = &row->sock;

	return sock->table == TABLE_UNIX && sock->dport ? value_of_u64(sock->dport) : VALUE_ABSENT;
}

static struct value get_cookie(const struct row *row)
{
	return row->sock.has & HAS_COOKIE ? value_of_u64(row->sock.cookie) : VALUE_ABSENT;
}

static struct value get_uid(const struct row *row)
{
	return row->sock.has & HAS_UID ? value_of_u64(row->sock.uid) : VALUE_ABSENT;
}

static struct value get_user(const struct row *row)
{
	if (!(row->sock.has & HAS_UID))
		return VALUE_ABSENT;
	return value_of_text(host_ask(row->host, FACT_USER, 0, row->sock.uid));
}

static struct value name_shutdown(const struct sock *sock, uint64_t number)
{
	return value_of_word(shutdowns, number & 3);
}

#define GROUP GROUP_IDENTITY
#include "field/identity.def"
