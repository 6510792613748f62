#include "field/owner.h"

#include "define.h"

static struct value holder_name(const struct row *row, const struct holder *holder)
{
	return value_of_text(holder->name);
}

static struct value holder_pid(const struct row *row, const struct holder *holder)
{
	return value_of_u64(holder->pid);
}

static struct value holder_fd(const struct row *row, const struct holder *holder)
{
	return value_of_u64((uint32_t)holder->fd);
}

static struct value holder_exe(const struct row *row, const struct holder *holder)
{
	return value_of_text(host_ask(row->host, FACT_PROCESS_EXE, 0, holder->pid));
}

static struct value holder_cmdline(const struct row *row, const struct holder *holder)
{
	return value_of_text(host_ask(row->host, FACT_PROCESS_CMDLINE, 0, holder->pid));
}

static struct value holder_blocked_in(const struct row *row, const struct holder *holder)
{
	return value_of_text(host_ask(row->host, FACT_BLOCKED_IN, 0, holder_key(holder)));
}

static struct value holder_doing(const struct row *row, const struct holder *holder)
{
	return value_of_text(host_ask(row->host, FACT_PROCESS_DOING, 0, holder->pid));
}

static struct value get_cgroup(const struct row *row)
{
	struct str id = sock_part(&row->sock, PART_CGROUP);

	if (id.len < 8)
		return VALUE_ABSENT;
	return value_of_text(host_ask(row->host, FACT_CGROUP_PATH, 0, load_u64(id.ptr)));
}

/* The kernel tells no cgroup for a unix socket, and only the root with version 1 cgroups. */
const char *row_own_cgroup(const struct row *row)
{
	struct value own = get_cgroup(row);

	return own.present && strcmp(own.text.ptr, "/") != 0 ? own.text.ptr : NULL;
}

static struct value of_cgroup(const struct row *row, enum fact fact)
{
	const char *path = row_own_cgroup(row);

	if (!path) {
		struct holders holders = row_holders(row);

		if (holders.count)
			path = host_ask(row->host, FACT_PROCESS_CGROUP, 0, holders.items[0].pid);
	}
	return value_of_text(path ? host_ask_named(row->host, fact, 0, path) : NULL);
}

static struct value get_unit(const struct row *row)
{
	return of_cgroup(row, FACT_UNIT);
}

static struct value get_container(const struct row *row)
{
	return of_cgroup(row, FACT_CONTAINER);
}

static struct value get_pod(const struct row *row)
{
	return of_cgroup(row, FACT_POD);
}

static struct value get_netns(const struct row *row)
{
	return value_of_text(host_ask(row->host, FACT_NETNS_NAME, row->sock.netns, 0));
}

static struct value get_peer_process(const struct row *row)
{
	return row->peer ? field_get(F_process, row->peer) : VALUE_ABSENT;
}

static struct value get_peer_pid(const struct row *row)
{
	return row->peer ? field_get(F_pid, row->peer) : VALUE_ABSENT;
}

#define GROUP GROUP_OWNER
#include "field/owner.def"
