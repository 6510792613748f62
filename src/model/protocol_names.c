#include <strings.h>

#include "model/rare.h"

/* A list of these ends with a NULL name. */
struct named {
	unsigned number;
	const char *name;
};

// clang-format off
static const struct named netlink_protocols[] = {
	{ 0, "rtnl" }, { 1, "unused" }, { 2, "usersock" }, { 3, "fw" }, { 4, "tcpdiag" },
	{ 5, "nflog" }, { 6, "xfrm" }, { 7, "selinux" }, { 8, "iscsi" }, { 9, "audit" },
	{ 10, "fiblookup" }, { 11, "connector" }, { 12, "nft" }, { 13, "ip6fw" }, { 14, "dec-rt" },
	{ 15, "uevent" }, { 16, "genl" }, { 18, "scsi-trans" }, { 19, "ecryptfs" }, { 20, "rdma" },
	{ 21, "crypto" }, { 0 },
};

static const struct named ether_protocols[] = {
	{ 0x0001, "802_3" }, { 0x0002, "ax25" }, { 0x0003, "all" }, { 0x0004, "802_2" },
	{ 0x0005, "snap" }, { 0x0006, "ddcmp" }, { 0x0007, "wan_ppp" }, { 0x0008, "ppp_mp" },
	{ 0x0009, "localtalk" }, { 0x000c, "can" }, { 0x0010, "ppptalk" }, { 0x0011, "tr_802_2" },
	{ 0x0015, "mobitex" }, { 0x0016, "control" }, { 0x0017, "irda" }, { 0x0018, "econet" },
	{ 0x0060, "loop" }, { 0x0200, "pup" }, { 0x0201, "pupat" }, { 0x0800, "ip" },
	{ 0x0800, "ipv4" }, { 0x0805, "x25" }, { 0x0806, "arp" }, { 0x08ff, "bpq" },
	{ 0x0a00, "ieeepup" }, { 0x0a01, "ieeepupat" }, { 0x6000, "dec" }, { 0x6001, "dna_dl" },
	{ 0x6002, "dna_rc" }, { 0x6003, "dna_rt" }, { 0x6004, "lat" }, { 0x6005, "diag" },
	{ 0x6006, "cust" }, { 0x6007, "sca" }, { 0x6558, "teb" }, { 0x8035, "rarp" },
	{ 0x809b, "atalk" }, { 0x80f3, "aarp" }, { 0x8100, "802.1Q" }, { 0x8137, "ipx" },
	{ 0x86dd, "ipv6" }, { 0x8847, "mpls_uc" }, { 0x8848, "mpls_mc" }, { 0x884c, "atmmpoa" },
	{ 0x8863, "ppp_disc" }, { 0x8864, "ppp_ses" }, { 0x8884, "atmfate" }, { 0x8892, "profinet" },
	{ 0x88a2, "aoe" }, { 0x88a4, "ethercat" }, { 0x88a8, "802.1ad" }, { 0x88ca, "tipc" },
	{ 0x88cc, "LLDP" }, { 0 },
};
// clang-format on

const char *const sctp_state_names[] = {
	"CLOSED",	 "COOKIE_WAIT",	      "COOKIE_ECHOED", "ESTAB", "SHUTDOWN_PENDING",
	"SHUTDOWN_SENT", "SHUTDOWN_RECEIVED", "ACK_SENT",      NULL,
};

static const char *name_of(const struct named *list, unsigned number)
{
	while (list->name && list->number != number)
		list++;
	return list->name;
}

static int number_of(const struct named *list, const char *name)
{
	for (; list->name; list++)
		if (!strcasecmp(list->name, name))
			return (int)list->number;
	return -1;
}

const char *netlink_protocol_name(unsigned protocol)
{
	return name_of(netlink_protocols, protocol);
}

const char *ether_protocol_name(unsigned protocol)
{
	return name_of(ether_protocols, protocol);
}

int netlink_protocol_number(const char *name)
{
	return number_of(netlink_protocols, name);
}

int ether_protocol_number(const char *name)
{
	return number_of(ether_protocols, name);
}

const char *sctp_state_name(uint32_t state)
{
	return state < ARRAY_LEN(sctp_state_names) - 1 ? sctp_state_names[state] : "UNKNOWN";
}
