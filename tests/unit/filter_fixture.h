/* Made-up TCP rows, a host to go with them, and the kernel's side of inet_diag bytecode. */
#pragma once

#include <arpa/inet.h>

#include "query/query.h"

struct fake_socket {
	struct row row;
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg head;
	} message;
};

static inline const char *fixture_ask(struct host *host, const struct question *question)
{
	if (question->fact == FACT_INTERFACE_INDEX)
		return strcmp(question->name, "lo") != 0 ? NULL : "1";
	if (question->fact == FACT_INTERFACE_NAME)
		return question->key == 1 ? "lo" : NULL;
	if (question->fact == FACT_PROCESS_EXE)
		return question->key == 10 ? "/bin/master" : NULL;
	return question->fact == FACT_SYSCTL ? "32768\t60999" : NULL;
}

/* Inode 7 has two holders, and no other has any. */
static inline struct holders fixture_holders(struct host *host, uint32_t inode)
{
	static const struct holder two[] = { { 10, 10, 3, "master" }, { 11, 11, 4, "a worker" } };

	return (struct holders){ two, inode == 7 ? 2 : 0 };
}

#define FIXTURE_HOST ((struct host){ .ask = fixture_ask, .holders = fixture_holders })

/* Established, with 1500 bytes unread. */
static inline void fake_tcp(struct fake_socket *fake, struct host *host, const char *src,
			    uint16_t sport, const char *dst, uint16_t dport, uint32_t inode)
{
	struct inet_diag_msg *head = &fake->message.head;
	struct error err;

	*fake = (struct fake_socket){ .row.host = host,
				      .message.header.nlmsg_len = sizeof(fake->message) };
	head->idiag_family = strchr(src, ':') ? AF_INET6 : AF_INET;
	head->idiag_state = STATE_ESTABLISHED;
	head->idiag_inode = inode;
	head->idiag_rqueue = 1500;
	head->id.idiag_sport = htons(sport);
	head->id.idiag_dport = htons(dport);
	if (inet_pton(head->idiag_family, src, head->id.idiag_src) != 1 ||
	    inet_pton(head->idiag_family, dst, head->id.idiag_dst) != 1 ||
	    row_decode(&fake->row, &(struct batch){ .table = TABLE_TCP }, &fake->message.header,
		       &err))
		abort();
}

static inline bool kernel_host_matches(const char *operand, const struct sock *sock, enum end end)
{
	struct inet_diag_hostcond host;
	struct str address = sock_address(sock, end);

	memcpy(&host, operand, sizeof(host));
	if (host.port != -1 &&
	    (uint32_t)host.port != (end == END_LOCAL ? sock->sport : sock->dport))
		return false;
	if (host.family == AF_INET)
		address = address_unmapped(address);
	if (host.family && address.len != (host.family == AF_INET ? 4 : 16))
		return false;
	for (size_t bit = 0; bit < host.prefix_len; bit++)
		if ((address.ptr[bit / 8] ^ operand[sizeof(host) + bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

static inline bool kernel_op_holds(const char *op, const struct sock *sock)
{
	const char *operand = op + sizeof(struct inet_diag_bc_op);

	switch (*op) {
	case INET_DIAG_BC_S_GE:
		return sock->sport >= load_u16(operand + 2);
	case INET_DIAG_BC_S_LE:
		return sock->sport <= load_u16(operand + 2);
	case INET_DIAG_BC_D_GE:
		return sock->dport >= load_u16(operand + 2);
	case INET_DIAG_BC_D_LE:
		return sock->dport <= load_u16(operand + 2);
	case INET_DIAG_BC_S_COND:
		return kernel_host_matches(operand, sock, END_LOCAL);
	case INET_DIAG_BC_D_COND:
		return kernel_host_matches(operand, sock, END_PEER);
	case INET_DIAG_BC_DEV_COND:
		return sock->ifindex == load_u32(operand);
	case INET_DIAG_BC_MARK_COND:
		return !load_u32(operand);
	default:
		return *op == INET_DIAG_BC_AUTO;
	}
}

/* Aborts on a jump that the kernel would refuse. */
static inline bool kernel_passes(struct str code, const struct sock *sock)
{
	size_t at = 0;

	while (at < code.len) {
		size_t yes = at + (uint8_t)code.ptr[at + 1], no = at + load_u16(code.ptr + at + 2);
		size_t step = yes;

		while (step < MIN(no, code.len))
			step += (uint8_t)code.ptr[step + 1];
		if (step != no && no != code.len + 4)
			abort();
		at = kernel_op_holds(code.ptr + at, sock) ? yes : no;
	}
	return at == code.len;
}
