#include "source/destroy.h"

#include <linux/sock_diag.h>

struct attempt {
	struct diag *diag;
	const struct nlmsghdr *request;
};

int destroy_check(const struct sock *sock, struct error *err)
{
	if (!sock_is_inet(sock) || sock->table == TABLE_MPTCP)
		return error_invalid(err, "the kernel cannot close %s sockets",
				     table_info[sock->table].name);
	/* Without a cookie, a connection that has vanished resolves to its listener. */
	if (sock->origin != ORIGIN_DUMP || !(sock->has & HAS_COOKIE) || sock->cookie == UINT64_MAX)
		return error_invalid(err, "it was not read through sock_diag, so it has no cookie");
	if (getenv("TCPDIAG_FILE"))
		return error_invalid(err, "TCPDIAG_FILE is set, so it may not be a live socket");
	if (sock->table == TABLE_TCP && sock->state == STATE_CLOSE)
		return error_invalid(err, "the kernel cannot close a socket that is merely bound");
	return 0;
}

static int converse(void *context, struct error *err)
{
	const struct attempt *attempt = context;

	return diag_converse(attempt->diag, attempt->request, NULL, NULL, NULL, err);
}

/* A netlink socket stays in the namespace where it was opened, so one visit serves many rows. */
static int converse_in(struct destroyer *destroyer, uint32_t netns, struct attempt *attempt,
		       struct error *err)
{
	if (netns != destroyer->netns)
		diag_close(&destroyer->diag);
	destroyer->netns = netns;
	if (!netns || (destroyer->diag.socket && !destroyer->diag.busy))
		return converse(attempt, err);

	int result =
		destroyer->namespaces.all.len ? 0 : netns_discover(&destroyer->namespaces, err);

	return result < 0 ? result
			  : netns_visit(&destroyer->namespaces, netns, converse, attempt, err);
}

static int explain(int result, const struct sock *sock, struct error *err)
{
	if (result == -EPERM)
		error_invalid(err, "closing a socket needs CAP_NET_ADMIN");
	else if (result == -EOPNOTSUPP)
		error_invalid(err, "this kernel cannot close %s sockets (CONFIG_INET_DIAG_DESTROY)",
			      table_info[sock->table].name);
	else if (result == -ENOENT && sock->dport)
		error_invalid(err, "it has already gone");
	else if (result == -ENOENT)
		error_invalid(err, "it has gone, or the kernel finds another socket on its port");
	return result;
}

int destroy_socket(struct destroyer *destroyer, const struct sock *sock, struct error *err)
{
	int result = destroy_check(sock, err);

	if (result < 0)
		return result;

	const struct inet_diag_msg *head = sock_head(sock);
	AUTO_BUF out = { 0 };
	struct nlmsghdr *request = diag_request_begin(&out, SOCK_DESTROY, NLM_F_ACK,
						      sizeof(struct inet_diag_req_v2), 0);

	*(struct inet_diag_req_v2 *)mnl_nlmsg_get_payload(request) = (struct inet_diag_req_v2){
		.sdiag_family = sock->family,
		.sdiag_protocol = (uint8_t)table_info[sock->table].ip_protocol,
		.pad = sock->table == TABLE_RAW ? (uint8_t)sock->sport : 0, /* sdiag_raw_protocol */
		.id = head->id,
	};
	result = converse_in(destroyer, sock->netns, &(struct attempt){ &destroyer->diag, request },
			     err);
	return explain(result, sock, err);
}

void destroyer_free(struct destroyer *destroyer)
{
	diag_close(&destroyer->diag);
	netns_list_free(&destroyer->namespaces);
}
