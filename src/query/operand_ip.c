/* IP addresses, prefixes, host names, ports and service names. */
#include <arpa/inet.h>
#include <ctype.h>
#include <netdb.h>
#include <strings.h>

#include "parser.h"

#define DIGITS "0123456789"
#define NAME_BYTES DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-_"
#define RAW_PORT_PREFIX "ipproto-"

/* ADDRESS[/LENGTH][%DEVICE][:PORT]. All but the address are NULL if left out. */
struct parts {
	char *address, *length, *device, *port;
};

static int service_port(const char *name, const char *protocol)
{
	const struct servent *service = getservbyname(name, protocol);

	return service ? ntohs((uint16_t)service->s_port) : -1;
}

/* A raw socket shows its IP protocol as its port. */
static int raw_port(const char *name)
{
	uint64_t number;

	if (!strncmp(name, RAW_PORT_PREFIX, strlen(RAW_PORT_PREFIX)) &&
	    number_parse(name + strlen(RAW_PORT_PREFIX), UINT8_MAX, &number))
		return (int)number;

	const struct protoent *protocol = getprotobyname(name);

	return protocol ? protocol->p_proto : -1;
}

static int parse_service(struct parser *parser, const char *typed, uint64_t *port)
{
	uint32_t like_tcp = BIT(PROTO_TCP) | BIT(PROTO_MPTCP) | BIT(PROTO_SCTP) | BIT(PROTO_DCCP);
	AUTO_FREE char *name = mem_strdup(typed);

	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);

	int tcp = parser->protos & like_tcp ? service_port(name, "tcp") : -1;
	int udp = parser->protos & BIT(PROTO_UDP) ? service_port(name, "udp") : -1;
	int found = MAX(tcp, udp);

	if (tcp >= 0 && udp >= 0 && tcp != udp)
		return error_invalid(
			parser->err,
			"service \"%.60s\" is TCP port %d but UDP port %d; give a number", typed,
			tcp, udp);
	if (found < 0 && parser->protos & BIT(PROTO_RAW))
		found = raw_port(name);
	if (found < 0)
		return error_invalid(
			parser->err,
			"\"%.60s\" is neither a port nor a service of the selected tables", typed);
	*port = (uint64_t)found;
	return 0;
}

static int parse_port(struct parser *parser, const char *text, uint64_t *port)
{
	bool decimal = !text[strspn(text, DIGITS)];

	if (!*text)
		return error_invalid(parser->err, "the port is empty; * stands for any port");
	if (text[0] == '-' && isdigit((unsigned char)text[1]))
		return error_invalid(parser->err, "port %.60s is negative; * stands for any port",
				     text);
	if (decimal && text[0] == '0' && text[1])
		return error_invalid(parser->err,
				     "port %.60s has a leading zero, which ss reads as octal",
				     text);
	if (number_parse(text, UINT16_MAX, port))
		return 0;
	if (decimal || number_parse(text, UINT64_MAX, port))
		return error_invalid(parser->err, "port %.60s is above 65535", text);
	return parse_service(parser, text, port);
}

static int parse_ports(struct parser *parser, const char *text, enum op op,
		       struct ip_pattern *pattern)
{
	uint64_t port = 0;

	if (!strcmp(text, "*"))
		return op_is_order(op) ? error_invalid(parser->err, "* has no order") : 0;

	int result = parse_port(parser, text, &port);

	pattern->ports = range_compared(IP_PORTS_ALL, op, (int64_t)port);
	/* Or "port < 1024" would match the missing peer of every listener. */
	if (pattern->ends == ENDS_BOTH && (op == OP_LT || op == OP_LE))
		pattern->ports.low = 1;
	return result;
}

/* As in ss, 10.1 is 10.1.0.0, and an octet is a number in C's syntax. */
static bool parse_ipv4(const char *text, uint8_t address[4])
{
	for (size_t i = 0; i < 4 && isdigit((unsigned char)*text); i++) {
		char *end;
		unsigned long octet = strtoul(text, &end, 0);

		if (octet > UINT8_MAX || (*end && *end != '.'))
			break;
		address[i] = (uint8_t)octet;
		if (!*end)
			return true;
		text = end + 1;
	}
	return false;
}

static char *cut_at(char *separator)
{
	if (separator)
		*separator++ = '\0';
	return separator;
}

/* Takes the text apart in place. False if its square brackets are wrong. */
static bool split(char *text, struct parts *parts)
{
	char *suffix = strpbrk(text, "/%");
	struct in6_addr whole;

	*parts = (struct parts){ .address = text };
	if (*text == '[') {
		char *close = strchr(text, ']');

		if (!close || close == text + 1 || !strchr(":/%", close[1]))
			return false;
		parts->address++;
		parts->port = cut_at(strrchr(close, ':'));
		memmove(close, close + 1, strlen(close));
	} else if (suffix) {
		parts->port = cut_at(strrchr(suffix, ':'));
	} else if (inet_pton(AF_INET6, text, &whole) != 1) {
		parts->port = cut_at(strrchr(text, ':'));
	}

	char *slash = strchr(text, '/'), *percent = strchr(text, '%');

	parts->length = cut_at(slash);
	parts->device = cut_at(percent);
	return true;
}

static int parse_length(struct parser *parser, const char *text, struct ip_pattern *pattern)
{
	uint8_t mask[4] = { 0 };
	uint64_t bits;

	if (pattern->len == 4 && strchr(text, '.') && parse_ipv4(text, mask)) {
		uint32_t host_bits = ~ntohl(load_u32(mask));

		if (host_bits & (host_bits + 1))
			return error_invalid(parser->err, "netmask %.60s has a gap", text);
		bits = (uint64_t)__builtin_popcount(~host_bits);
	} else if (!number_parse(text, pattern->bits, &bits)) {
		return error_invalid(parser->err, "\"%.60s\" is not a prefix length from 0 to %u",
				     text, pattern->bits);
	}
	pattern->bits = (uint8_t)bits;
	ip_address_mask(pattern->address, pattern->bits);
	return 0;
}

static void set_address(struct ip_pattern *pattern, const void *address, size_t len)
{
	memcpy(pattern->address, address, len);
	pattern->len = (uint8_t)len;
	pattern->bits = (uint8_t)(len * 8);
}

static void add_pattern(struct parser *parser, struct node *node, const struct ip_pattern *pattern)
{
	struct ip_pattern *kept = filter_alloc(parser->filter, sizeof(*kept));

	*kept = *pattern;
	ip_set_add(&node->ips, kept);
}

static int resolve(struct parser *parser, struct node *node, const char *name,
		   const struct ip_pattern *model)
{
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
	struct addrinfo *answers;
	int failure = getaddrinfo(name, NULL, &hints, &answers);

	if (failure)
		return error_invalid(parser->err, "cannot resolve \"%.100s\": %s", name,
				     gai_strerror(failure));
	for (const struct addrinfo *answer = answers; answer; answer = answer->ai_next) {
		const void *address = answer->ai_addr;
		struct ip_pattern pattern = *model;

		if (answer->ai_family == AF_INET)
			set_address(&pattern, &((const struct sockaddr_in *)address)->sin_addr, 4);
		else
			set_address(&pattern, &((const struct sockaddr_in6 *)address)->sin6_addr,
				    16);
		add_pattern(parser, node, &pattern);
	}
	freeaddrinfo(answers);
	return 0;
}

/* A mistyped address is not sent to the resolver, which would read 8080 as 0.0.31.144. */
static bool is_host_name(const char *text)
{
	struct in_addr number;

	return !text[strspn(text, NAME_BYTES)] && text[strspn(text, DIGITS ".-")] &&
	       !inet_aton(text, &number);
}

static bool is_any_address(const char *text)
{
	return !*text || !strcmp(text, "*") || !strcasecmp(text, "any") ||
	       !strcasecmp(text, "all") || !strcasecmp(text, "default");
}

static int parse_address(struct parser *parser, struct node *node, const struct parts *parts,
			 struct ip_pattern *pattern, bool may_resolve)
{
	const char *text = parts->address;
	uint8_t address[16] = { 0 };

	if (parse_ipv4(text, address)) {
		set_address(pattern, address, 4);
	} else if (inet_pton(AF_INET6, text, address) == 1) {
		set_address(pattern, address, 16);
	} else if (parts->length || (!is_any_address(text) && !is_host_name(text))) {
		return error_invalid(parser->err, "\"%.100s\" is not an IP address%s", text,
				     parts->length ? "" : " or a host name");
	} else if (!is_any_address(text)) {
		if (may_resolve)
			return resolve(parser, node, text, pattern);
		error_invalid(parser->err, "\"%.100s\" has not been looked up yet", text);
		return -EAGAIN;
	}

	int result = parts->length ? parse_length(parser, parts->length, pattern) : 0;

	if (!result)
		add_pattern(parser, node, pattern);
	return result;
}

int ip_operand_parse(struct parser *parser, struct node *node, const struct end_operand *operand,
		     bool may_resolve)
{
	AUTO_FREE char *text = mem_strdup(operand->text);
	struct ip_pattern pattern = {
		.ports = IP_PORTS_ALL,
		.family = (uint8_t)operand->family,
		.ends = (uint8_t)operand->ends,
	};
	struct parts parts = { .address = text + strlen(text), .port = text + (*text == ':') };
	int result = 0;

	if (!operand->port_only && !split(text, &parts))
		return error_invalid(parser->err, "\"%.100s\" is not [ADDRESS] or [ADDRESS]:PORT",
				     operand->text);
	if (parts.port)
		result = parse_ports(parser, parts.port, operand->op, &pattern);
	if (!result && parts.device)
		result = device_parse_kept(parser, parts.device, &pattern.device);
	if (!result)
		result = parse_address(parser, node, &parts, &pattern, may_resolve);
	if (result < 0)
		return result;
	node->kind = NODE_IP;
	if (parts.device)
		parser->filter->needs |= NEED_NETLINK;
	return 0;
}
