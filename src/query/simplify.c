/* Turns lists of tests on addresses and ports into sets, which cost the same at any length. */
#include "filter.h"

/* "a or b" is one set of patterns; so are "not a and not b" and "!= a and != b". */
static bool unite(struct node *left, enum node_kind joiner, const struct node *right)
{
	if (left->kind != NODE_IP || right->kind != NODE_IP || left->negated != right->negated ||
	    left->inverse != right->inverse ||
	    (left->negated != left->inverse) != (joiner == NODE_AND))
		return false;
	left->ips.last->next = right->ips.first;
	left->ips.last = right->ips.last;
	return true;
}

static bool is_plain_pattern(const struct node *node)
{
	return node->kind == NODE_IP && !node->negated && !node->inverse &&
	       node->ips.first == node->ips.last && node->ips.first->ends != ENDS_BOTH;
}

/* "dst A and dport P" is one pattern, which can then be united with others. */
static bool intersect(struct node *left, enum node_kind joiner, const struct node *right)
{
	if (joiner != NODE_AND || !is_plain_pattern(left) || !is_plain_pattern(right))
		return false;

	struct ip_pattern *last = right->ips.first;

	while (last->also)
		last = last->also;
	last->also = left->ips.first;
	left->ips = right->ips;
	return true;
}

static void replace_by_only_child(struct node *list)
{
	struct node child = *list->list.first;

	child.next = list->next;
	child.negated ^= list->negated;
	*list = child;
}

static void merge_neighbours(struct node *node)
{
	if (!node_is_list(node))
		return;

	struct node *left = node->list.first;

	merge_neighbours(left);
	for (struct node *right; (right = left->next);) {
		merge_neighbours(right);
		if (unite(left, node->kind, right) || intersect(left, node->kind, right))
			left->next = right->next;
		else
			left = right;
	}
	node->list.last = left;
	if (left == node->list.first)
		replace_by_only_child(node);
}

static void finish_sets(struct filter *filter, struct node *node)
{
	if (node->kind == NODE_IP)
		ip_set_finish(&node->ips, filter);
	if (node_is_list(node))
		for (struct node *child = node->list.first; child; child = child->next)
			finish_sets(filter, child);
}

void filter_simplify(struct filter *filter)
{
	merge_neighbours(filter->root);
	finish_sets(filter, filter->root);
}
