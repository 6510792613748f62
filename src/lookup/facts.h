/* The live host from within: its state, and a function that finds each fact. */
#pragma once

#include "base/proc.h"
#include "deputy.h"
#include "lookup/live_host.h"
#include "memo.h"

/* How long an answer is trusted. All are dropped only at a refresh. */
enum lifetime {
	LIFETIME_SAMPLE,
	LIFETIME_SHORT,
	LIFETIME_LONG,
	LIFETIME_COUNT,
};

struct services {
	bool knows_range;
	uint32_t ephemeral_min, ephemeral_max;
	unsigned lookups;
};

struct live_host {
	struct host host;
	struct live_host_options options;
	struct deputy *deputy; /* NULL where reads may block */
	int64_t allowance;     /* of waiting for it */
	struct memo memos[LIFETIME_COUNT];
	int64_t expires[LIFETIME_COUNT]; /* monotonic */
	struct netns_list namespaces;
	struct map named_netns; /* from inode to a position in netns_names */
	VEC(char *) netns_names;
	struct services services; /* as old as the long-lived memo */
	char *cgroup_mount;
	struct resolver *resolver;
	struct owners *owners;
};

/* Writes the answer to `out`, which starts empty, or returns false if there is none. */
typedef bool fact_fn(struct live_host *live, const struct question *question, struct buf *out);

/* For a function that comes across other answers than the one it was asked for. */
void live_host_learn(struct live_host *live, const struct question *question, struct str answer);
/* What has been learnt, without trying to find more. */
bool live_host_recall(struct live_host *live, const struct question *question, struct buf *out);
/*
 * For facts that are learnt in bulk: true only the first time within the lifetime of the fact's
 * answers. `which` tells apart several bulks of one fact.
 */
bool live_host_first_time(struct live_host *live, enum fact fact, uint64_t which);

/* machine.c */
fact_fn find_nodename, find_kernel, find_user, find_netns_name;
fact_fn find_interface_name, find_interface_index, find_sysctl, find_counter;
/* services.c */
fact_fn find_service, find_ip_protocol;
/* Whether the port is known to go without a name, which saves remembering that. */
bool service_is_nameless(struct live_host *live, uint32_t port);
/* rpcbind.c: learns FACT_SERVICE for every registered port. */
void rpcbind_learn_ports(struct live_host *live);
void rpcbind_learn_reply(struct live_host *live, struct str reply);
/* cgroup.c */
fact_fn find_cgroup_path, find_cgroup_id, find_unit;
/* container.c */
fact_fn find_container, find_pod;
/* process.c */
fact_fn find_process_name, find_process_exe, find_process_cmdline, find_process_cgroup;
fact_fn find_process_context, find_socket_context, find_fd_limit, find_is_ancestor;
/* activity.c */
fact_fn find_doing, find_activity, find_blocked_in;

/* Appends text unless it is NULL, and says which. */
static inline bool answer_with(struct buf *out, const char *text)
{
	if (text)
		buf_puts(out, text);
	return text;
}
