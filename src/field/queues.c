#include "define.h"
#include "model/tcp_info.h"

#define SKMEM(member) .from = IN_PART(PART_SKMEM, struct skmem, member), .needs = NEED_SKMEM

static struct value get_recv_q(const struct row *row)
{
	return row->sock.has & HAS_QUEUES ? value_of_u64(row->sock.recv_q) : VALUE_ABSENT;
}

static struct value get_send_q(const struct row *row)
{
	return row->sock.has & HAS_QUEUES ? value_of_u64(row->sock.send_q) : VALUE_ABSENT;
}

static struct value get_accept_q(const struct row *row)
{
	return row->sock.state == STATE_LISTEN ? get_recv_q(row) : VALUE_ABSENT;
}

static struct value get_backlog(const struct row *row)
{
	const struct sock *sock = &row->sock;

	return sock->state == STATE_LISTEN && sock->origin != ORIGIN_PROC ? get_send_q(row)
									  : VALUE_ABSENT;
}

static struct value fill(uint32_t used, uint32_t limit)
{
	return limit ? value_of_real(MIN(100.0 * used / limit, 100.0)) : VALUE_ABSENT;
}

static struct value get_recv_fill(const struct row *row)
{
	struct skmem mem;

	sock_read_part(&row->sock, PART_SKMEM, &mem, sizeof(mem));
	return fill(mem.rmem, mem.rcvbuf);
}

static struct value get_send_fill(const struct row *row)
{
	const uint32_t queueing = BIT(TABLE_TCP) | BIT(TABLE_MPTCP) | BIT(TABLE_SCTP);
	struct skmem mem;

	sock_read_part(&row->sock, PART_SKMEM, &mem, sizeof(mem));
	return fill(BIT(row->sock.table) & queueing ? mem.wmem_queued : mem.wmem_alloc, mem.sndbuf);
}

#define GROUP GROUP_QUEUES
#include "field/queues.def"
