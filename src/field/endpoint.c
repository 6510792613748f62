#include "field/endpoint.h"

#include "base/escape.h"
#include "endpoint_rare.h"

void endpoint_put_device(struct buf *out, const struct row *row, uint32_t ifindex)
{
	const char *name = host_ask(row->host, FACT_INTERFACE_NAME, row->sock.netns, ifindex);

	if (name)
		escape_text(out, str_of(name), 0);
	else
		buf_put_labelled(out, "if", ifindex);
}

bool endpoint_host_question(const struct sock *sock, enum end end, char text[FMT_MAX])
{
	if (!sock_is_inet(sock))
		return false;

	struct str address = address_unmapped(sock_address(sock, end));

	*fmt_ip(text, address.ptr, address.len) = '\0';
	return !address_is_any(address);
}

static bool put_host_name(struct buf *out, const struct row *row, enum end end)
{
	char numeric[FMT_MAX];

	if (!endpoint_host_question(&row->sock, end, numeric))
		return false;

	const char *name = host_ask_named(row->host, FACT_HOSTNAME, 0, numeric);

	if (name)
		escape_text(out, str_of(name), 0);
	return name;
}

static void put_ip(struct buf *out, const struct sock *sock, enum end end, unsigned names)
{
	struct str address = sock_address(sock, end);
	char *at = buf_reserve(out, FMT_MAX + 2);

	if (names & NAME_UNMAPPED)
		address = address_unmapped(address);
	if (address.len == 4) {
		at = fmt_ip(at, address.ptr, 4);
	} else if (address_is_any(address) && !sock_is_v6only(sock)) {
		*at++ = '*';
	} else {
		*at++ = '[';
		at = fmt_ip(at, address.ptr, 16);
		*at++ = ']';
	}
	buf_commit(out, at);
}

void endpoint_put_address(struct buf *out, const struct row *row, enum end end, unsigned names)
{
	const struct sock *sock = &row->sock;

	if (sock_is_inet(sock)) {
		if (!(names & NAME_HOSTS) || !put_host_name(out, row, end))
			put_ip(out, sock, end, names);
		if (end == END_LOCAL && sock->ifindex) {
			buf_putc(out, '%');
			endpoint_put_device(out, row, sock->ifindex);
		}
		buf_putc(out, ':');
	} else if (sock->table == TABLE_UNIX) {
		struct str name = sock_unix_name(sock);

		if (end == END_LOCAL && name.len)
			escape_text(out, name, ESCAPE_NUL_AS_AT);
		else
			buf_putc(out, '*');
		buf_putc(out, ' ');
	} else {
		rare_put_address(out, row, end, names);
	}
}

static bool put_service(struct buf *out, const struct row *row, uint32_t port, unsigned names)
{
	uint32_t protocol = table_info[row->sock.table].ip_protocol;
	const char *name;

	if (protocol == IPPROTO_MPTCP && names & (NAME_MPTCP_AS_TCP | NAME_MPTCP_AS_UDP))
		protocol = names & NAME_MPTCP_AS_UDP ? IPPROTO_UDP : IPPROTO_TCP;
	if (protocol == IPPROTO_RAW)
		name = host_ask(row->host, FACT_IP_PROTOCOL, 0, port);
	else
		name = host_ask(row->host, FACT_SERVICE, 0, protocol << 16 | port);
	if (name)
		escape_text(out, str_of(name), 0);
	else if (protocol == IPPROTO_RAW)
		buf_puts(out, "ipproto-");
	return name;
}

void endpoint_put_port(struct buf *out, const struct row *row, enum end end, unsigned names)
{
	const struct sock *sock = &row->sock;
	uint32_t port = end == END_LOCAL ? sock->sport : sock->dport;

	if (sock_is_inet(sock)) {
		if (!port)
			buf_putc(out, '*');
		else if (!(names & NAME_SERVICES) || !put_service(out, row, port, names))
			buf_put_u64(out, port);
	} else if (sock->table == TABLE_UNIX) {
		buf_put_u64(out, port);
	} else {
		rare_put_port(out, row, end, names);
	}
}
