/* What can be told of a filter without a socket to try it on. */
#include "filter.h"
#include "selection.h"

uint32_t filter_needs(const struct filter *filter)
{
	return filter ? filter->needs : 0;
}

static bool has_wildcard(const struct ip_set *set)
{
	for (const struct ip_pattern *pattern = set->first; pattern; pattern = pattern->next)
		if (!pattern->bits && !pattern->device && pattern->ports.low <= 1 &&
		    pattern->ports.high == UINT16_MAX)
			return true;
	return false;
}

/* Whether a test tells sockets apart by more than their state and their kind. */
static bool test_is_specific(const struct node *node)
{
	const struct field_test *test = &node->field;

	switch (node->kind) {
	case NODE_WILDCARD:
	case NODE_STATES:
		return false;
	case NODE_IP:
		return !has_wildcard(&node->ips);
	case NODE_MARK:
		return node->mark.mask;
	case NODE_FIELD:
		if (test->id == F_state || test->id == F_proto || test->id == F_family)
			return false;
		return !test->regex || regexec(test->regex, "\1", 0, NULL, 0) != 0;
	default:
		return true;
	}
}

static bool is_specific(const struct node *node, bool negated)
{
	if (!node_is_list(node))
		return test_is_specific(node);
	negated ^= node->negated;

	bool one_is_enough = (node->kind == NODE_AND) != negated;

	for (struct node *child = node->list.first; child; child = child->next)
		if (is_specific(child, negated) == one_is_enough)
			return one_is_enough;
	return !one_is_enough;
}

bool filter_is_specific(const struct filter *filter)
{
	return is_specific(filter->root, false);
}

/* The tables or the states, as bits, in which a test can come out as asked. */
typedef uint32_t scope_fn(const struct node *test, bool negated);

static uint32_t scope_of(const struct node *node, bool negated, scope_fn *of_test)
{
	negated ^= node->negated;
	if (!node_is_list(node))
		return of_test(node, negated);

	bool needs_all = (node->kind == NODE_AND) != negated;
	uint32_t scope = needs_all ? UINT32_MAX : 0;

	for (struct node *child = node->list.first; child; child = child->next) {
		uint32_t own = scope_of(child, negated, of_test);

		scope = needs_all ? scope & own : scope | own;
	}
	return scope;
}

static uint32_t tables_of_test(const struct node *test, bool negated)
{
	if (!negated && (test->kind == NODE_IP || test->kind == NODE_MARK))
		return TABLES_INET;
	return !negated && test->kind == NODE_END ? test->end.tables : UINT32_MAX;
}

uint32_t filter_protos(const struct filter *filter)
{
	return protos_of_tables(filter ? scope_of(filter->root, false, tables_of_test)
				       : UINT32_MAX);
}

static uint32_t states_of_test(const struct node *test, bool negated)
{
	/* A TCP socket that is merely bound goes by both names. */
	const uint32_t unconnected = BIT(STATE_CLOSE) | BIT(STATE_BOUND_INACTIVE);

	if (test->kind != NODE_STATES)
		return UINT32_MAX;

	uint32_t states = negated != test->inverse ? ~test->states : test->states;

	return states & unconnected ? states | unconnected : states;
}

void filter_narrow_states(const struct filter *filter, struct request *request)
{
	/* An SCTP association is asked for by one set of states, and tested by another. */
	if (filter && !(request->needs & (NEED_PAST | NEED_PEERS)) &&
	    !(request->selection.protos & BIT(PROTO_SCTP)))
		request->selection.states &= scope_of(filter->root, false, states_of_test);
}

static bool tests_field(const struct node *node, enum field_id id)
{
	switch (node->kind) {
	case NODE_AND:
	case NODE_OR:
		for (struct node *child = node->list.first; child; child = child->next)
			if (tests_field(child, id))
				return true;
		return false;
	case NODE_DEVICE:
		return id == F_dev;
	case NODE_MARK:
		return id == F_fwmark;
	case NODE_CGROUP:
		return id == F_cgroup;
	case NODE_STATES:
		return id == F_state;
	default:
		return node->kind == NODE_FIELD && node->field.id == id;
	}
}

bool filter_tests(const struct filter *filter, enum field_id id)
{
	return filter && tests_field(filter->root, id);
}
