/* Decides which family an address or a port belongs to, and reads those that are not IP. */
#include <strings.h>

#include "field/endpoint.h"
#include "model/rare.h"
#include "parser.h"
#include "selection.h"

#define PORTS_ALL ((struct range){ INT32_MIN, UINT32_MAX })

static const struct {
	const char *text;
	int family;
} prefixes[] = {
	{ "inet:", AF_INET },	{ "inet6:", AF_INET6 },	    { "unix:", AF_UNIX },
	{ "link:", AF_PACKET }, { "netlink:", AF_NETLINK }, { "vsock:", AF_VSOCK },
};

static bool is_ip_family(int family)
{
	return family == AF_INET || family == AF_INET6;
}

static bool is_any(const char *text)
{
	return !*text || !strcmp(text, "*");
}

static int read_operand(struct parser *parser, struct end_operand *operand, enum word_kind kind)
{
	int result = parser_read_operand(parser, kind);

	if (result < 0)
		return result;
	operand->text = parser_word(parser);
	for (size_t i = 0; i < ARRAY_LEN(prefixes) && strchr(operand->text, ':'); i++) {
		if (!strncasecmp(operand->text, prefixes[i].text, strlen(prefixes[i].text))) {
			operand->text += strlen(prefixes[i].text);
			parser->family = operand->family = prefixes[i].family;
			break;
		}
	}
	if (!*operand->text && parser->text->destructive)
		return error_invalid(parser->err, "-K refuses an empty operand");
	return 0;
}

/* A netlink port id is signed, and is printed as kernel or NAME/PID where that fits. */
static bool parse_port_id(const char *text, int64_t *port)
{
	const char *slash = strrchr(text, '/');
	const char *digits = slash ? slash + 1 : text + (*text == '-');
	uint64_t number = 0;

	if (strcasecmp(text, "kernel") != 0 && !number_parse(digits, UINT32_MAX, &number))
		return false;
	*port = (int32_t)(uint32_t)(!slash && *text == '-' ? -number : number);
	return true;
}

static int parse_port(struct parser *parser, const char *text, int family, enum op op,
		      struct end_pattern *pattern)
{
	uint64_t number;
	int64_t port;

	if (is_any(text) || !strcmp(text, "-1"))
		return op_is_order(op) ? error_invalid(parser->err, "* has no order") : 0;
	if (family != AF_NETLINK &&
	    number_parse(text + (family == AF_XDP && *text == 'q'), UINT32_MAX, &number))
		port = (int64_t)number;
	else if (family == AF_PACKET && !op_is_order(op))
		return device_parse_kept(parser, text, &pattern->device);
	else if (family != AF_NETLINK || !parse_port_id(text, &port))
		return error_invalid(parser->err, "\"%.60s\" is not a %s port", text,
				     family_name(family));
	pattern->ports = range_compared(PORTS_ALL, op, port);
	return 0;
}

/* As in ss, the context of a vsock address and the node of a TIPC one are not compared. */
static int parse_address(struct parser *parser, char *text, int family, struct end_pattern *pattern)
{
	bool has_protocol = family == AF_NETLINK || family == AF_PACKET;
	size_t len = strlen(text);
	uint64_t number;

	if (is_any(text))
		return 0;
	if (family == AF_XDP)
		return device_parse_kept(parser, text, &pattern->device);
	if (len > 2 && text[0] == '[' && text[len - 1] == ']') {
		text[len - 1] = '\0';
		text++;
	}
	if (number_parse(text, has_protocol ? UINT16_MAX : UINT32_MAX, &number)) {
		pattern->protocol = has_protocol ? (int64_t)number : -1;
		return 0;
	}
	if (has_protocol)
		pattern->protocol = family == AF_NETLINK ? netlink_protocol_number(text)
							 : ether_protocol_number(text);
	if (pattern->protocol < 0)
		return error_invalid(parser->err, "\"%.60s\" is not a %s %s", text,
				     family_name(family), has_protocol ? "protocol" : "address");
	return 0;
}

static int parse_pair(struct parser *parser, const struct end_operand *operand, int family,
		      struct end_pattern *pattern)
{
	AUTO_FREE char *text = mem_strdup(operand->text);
	char *colon = strchr(text, ':');

	if (operand->port_only)
		return parse_port(parser, text + (*text == ':'), family, operand->op, pattern);
	if (colon)
		*colon = '\0';

	int result = parse_address(parser, text, family, pattern);

	return result < 0 || !colon ? result
				    : parse_port(parser, colon + 1, family, OP_EQ, pattern);
}

/* A unix socket shows its inode as its port. Anything else is a glob for its name. */
static int parse_unix(struct parser *parser, struct end_operand *operand,
		      struct end_pattern *pattern)
{
	const char *port = operand->text + (*operand->text == ':');
	uint64_t inode;

	if (op_is_order(operand->op) || ((operand->port_only || port != operand->text) &&
					 number_parse(port, UINT32_MAX, &inode)))
		return parse_port(parser, port, AF_UNIX, operand->op, pattern);

	int result = read_operand(parser, operand, WORD_PATH);

	if (!result)
		pattern->glob = parser_keep(parser, operand->text);
	return result;
}

static int parse_as(struct parser *parser, struct node *node, struct end_operand *operand,
		    int family)
{
	struct end_pattern pattern = { tables_of_family(family), -1, PORTS_ALL };
	int result = family == AF_UNIX ? parse_unix(parser, operand, &pattern)
				       : parse_pair(parser, operand, family, &pattern);

	if (result < 0)
		return result;
	/* A plain number is a port in each of the tables of "-A unix,netlink". */
	if (!parser->family && operand->port_only && !pattern.glob && !pattern.device)
		pattern.tables |= tables_of_protos(parser->protos) & ~TABLES_INET;
	node->kind = NODE_END;
	node->ends = (uint8_t)operand->ends;
	node->end = pattern;
	parser->operand_tables |= pattern.tables;
	return 0;
}

/* With inet tables selected, whatever reads as IP is IP. */
static int parse_among_inet(struct parser *parser, struct node *node, struct end_operand *operand)
{
	static const int others[] = { AF_UNIX, AF_NETLINK, AF_PACKET };
	uint32_t tables = tables_of_protos(parser->protos);
	bool other_is_meant = parser->family && !is_ip_family(parser->family);
	int result = ip_operand_parse(parser, node, operand,
				      !other_is_meant && !parser->text->no_host_names);

	if (!result || (result == -EAGAIN && !other_is_meant))
		return result;

	struct error first = *parser->err;
	/* A slip in an IP address or port is an error, not a glob that matches nothing. */
	bool numeric = !operand->text[strspn(operand->text, "0123456789.:/-")];

	if (other_is_meant && !(numeric && parser->family == AF_UNIX))
		return parse_as(parser, node, operand, parser->family);
	for (size_t i = 0; i < ARRAY_LEN(others) && !operand->port_only && !numeric; i++) {
		bool plausible = others[i] == AF_UNIX ? strpbrk(operand->text, "*?") &&
								!strchr(operand->text, ':')
						      : strchr(operand->text, ':') != NULL;

		if (plausible && !parser->text->destructive &&
		    tables & tables_of_family(others[i]) &&
		    !parse_as(parser, node, operand, others[i]))
			return 0;
	}
	*parser->err = first;
	return result;
}

static bool is_wildcard(const struct end_operand *operand)
{
	static const char *const spellings[] = { "*", ":*", ":", "*:*" };

	for (size_t i = 0; i < (operand->port_only ? 2 : ARRAY_LEN(spellings)); i++)
		if (!strcmp(operand->text, spellings[i]))
			return !operand->family && !op_is_order(operand->op);
	return false;
}

static int parse_end(struct parser *parser, struct node *node, struct end_operand *operand)
{
	uint32_t tables = tables_of_protos(parser->protos);
	int result = read_operand(parser, operand, WORD_PLAIN);

	if (result < 0)
		return result;
	node->inverse = operand->op == OP_NE;
	if (is_wildcard(operand)) {
		node->kind = NODE_WILDCARD;
		parser->has_bare_colon |= !strcmp(operand->text, ":");
		return 0;
	}
	if (is_ip_family(operand->family))
		return ip_operand_parse(parser, node, operand, !parser->text->no_host_names);
	if (operand->family)
		return parse_as(parser, node, operand, operand->family);
	/* An unset variable before /8 must not turn an address into a path. */
	if (*operand->text == '@' ||
	    (*operand->text == '/' && tables & BIT(TABLE_UNIX) && !parser->text->destructive))
		return parse_as(parser, node, operand, AF_UNIX);
	if (tables & TABLES_INET || !tables)
		return parse_among_inet(parser, node, operand);
	if (parser->family && !is_ip_family(parser->family))
		return parse_as(parser, node, operand, parser->family);
	return parse_as(parser, node, operand,
			tables & BIT(TABLE_UNIX) ? AF_UNIX
						 : table_info[__builtin_ctz(tables)].family);
}

int operand_host(struct parser *parser, struct node *node, unsigned ends, enum op op)
{
	return parse_end(parser, node, &(struct end_operand){ .ends = ends, .op = op });
}

int operand_port(struct parser *parser, struct node *node, unsigned ends, enum op op)
{
	return parse_end(parser, node,
			 &(struct end_operand){ .ends = ends, .op = op, .port_only = true });
}
