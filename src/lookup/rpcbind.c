/* Asks the rpcbind on loopback which programs have which ports (RFC 1833, version 2). */
#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>

#include "base/clock.h"
#include "facts.h"

enum {
	RPCBIND_PORT = 111,
	RPCBIND_PROGRAM = 100000,
	PROCEDURE_DUMP = 4,
	PATIENCE_MSEC = 500,
	REPLY_MAX = 1 << 20,
};

#define LAST_FRAGMENT 0x80000000U

/* False at the deadline or the end of the stream. */
static bool receive(int fd, void *to, size_t len, int64_t deadline)
{
	for (char *at = to; len;) {
		int64_t left = (deadline - clock_mono()) / USEC_PER_MSEC;

		if (left <= 0 || poll(&(struct pollfd){ fd, POLLIN }, 1, (int)left) <= 0)
			return false;

		ssize_t got = recv(fd, at, len, MSG_DONTWAIT);

		if (got <= 0)
			return false;
		at += got;
		len -= (size_t)got;
	}
	return true;
}

static bool receive_record(int fd, struct buf *record)
{
	int64_t deadline = clock_mono() + PATIENCE_MSEC * USEC_PER_MSEC;

	for (uint32_t mark = 0; !(ntohl(mark) & LAST_FRAGMENT);) {
		if (!receive(fd, &mark, sizeof(mark), deadline))
			return false;

		size_t len = ntohl(mark) & ~LAST_FRAGMENT;

		if (record->len + len > REPLY_MAX ||
		    !receive(fd, buf_reserve(record, len), len, deadline))
			return false;
		record->len += len;
	}
	return true;
}

static bool call_dump(struct buf *reply)
{
	/* Length, id, call, RPC version, program, its version, procedure, and no credentials */
	const uint32_t call[11] = {
		htonl(LAST_FRAGMENT | 40), htonl(1), 0, htonl(2), htonl(RPCBIND_PROGRAM), htonl(2),
		htonl(PROCEDURE_DUMP)
	};
	const struct sockaddr_in address = { AF_INET,
					     htons(RPCBIND_PORT),
					     { htonl(INADDR_LOOPBACK) } };
	const struct timeval patience = { .tv_usec = PATIENCE_MSEC * USEC_PER_MSEC };
	/* Else every run would leave a TIME-WAIT socket for the next to list. */
	const struct linger reset = { .l_onoff = 1 };
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		return false;
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
	return connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0 &&
	       send(fd, call, sizeof(call), MSG_NOSIGNAL) > 0 && receive_record(fd, reply);
}

static void learn_port(struct live_host *live, uint32_t program, uint32_t protocol, uint32_t port)
{
	const struct rpcent *known = getrpcbynumber((int)program);
	AUTO_BUF name = { 0 };

	if (!known || port > UINT16_MAX)
		return;
	buf_printf(&name, "rpc.%s", known->r_name);
	live_host_learn(live, &(struct question){ FACT_SERVICE, 0, protocol << 16 | port },
			buf_str(&name));
}

void rpcbind_learn_reply(struct live_host *live, struct str reply)
{
	/* Id, reply, accepted, an empty verifier in two words, success */
	const uint32_t success[6] = { htonl(1), htonl(1) };
	struct {
		uint32_t follows, program, version, protocol, port;
	} mapping;

	if (reply.len < sizeof(success) || memcmp(reply.ptr, success, sizeof(success)) != 0)
		return;
	for (size_t at = sizeof(success); reply.len - at >= sizeof(mapping);
	     at += sizeof(mapping)) {
		memcpy(&mapping, reply.ptr + at, sizeof(mapping));
		if (!mapping.follows)
			break;
		learn_port(live, ntohl(mapping.program), ntohl(mapping.protocol),
			   ntohl(mapping.port));
	}
}

void rpcbind_learn_ports(struct live_host *live)
{
	AUTO_BUF reply = { 0 };

	if (call_dump(&reply))
		rpcbind_learn_reply(live, buf_str(&reply));
}
