/* The operands of dev, fwmark and cgroup, and what all operands share. */
#include <ctype.h>

#include "parser.h"

bool number_parse(const char *text, uint64_t max, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;
	errno = 0;
	*number = strtoull(text, &end, 0);
	return !errno && !*end && *number <= max;
}

struct range range_compared(struct range all, enum op op, int64_t number)
{
	if (op != OP_LT && op != OP_LE)
		all.low = number + (op == OP_GT);
	if (op != OP_GT && op != OP_GE)
		all.high = number - (op == OP_LT);
	return all;
}

static int device_parse(struct parser *parser, const char *text, struct device *device)
{
	const struct query_text *query = parser->text;
	const char *index = query->elsewhere || !*text
				    ? NULL
				    : host_ask_named(query->host, FACT_INTERFACE_INDEX, 0, text);
	uint64_t number;

	/* A device that has gone is printed as ifN. */
	if (number_parse(index ? index : text, INT32_MAX, &number) ||
	    (!query->elsewhere && !strncmp(text, "if", 2) &&
	     number_parse(text + 2, INT32_MAX, &number)))
		device->index = (uint32_t)number;
	else if (query->elsewhere && *text)
		device->name = parser_keep(parser, text);
	else
		return error_invalid(parser->err, "there is no device \"%.60s\"", text);
	return 0;
}

int device_parse_kept(struct parser *parser, const char *text, const struct device **kept)
{
	struct device *device = filter_alloc(parser->filter, sizeof(*device));

	*kept = device;
	return device_parse(parser, text, device);
}

int operand_device(struct parser *parser, struct node *node, enum op op)
{
	int result = parser_read_operand(parser, WORD_TEXT);

	node->kind = NODE_DEVICE;
	node->inverse = op == OP_NE;
	parser->filter->needs |= NEED_NETLINK;
	return result < 0 ? result : device_parse(parser, parser_word(parser), &node->device);
}

int operand_mark(struct parser *parser, struct node *node, enum op op)
{
	uint64_t value, mask = UINT32_MAX;
	int result = parser_read_operand(parser, WORD_PLAIN);

	if (result < 0)
		return result;

	AUTO_FREE char *text = mem_strdup(parser_word(parser));
	char *rest = text;

	if (!number_parse(strsep(&rest, "/"), UINT32_MAX, &value) ||
	    (rest && !number_parse(rest, UINT32_MAX, &mask)))
		return error_invalid(parser->err,
				     "\"%.60s\" is not a mark, such as 0x11 or 0x10/0xf0",
				     parser_word(parser));
	node->kind = NODE_MARK;
	node->inverse = op == OP_NE;
	node->mark.value = (uint32_t)value;
	node->mark.mask = (uint32_t)mask;
	parser->filter->needs |= NEED_NETLINK;
	return 0;
}

int operand_cgroup(struct parser *parser, struct node *node, enum op op)
{
	static const char unreachable[] = "unreachable:"; /* how an id without a path is printed */
	int result = parser_read_operand(parser, WORD_PATH);

	if (result < 0)
		return result;

	const char *path = parser_word(parser);
	const char *id = *path ? host_ask_named(parser->text->host, FACT_CGROUP_ID, 0, path) : NULL;

	/* In ss, != also matches the sockets that have no cgroup. */
	node->negated = op == OP_NE;
	parser->filter->needs |= NEED_NETLINK;
	if (id)
		node->cgroup = strtoull(id, NULL, 10);
	else if (!strncmp(path, unreachable, strlen(unreachable)))
		node->cgroup = strtoull(path + strlen(unreachable), NULL, 16);
	else if (*path && parser->text->elsewhere && !parser->text->destructive)
		return operand_field(parser, node, F_cgroup, OP_EQ);
	node->kind = NODE_CGROUP;
	return node->cgroup ? 0 : error_invalid(parser->err, "there is no cgroup \"%.200s\"", path);
}

int operand_autobound(struct parser *parser, struct node *node)
{
	node->kind = NODE_AUTOBOUND;
	if (!(tables_of_protos(parser->protos) & TABLES_INET))
		return 0;
	if (parser->text->elsewhere)
		return error_invalid(
			parser->err,
			"on IP sockets, autobound needs the live kernel and one namespace");

	const char *range =
		host_ask_named(parser->text->host, FACT_SYSCTL, 0, "net/ipv4/ip_local_port_range");
	char *rest;

	if (!range)
		return error_invalid(parser->err, "autobound cannot read ip_local_port_range");
	node->ephemeral_ports.low = (uint16_t)strtoul(range, &rest, 10);
	node->ephemeral_ports.high = (uint16_t)strtoul(rest, NULL, 10);
	parser->filter->needs |= NEED_BYTECODE;
	return 0;
}
