#include "model/table.h"

#include <netinet/in.h>
#include <sys/socket.h>

const struct table_info table_info[TABLE_COUNT] = {
	[TABLE_NETLINK] = { "netlink", BIT(PROTO_NETLINK), 0, AF_NETLINK },
	[TABLE_PACKET] = { "packet", BIT(PROTO_PACKET_RAW) | BIT(PROTO_PACKET_DGRAM), 0,
			   AF_PACKET },
	[TABLE_UNIX] = { "unix",
			 BIT(PROTO_UNIX_STREAM) | BIT(PROTO_UNIX_DGRAM) | BIT(PROTO_UNIX_SEQPACKET),
			 0, AF_UNIX },
	[TABLE_RAW] = { "raw", BIT(PROTO_RAW), IPPROTO_RAW, AF_INET },
	[TABLE_UDP] = { "udp", BIT(PROTO_UDP), IPPROTO_UDP, AF_INET },
	[TABLE_TCP] = { "tcp", BIT(PROTO_TCP), IPPROTO_TCP, AF_INET },
	[TABLE_DCCP] = { "dccp", BIT(PROTO_DCCP), IPPROTO_DCCP, AF_INET },
	[TABLE_SCTP] = { "sctp", BIT(PROTO_SCTP), IPPROTO_SCTP, AF_INET },
	[TABLE_VSOCK] = { "vsock", BIT(PROTO_VSOCK_STREAM) | BIT(PROTO_VSOCK_DGRAM), 0, AF_VSOCK },
	[TABLE_TIPC] = { "tipc", BIT(PROTO_TIPC), 0, AF_TIPC },
	[TABLE_XDP] = { "xdp", BIT(PROTO_XDP), 0, AF_XDP },
	[TABLE_MPTCP] = { "mptcp", BIT(PROTO_MPTCP), IPPROTO_MPTCP, AF_INET },
};

uint32_t tables_of_protos(uint32_t protos)
{
	uint32_t tables = 0;

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (table_info[table].protos & protos)
			tables |= BIT(table);
	return tables;
}

const char *family_name(int family)
{
	if (family == AF_INET)
		return "inet";
	if (family == AF_INET6)
		return "inet6";
	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (table_info[table].family == family)
			return table_info[table].name;
	return NULL;
}

const char *const state_names[STATE_COUNT + 1] = {
	[STATE_UNKNOWN] = "UNKNOWN",	   [STATE_ESTABLISHED] = "ESTAB",
	[STATE_SYN_SENT] = "SYN-SENT",	   [STATE_SYN_RECV] = "SYN-RECV",
	[STATE_FIN_WAIT_1] = "FIN-WAIT-1", [STATE_FIN_WAIT_2] = "FIN-WAIT-2",
	[STATE_TIME_WAIT] = "TIME-WAIT",   [STATE_CLOSE] = "UNCONN",
	[STATE_CLOSE_WAIT] = "CLOSE-WAIT", [STATE_LAST_ACK] = "LAST-ACK",
	[STATE_LISTEN] = "LISTEN",	   [STATE_CLOSING] = "CLOSING",
};
