/*
 * Compiles a filter to inet_diag bytecode that passes at least the sockets that match.
 *
 * Jumps only go forward, so the code is written from its end, and each target is known when it is
 * needed. A label is a distance from the end. Each emitter takes the labels to go on to and returns
 * the one to enter by; a test that the kernel cannot make writes nothing, and returns the target
 * that lets more sockets through.
 */
#include "filter.h"

enum {
	ACCEPT = 0,
	REJECT = -4,
	CODE_SIZE_MAX = 65528,
	/*
	 * The kernel checks code in quadratic time, and runs it test by test for each socket.
	 * Beyond this it is cheaper to receive the socket and look it up in an index.
	 */
	CODE_SIZE_WORTHWHILE = 1024,
};

struct targets {
	int yes, no;
	bool doubt_is_no; /* under an odd number of negations */
};

struct compiler {
	char *end;
	int size, limit;
	bool mirrored; /* for the other ends of the sockets that match */
	bool must_be_exact;
	unsigned guesses, autobounds;
};

static struct targets swapped(struct targets to)
{
	return (struct targets){ to.no, to.yes, !to.doubt_is_no };
}

static int guess(struct compiler *compiler, struct targets to)
{
	compiler->guesses++;
	return to.doubt_is_no ? to.no : to.yes;
}

static int put_op(struct compiler *compiler, uint8_t code, const void *operand, size_t len, int no)
{
	struct inet_diag_bc_op op = { .code = code, .yes = (uint8_t)(sizeof(op) + len) };

	compiler->size += op.yes;
	op.no = (uint16_t)(compiler->size - no);
	memcpy(compiler->end - compiler->size, &op, sizeof(op));
	if (len)
		memcpy(compiler->end - compiler->size + sizeof(op), operand, len);
	return compiler->size;
}

/* Makes whatever is written next fall through to the label. */
static void lead_to(struct compiler *compiler, int label)
{
	if (label != compiler->size)
		put_op(compiler, INET_DIAG_BC_JMP, NULL, 0, label);
}

static int emit_op(struct compiler *compiler, uint8_t code, const void *operand, size_t len,
		   struct targets to)
{
	if (to.yes == to.no)
		return to.yes;
	if (compiler->size + (int)(len + 2 * sizeof(struct inet_diag_bc_op)) > compiler->limit)
		return guess(compiler, to);
	lead_to(compiler, to.yes);
	return put_op(compiler, code, operand, len, to.no);
}

static int emit_port_bound(struct compiler *compiler, uint8_t code, int64_t port, struct targets to)
{
	struct inet_diag_bc_op operand = { .no = (uint16_t)port };

	return emit_op(compiler, code, &operand, sizeof(operand), to);
}

static int emit_port_range(struct compiler *compiler, struct range ports, enum end end,
			   struct targets to)
{
	bool local = end == END_LOCAL;

	if (ports.low > ports.high)
		return to.no;
	if (ports.high < UINT16_MAX)
		to.yes = emit_port_bound(compiler, local ? INET_DIAG_BC_S_LE : INET_DIAG_BC_D_LE,
					 ports.high, to);
	if (ports.low > 0)
		to.yes = emit_port_bound(compiler, local ? INET_DIAG_BC_S_GE : INET_DIAG_BC_D_GE,
					 ports.low, to);
	return to.yes;
}

/* The address and prefix of the pattern, and a port unless that is -1. */
static int emit_host(struct compiler *compiler, const struct ip_pattern *pattern, int port,
		     enum end end, struct targets to)
{
	struct inet_diag_hostcond host = {
		.family = pattern->len == 16 ? AF_INET6
			  : pattern->len     ? AF_INET
					     : AF_UNSPEC,
		.prefix_len = pattern->bits,
		.port = port,
	};
	char operand[sizeof(host) + sizeof(pattern->address)];

	memcpy(operand, &host, sizeof(host));
	memcpy(operand + sizeof(host), pattern->address, pattern->len);
	return emit_op(compiler, end == END_LOCAL ? INET_DIAG_BC_S_COND : INET_DIAG_BC_D_COND,
		       operand, sizeof(host) + pattern->len, to);
}

/* The other end of a socket may differ from it in all but its addresses and ports. */
static int emit_own(struct compiler *compiler, uint8_t code, const void *operand, size_t len,
		    struct targets to)
{
	return compiler->mirrored ? guess(compiler, to) : emit_op(compiler, code, operand, len, to);
}

static int emit_device(struct compiler *compiler, const struct device *device, struct targets to)
{
	if (device->name)
		return guess(compiler, to);
	return emit_own(compiler, INET_DIAG_BC_DEV_COND, &device->index, sizeof(device->index), to);
}

static int emit_family(struct compiler *compiler, int family, struct targets to)
{
	const struct ip_pattern any_ipv6 = { .len = 16 };

	if (compiler->mirrored)
		return guess(compiler, to);
	return emit_host(compiler, &any_ipv6, -1, END_LOCAL, family == AF_INET6 ? to : swapped(to));
}

static bool covers_mapped_addresses(const struct ip_pattern *pattern)
{
	uint8_t mapped[16] = { [10] = 0xff, [11] = 0xff };

	ip_address_mask(mapped, pattern->bits);
	return pattern->len == 16 && !memcmp(mapped, pattern->address, 12);
}

static int emit_end(struct compiler *compiler, const struct ip_pattern *pattern, enum end end,
		    struct targets to)
{
	const struct ip_pattern any_address = { 0 };
	int port = pattern->ports.low == pattern->ports.high ? (int)pattern->ports.low : -1;

	if (pattern->device)
		to.yes = emit_device(compiler, pattern->device, to);
	if (pattern->family)
		to.yes = emit_family(compiler, pattern->family, to);
	if (port < 0)
		to.yes = emit_port_range(compiler, pattern->ports, end, to);
	/* The other end of a v4-mapped socket may be IPv4, which no IPv6 prefix matches. */
	if (compiler->mirrored && covers_mapped_addresses(pattern)) {
		to.yes = guess(compiler, to);
		pattern = &any_address;
	}
	return pattern->len || port >= 0 ? emit_host(compiler, pattern, port, end, to) : to.yes;
}

static int emit_ends(struct compiler *compiler, const struct ip_pattern *pattern, struct targets to)
{
	for (enum end end = END_LOCAL; end <= END_PEER; end++)
		if (pattern->ends & BIT(end))
			to.no = emit_end(compiler, pattern, end ^ compiler->mirrored, to);
	return to.no;
}

static int emit_pattern(struct compiler *compiler, const struct ip_pattern *pattern,
			struct targets to)
{
	for (; pattern; pattern = pattern->also)
		to.yes = emit_ends(compiler, pattern, to);
	return to.yes;
}

static int emit_set(struct compiler *compiler, const struct ip_set *set, struct targets to)
{
	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		to.no = emit_pattern(compiler, pattern, to);
	return to.no;
}

static int emit_node(struct compiler *compiler, const struct node *node, struct targets to);

static int emit_list(struct compiler *compiler, const struct node *node, struct targets to)
{
	int *rest = node->kind == NODE_AND ? &to.yes : &to.no;

	for (struct node *child = node->list.first; child; child = child->next)
		*rest = emit_node(compiler, child, to);
	return *rest;
}

static int emit_test(struct compiler *compiler, const struct node *node, struct targets to)
{
	switch (node->kind) {
	case NODE_AND:
	case NODE_OR:
		return emit_list(compiler, node, to);
	case NODE_WILDCARD:
		return to.yes;
	case NODE_IP:
		/* A long list of exceptions costs every socket all its tests, and drops few. */
		if (node->ips.index && to.doubt_is_no && !compiler->must_be_exact)
			return guess(compiler, to);
		return emit_set(compiler, &node->ips, to);
	case NODE_END:
		return node->inverse ? to.yes : to.no; /* false of inet sockets, also as != */
	case NODE_DEVICE:
		return emit_device(compiler, &node->device, to);
	case NODE_MARK:
		return emit_own(compiler, INET_DIAG_BC_MARK_COND, &node->mark, sizeof(node->mark),
				to);
	case NODE_CGROUP:
		return emit_own(compiler, INET_DIAG_BC_CGROUP_COND, &node->cgroup,
				sizeof(node->cgroup), to);
	case NODE_AUTOBOUND:
		compiler->autobounds++;
		to.yes = emit_own(compiler, INET_DIAG_BC_AUTO, NULL, 0, to);
		return emit_port_range(compiler, node->ephemeral_ports, END_LOCAL, to);
	default:
		return guess(compiler, to);
	}
}

static int emit_node(struct compiler *compiler, const struct node *node, struct targets to)
{
	int size = compiler->size;
	int entry = emit_test(compiler, node, node->negated != node->inverse ? swapped(to) : to);

	/* What lies before the entry cannot be reached. */
	compiler->size = MAX(size, entry);
	return entry;
}

/*
 * User space cannot repeat the kernel's answer on autobound, and trusts it. That is right only if
 * each condition that holds one, and that every match must meet, is compiled without a guess.
 */
static int emit_exactly(struct compiler *compiler, const struct node *node, struct targets to,
			bool *exact)
{
	if (node->kind == NODE_AND && !node->negated) {
		for (struct node *child = node->list.first; child; child = child->next)
			to.yes = emit_exactly(compiler, child, to, exact);
		return to.yes;
	}
	compiler->guesses = compiler->autobounds = 0;

	int entry = emit_node(compiler, node, to);

	*exact &= !compiler->guesses || !compiler->autobounds;
	return entry;
}

int filter_compile(const struct filter *filter, bool with_peers, struct buf *bytecode,
		   struct error *err)
{
	if (!filter)
		return 0;

	const struct inet_diag_markcond any_mark = { 0 };
	const size_t reserved = 2 * sizeof(struct inet_diag_bc_op) + sizeof(any_mark);
	bool must_be_exact = filter->needs & NEED_BYTECODE, exact = true;
	size_t room = must_be_exact ? CODE_SIZE_MAX : CODE_SIZE_WORTHWHILE;
	char *start = buf_reserve(bytecode, room);
	struct compiler compiler = { .end = start + room,
				     .limit = (int)(room - reserved),
				     .must_be_exact = must_be_exact };
	struct targets to = { ACCEPT, REJECT };

	if (must_be_exact && with_peers)
		return error_invalid(
			err, "on IP sockets, autobound cannot be used where both ends "
			     "are collected: --why, the live view, recordings, verdict, and "
			     "peer_process and peer_pid, which -C all and -C owner include");
	if (with_peers) {
		compiler.mirrored = true;
		to.no = emit_node(&compiler, filter->root, to);
		compiler.mirrored = false;
	}

	int entry = emit_exactly(&compiler, filter->root, to, &exact);

	if (must_be_exact && !exact)
		return error_invalid(err,
				     "only the kernel knows autobound on IP sockets, so join it "
				     "with \"and\" to any test that the kernel cannot make, and "
				     "to long lists");
	compiler.size = MAX(entry, 0);
	lead_to(&compiler, entry);
	/* Without privilege the kernel leaves marks out, but it refuses any code that tests one. */
	if (filter_tests(filter, F_fwmark))
		put_op(&compiler, INET_DIAG_BC_MARK_COND, &any_mark, sizeof(any_mark), REJECT);
	memmove(start, compiler.end - compiler.size, (size_t)compiler.size);
	buf_commit(bytecode, start + compiler.size);
	return 0;
}
