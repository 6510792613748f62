/* The tested fields that a row lacks, which protect it from -K. */
#include "evaluate.h"

static bool some_holder_lacks(const struct field *field, const struct row *row)
{
	struct holders holders = row_holders(row);

	for (size_t i = 0; i < holders.count; i++)
		if (!field->of_holder(row, &holders.items[i]).present)
			return true;
	return false;
}

static const char *absent_field(const struct node *node, const struct row *row)
{
	if (node_is_list(node)) {
		for (struct node *child = node->list.first; child; child = child->next) {
			const char *name = absent_field(child, row);

			if (name)
				return name;
		}
		return NULL;
	}
	/* "not dev eth0" is easily taken for a test of the route. */
	if (node->kind == NODE_DEVICE)
		return !row->sock.ifindex && (node->device.name || node->device.index) ? "dev"
										       : NULL;
	if (node->kind == NODE_FIELD) {
		const struct field *field = fields[node->field.id];

		return !field_get(node->field.id, row).present ||
				       (field->of_holder && some_holder_lacks(field, row))
			       ? field->name
			       : NULL;
	}
	if (node_test(node, row) != ABSENT)
		return NULL;
	return node->kind == NODE_MARK	   ? "fwmark"
	       : node->kind == NODE_CGROUP ? "cgroup"
					   : "address of the tested family";
}

const char *filter_absent_field(const struct filter *filter, const struct row *row)
{
	return filter ? absent_field(filter->root, row) : NULL;
}
