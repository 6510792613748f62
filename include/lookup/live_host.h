/* The machine that sockq runs on. */
#pragma once

#include "base/netns.h"
#include "model/host.h"

struct live_host_options {
	bool rpc_names;		   /* -r without -n: FACT_SERVICE also asks rpcbind */
	struct notifier *notifier; /* may be NULL */
};

/* Reads nothing until it is asked. The functions below take only a host made here. */
struct host *live_host_new(const struct live_host_options *options);

/*
 * From now on FACT_HOSTNAME has no answer until its lookup has ended in the background, and a fact
 * about a process, a cgroup or a user has none while its read hangs. The next two need this.
 */
void live_host_never_wait(struct host *host);
/* Limits the waiting for all such facts together, from now until the next call. */
void live_host_allow(struct host *host, int64_t usec);
/* Whether an answer that was given up may be about to come. */
bool live_host_is_behind(struct host *host);

/* The namespaces in which it answers. Empty until someone calls netns_discover() on it. */
struct netns_list *live_host_namespaces(struct host *host);

/* Whether FACT_PROCESS_CONTEXT and FACT_SOCKET_CONTEXT mean anything. */
bool selinux_is_enabled(void);
