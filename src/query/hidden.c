/* What a filter cannot know while the holders of some sockets are hidden, as from a plain user. */
#include "evaluate.h"
#include "field/owner.h"

static bool tests_owner(const struct node *test)
{
	return test->kind == NODE_FIELD &&
	       (fields[test->field.id]->needs & (NEED_OWNERS | NEED_VERDICT)) == NEED_OWNERS;
}

static bool lacks_holder(const struct row *row)
{
	return row && row->sock.inode && !row_holders(row).count;
}

static bool is_open(const struct node *test, const struct row *row)
{
	if (!tests_owner(test))
		return false;

	const struct field *field = fields[test->field.id];

	if (field->needs & NEED_PEERS)
		return lacks_holder(row->peer);
	return lacks_holder(row) && (field->of_holder || !row_own_cgroup(row));
}

bool filter_hinges_on_holder(const struct filter *filter, const struct row *row)
{
	return filter_needs(filter) & NEED_OWNERS &&
	       (lacks_holder(row) || lacks_holder(row->peer)) &&
	       node_evaluate(filter->root, row, is_open) == MAYBE;
}

/* /proc shows everyone a process's name, command line and cgroup, but not these. */
static bool is_private(enum field_id id)
{
	return id == F_fd || id == F_exe || id == F_blocked_in || id == F_owner_doing;
}

/* Without a holder a test is false. Would one come out otherwise for this stand-in? */
static bool could_change(const struct node *node, const struct row *stand_in)
{
	if (!node_is_list(node))
		return tests_owner(node) && (node->inverse || is_private(node->field.id) ||
					     node_test(node, stand_in) == YES);
	for (struct node *child = node->list.first; child; child = child->next)
		if (could_change(child, stand_in))
			return true;
	return false;
}

static bool cares_about(const struct filter *filter, struct host *host, uint32_t pid,
			const char *name)
{
	struct past past = { .owner = { .pid = pid, .tid = pid } };
	struct row stand_in = { .host = host, .past = &past, .peer = &stand_in };

	memcpy(past.owner.name, name, strnlen(name, sizeof(past.owner.name) - 1));
	return could_change(filter->root, &stand_in);
}

bool filter_cares_about_hidden(const struct filter *filter, struct host *host)
{
	if (!filter || !host_ask(host, FACT_HIDDEN_PROCESSES, 0, 0))
		return false;

	const char *pids = host_ask(host, FACT_HIDDEN_PIDS, 0, 0);
	/* One without a name has just exited, unless hidepid keeps all names from us. */
	bool any_named = false;

	for (char *rest; pids && *pids; pids = rest + (*rest != '\0')) {
		uint32_t pid = (uint32_t)strtoul(pids, &rest, 10);
		const char *name = host_ask(host, FACT_PROCESS_NAME, 0, pid);

		if (name && cares_about(filter, host, pid, name))
			return true;
		any_named |= name != NULL;
	}
	return !any_named;
}
