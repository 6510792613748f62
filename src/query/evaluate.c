/* Runs a filter on a row. */
#include <fnmatch.h>
#include <strings.h>

#include "evaluate.h"
#include "field/endpoint.h"
#include "model/rare.h"

enum {
	SHORT_TEXT = 256,
	VSOCK_LAST_RESERVED_PORT = 1023,
};

static enum outcome outcome_of(bool truth)
{
	return truth ? YES : NO;
}

/* With a NUL after it, and @ for those inside. text has room for value.len + 1 bytes. */
static void spell_text(char *text, struct str value)
{
	for (size_t i = 0; i < value.len; i++)
		text[i] = value.ptr[i] ? value.ptr[i] : '@';
	text[value.len] = '\0';
}

bool device_matches(const struct device *device, const struct row *row)
{
	const struct sock *sock = &row->sock;

	if (!device->name)
		return sock->ifindex == device->index;

	const char *name =
		sock->ifindex ? host_ask(row->host, FACT_INTERFACE_NAME, sock->netns, sock->ifindex)
			      : NULL;

	return name && !strcmp(name, device->name);
}

/* The kernel does not tell the name of a unix socket's peer, so that counts as empty. */
static bool glob_matches(const char *glob, const struct sock *sock, enum end end)
{
	struct str name = end == END_LOCAL ? sock_unix_name(sock) : (struct str){ 0 };
	char text[SHORT_TEXT];

	spell_text(text, (struct str){ name.ptr, MIN(name.len, sizeof(text) - 1) });

	locale_t usual = locale_use_bytes();
	bool matches = !fnmatch(glob, text, FNM_CASEFOLD);

	uselocale(usual);
	return matches || !strcmp(glob, text);
}

static int64_t protocol_of(const struct sock *sock, enum end end)
{
	return end == END_LOCAL ? sock_link_protocol(sock) : 0;
}

static bool end_matches(const struct end_pattern *pattern, const struct row *row, enum end end)
{
	const struct sock *sock = &row->sock;
	int64_t port = end == END_LOCAL ? sock->sport : sock->dport;

	if (sock->table == TABLE_NETLINK)
		port = (int32_t)port;
	return port >= pattern->ports.low && port <= pattern->ports.high &&
	       (pattern->protocol < 0 || pattern->protocol == protocol_of(sock, end)) &&
	       (!pattern->device || (end == END_LOCAL && device_matches(pattern->device, row))) &&
	       (!pattern->glob || glob_matches(pattern->glob, sock, end));
}

static enum outcome test_ends(const struct node *node, const struct row *row)
{
	if (!(node->end.tables & BIT(row->sock.table)))
		return ABSENT;
	return outcome_of((node->ends & ENDS_LOCAL && end_matches(&node->end, row, END_LOCAL)) ||
			  (node->ends & ENDS_PEER && end_matches(&node->end, row, END_PEER)));
}

static enum outcome test_mark(const struct node *node, const struct sock *sock)
{
	struct str mark = sock_part(sock, PART_MARK);

	if (mark.len < sizeof(uint32_t))
		return ABSENT;
	return outcome_of((load_u32(mark.ptr) & node->mark.mask) == node->mark.value);
}

static enum outcome test_cgroup(const struct node *node, const struct sock *sock)
{
	struct str id = sock_part(sock, PART_CGROUP);

	return id.len < sizeof(uint64_t) ? ABSENT : outcome_of(load_u64(id.ptr) == node->cgroup);
}

/* The kernel names an autobound unix socket NUL and five hexadecimal digits. */
static bool is_automatic_name(struct str name)
{
	char text[7];

	if (name.len != sizeof(text) - 1 || name.ptr[0])
		return !name.len;
	spell_text(text, name);
	return strspn(text + 1, "0123456789abcdef") == name.len - 1;
}

static enum outcome test_autobound(const struct node *node, const struct sock *sock)
{
	if (sock_is_inet(sock))
		return sock->sport >= node->ephemeral_ports.low &&
				       sock->sport <= node->ephemeral_ports.high
			       ? MAYBE
			       : NO;
	switch (sock->table) {
	case TABLE_UNIX:
		return outcome_of(is_automatic_name(sock_unix_name(sock)));
	case TABLE_PACKET:
		return outcome_of(!sock->sport && !protocol_of(sock, END_LOCAL));
	case TABLE_NETLINK:
		return outcome_of((int32_t)sock->sport < 0);
	case TABLE_VSOCK:
		return outcome_of(sock->sport > VSOCK_LAST_RESERVED_PORT);
	default:
		return ABSENT;
	}
}

static enum outcome test_states(const struct node *node, const struct sock *sock)
{
	bool merely_bound = sock->state == STATE_CLOSE && sock->table == TABLE_TCP &&
			    sock->origin == ORIGIN_DUMP;

	return outcome_of(node->states &
			  (BIT(sock->state) | (merely_bound ? BIT(STATE_BOUND_INACTIVE) : 0)));
}

static bool text_matches(const struct field_test *test, enum type type, struct str value)
{
	struct str operand = test->operand.text;
	char room[SHORT_TEXT];

	if (!test->regex && type == TYPE_TEXT)
		return str_equal(value, operand);
	if (!test->regex && value.len != operand.len)
		return false;
	if (type == TYPE_WORD && !test->regex)
		return !strncasecmp(value.ptr, operand.ptr, value.len);

	AUTO_FREE char *large = value.len < sizeof(room) ? NULL : mem_alloc(value.len + 1, 1);
	char *text = large ? large : room;

	if (type == TYPE_ADDRESS) {
		value = address_unmapped(value);
		*fmt_ip(text, value.ptr, value.len) = '\0';
	} else {
		spell_text(text, value);
	}
	return test->regex ? !regexec(test->regex, text, 0, NULL, 0) : !strcmp(text, operand.ptr);
}

static enum outcome test_value(const struct field_test *test, struct value value)
{
	enum type type = fields[test->id]->type;

	if (!value.present)
		return ABSENT;
	if (type_is_text(type))
		return outcome_of(text_matches(test, type, value.text));

	int order = value_compare(type, value, test->operand);

	if (!order && test->fraction)
		order = -1;
	if (!order)
		return outcome_of(test->op == OP_EQ || test->op == OP_LE || test->op == OP_GE);
	return outcome_of(order < 0 ? test->op == OP_LT || test->op == OP_LE
				    : test->op == OP_GT || test->op == OP_GE);
}

static enum outcome test_field(const struct node *node, const struct row *row)
{
	const struct field_test *test = &node->field;
	const struct field *field = fields[test->id];
	enum outcome outcome = ABSENT;

	if (!field->of_holder) {
		outcome = test_value(test, field_get(test->id, row));
		/* "host ~ PATTERN" is a test on src that goes on to dst. */
		if (outcome == NO && node->ends == ENDS_BOTH)
			outcome = test_value(test, field_get(F_dst, row));
		return outcome;
	}

	struct holders holders = row_holders(row);

	for (size_t i = 0; i < holders.count && outcome != YES; i++) {
		enum outcome one = test_value(test, field->of_holder(row, &holders.items[i]));

		if (one != ABSENT)
			outcome = one;
	}
	return outcome;
}

static enum outcome test_search(const char *word, const struct row *row)
{
	struct holders holders = row_holders(row);
	AUTO_BUF text = { 0 };

	for (size_t i = 0; i < holders.count; i++)
		if (strcasestr(holders.items[i].name, word))
			return YES;
	for (enum end end = END_LOCAL; end <= END_PEER; end++) {
		endpoint_put(&text, row, end, 0);
		buf_putc(&text, '\n');
	}
	buf_puts(&text, state_names[row->sock.state]);
	buf_putc(&text, '\n');
	buf_put_str(&text, sock_netid(&row->sock));
	return outcome_of(strcasestr(buf_cstr(&text), word));
}

enum outcome node_test(const struct node *node, const struct row *row)
{
	switch (node->kind) {
	case NODE_IP:
		return sock_is_inet(&row->sock) ? outcome_of(ip_set_matches(&node->ips, row))
						: ABSENT;
	case NODE_END:
		return test_ends(node, row);
	case NODE_DEVICE:
		return outcome_of(device_matches(&node->device, row));
	case NODE_MARK:
		return test_mark(node, &row->sock);
	case NODE_CGROUP:
		return test_cgroup(node, &row->sock);
	case NODE_AUTOBOUND:
		return test_autobound(node, &row->sock);
	case NODE_STATES:
		return test_states(node, &row->sock);
	case NODE_FIELD:
		return test_field(node, row);
	case NODE_SEARCH:
		return test_search(node->search, row);
	default:
		return YES;
	}
}

static enum outcome opposite(enum outcome outcome)
{
	return outcome == YES ? NO : outcome == NO ? YES : outcome;
}

enum outcome node_evaluate(const struct node *node, const struct row *row, node_doubt *is_open)
{
	enum outcome outcome;

	if (node_is_list(node)) {
		enum outcome decisive = outcome_of(node->kind == NODE_OR);

		outcome = opposite(decisive);
		for (struct node *child = node->list.first; child; child = child->next) {
			enum outcome one = node_evaluate(child, row, is_open);

			if (one == decisive || one == MAYBE)
				outcome = one;
			if (one == decisive)
				break;
		}
	} else {
		outcome = is_open && is_open(node, row) ? MAYBE : node_test(node, row);
		if (outcome == ABSENT)
			outcome = NO;
		else if (node->inverse)
			outcome = opposite(outcome);
	}
	return node->negated ? opposite(outcome) : outcome;
}

static bool is_late(const struct node *test, const struct row *row)
{
	return test->late;
}

bool filter_may_match(const struct filter *filter, const struct row *row)
{
	return !filter || node_evaluate(filter->root, row, is_late) != NO;
}

bool filter_matches(const struct filter *filter, const struct row *row)
{
	return !filter || node_evaluate(filter->root, row, NULL) != NO;
}
