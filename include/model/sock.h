/* One diag message, decoded: the values that every table has, and where the rest lies. */
#pragma once

#include <netinet/in.h>

#include <linux/inet_diag.h>

#include "model/batch.h"

/* Offsets into a message have 16 bits, as its attributes' lengths do. */
enum {
	SOCK_MESSAGE_MAX = 65532
};

/* The pieces that are read often. Rarer attributes are found with sock_attr(). */
enum part {
	PART_HEAD,  /* the family's fixed header, such as inet_diag_msg */
	PART_ATTRS, /* all attributes */
	PART_TCP_INFO,
	PART_MPTCP_INFO,
	PART_SKMEM,
	PART_CC_NAME,
	PART_BBR,
	PART_DCTCP,
	PART_VEGAS,
	PART_MD5,
	PART_ULP,
	PART_SHUTDOWN,
	PART_MARK,
	PART_CGROUP,
	PART_UNIX_NAME,
	PART_TRACE,
	PART_COUNT,
};

/* An attribute of our own on inet messages, far above the kernel's. */
enum {
	INET_ATTR_TRACE = 1000
};

/* Which members of struct sock the source really knew. The others read 0. */
enum sock_has {
	HAS_COOKIE = 1,
	HAS_UID = 2,
	HAS_QUEUES = 4,
	HAS_DPORT = 8, /* on unix sockets: a peer, whose inode may be 0 */
};

struct sock {
	const struct nlmsghdr *msg; /* borrowed */
	uint64_t cookie;
	uint32_t inode, uid;
	uint32_t recv_q, send_q;
	uint32_t ifindex; /* the bound device, or 0 */
	/*
	 * What ss prints and filters as ports: IP and vsock ports, a raw socket's protocol, unix
	 * inodes, netlink port ids, TIPC references, a packet socket's device, an XDP queue.
	 */
	uint32_t sport, dport;
	uint32_t netns;
	uint8_t table;	/* enum table */
	uint8_t proto;	/* enum proto */
	uint8_t family; /* AF_* */
	uint8_t state;	/* enum state */
	uint8_t origin; /* enum origin */
	uint8_t has;	/* enum sock_has */
	struct span {
		uint16_t offset, len; /* from msg; offset 0 is absent */
	} parts[PART_COUNT];
};

/* Checks every length, so the message may come from anywhere. -EBADMSG if it is malformed. */
int sock_decode(struct sock *sock, const struct batch *batch, const struct nlmsghdr *msg,
		struct error *err);

/* The Netid column. */
struct str sock_netid(const struct sock *sock);

/* The same for one socket over time, and different for all others, across namespaces too. */
uint64_t sock_key(const struct sock *sock);

/* Old kernels count cookies per namespace. */
static inline uint64_t sock_key_of_cookie(uint64_t cookie, uint32_t netns)
{
	return cookie + netns * 0x9e3779b97f4a7c15ULL;
}

static inline uint64_t sock_cookie_of(const uint32_t halves[2])
{
	return (uint64_t)halves[1] << 32 | halves[0];
}

/*
 * Copies the message to `to`, which has room for nlmsg_len bytes and is aligned to four, less any
 * TCP-MD5 keys. Whatever keeps or saves a message copies it this way.
 */
void sock_copy_message(const struct sock *sock, void *to);

/* The payload of an attribute of this type among `attrs`; ptr is NULL if there is none. */
struct str attr_find(struct str attrs, unsigned type);

/* ptr is NULL if the kernel did not send the part. */
static inline struct str sock_part(const struct sock *sock, enum part part)
{
	struct span span = sock->parts[part];

	if (!span.offset)
		return (struct str){ 0 };
	return (struct str){ (const char *)sock->msg + span.offset, span.len };
}

static inline bool sock_has_part(const struct sock *sock, enum part part)
{
	return sock->parts[part].offset;
}

static inline struct str sock_attr(const struct sock *sock, unsigned type)
{
	return attr_find(sock_part(sock, PART_ATTRS), type);
}

/* The family's fixed header, which is known to be whole. */
static inline const void *sock_head(const struct sock *sock)
{
	return (const char *)sock->msg + NLMSG_HDRLEN;
}

static inline bool sock_is_inet(const struct sock *sock)
{
	return BIT(sock->table) & TABLES_INET;
}

enum end {
	END_LOCAL,
	END_PEER,
};

/* On inet sockets only: 4 or 16 bytes. */
static inline struct str sock_address(const struct sock *sock, enum end end)
{
	const struct inet_diag_msg *head = sock_head(sock);

	return (struct str){ (const char *)(end == END_LOCAL ? head->id.idiag_src
							     : head->id.idiag_dst),
			     sock->family == AF_INET ? 4 : 16 };
}

/* ::ffff:1.2.3.4 becomes 1.2.3.4; any other address stays. */
static inline struct str address_unmapped(struct str address)
{
	if (address.len == 16 && !memcmp(address.ptr, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12))
		return (struct str){ address.ptr + 12, 4 };
	return address;
}

static inline bool address_is_any(struct str address)
{
	if (address.len == 4)
		return !load_u32(address.ptr);
	return !(load_u64(address.ptr) | load_u64(address.ptr + 8));
}

/* Whether an unconnected IPv6 socket refuses IPv4. */
static inline bool sock_is_v6only(const struct sock *sock)
{
	struct str flag = sock_attr(sock, INET_DIAG_SKV6ONLY);

	return flag.len && flag.ptr[0];
}

/* A unix socket's exact name: abstract ones start with NUL. ptr is NULL if it has none. */
struct str sock_unix_name(const struct sock *sock);

/* An SCTP association shares cookie and inode with its endpoint, and has states of its own. */
bool sock_is_sctp_association(const struct sock *sock);
