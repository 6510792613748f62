/*
 * All that is asked of a machine besides its sockets. The lookup area answers live, a recording
 * answers in a replay, and a test fakes it.
 */
#pragma once

#include "base/error.h"

/* One descriptor that refers to a socket. */
struct holder {
	uint32_t pid;
	uint32_t tid; /* with NEED_THREADS; else the pid */
	int32_t fd;
	char name[16]; /* untrusted, NUL-terminated */
};

/* In ascending order of pid, tid and fd. */
struct holders {
	const struct holder *items;
	size_t count;
};

/* Each answer is untrusted text. Recordings store these numbers, so new facts go last. */
enum fact {
	FACT_NODENAME,
	FACT_KERNEL,	      /* the release, as uname -r */
	FACT_NETNS_NAME,      /* netns: its name, or failing that its inode number */
	FACT_INTERFACE_NAME,  /* netns, key: index */
	FACT_INTERFACE_INDEX, /* netns, name */
	FACT_SYSCTL,	      /* netns, name: "net/ipv4/tcp_wmem" */
	FACT_COUNTER,	      /* netns, name: "TcpExtListenOverflows", as nstat spells it */
	FACT_USER,	      /* key: uid. The number if it has no name */
	FACT_SERVICE, /* key: IP protocol << 16 | port. Follows ss's rules for ephemeral ports */
	FACT_IP_PROTOCOL,  /* key: number */
	FACT_HOSTNAME,	   /* name: a numeric address */
	FACT_CGROUP_PATH,  /* key: cgroup v2 id */
	FACT_CGROUP_ID,	   /* name: path */
	FACT_UNIT,	   /* name: cgroup path */
	FACT_CONTAINER,	   /* name: cgroup path */
	FACT_POD,	   /* name: cgroup path */
	FACT_PROCESS_NAME, /* key: pid, here and below */
	FACT_PROCESS_EXE,
	FACT_PROCESS_CMDLINE, /* may hold passwords */
	FACT_PROCESS_CGROUP,
	FACT_PROCESS_CONTEXT,
	FACT_PROCESS_FD_LIMIT,
	FACT_PROCESS_IS_ANCESTOR, /* of sockq: "1", or no answer */
	FACT_PROCESS_DOING,	  /* one word: a system call, "running", "stopped" or "disk" */
	FACT_BLOCKED_IN,	  /* key: holder_key(). The call that sleeps on this descriptor */
	FACT_SOCKET_CONTEXT,	  /* key: holder_key() */
	FACT_HIDDEN_PROCESSES,	  /* how many the owner scans could not look into, if any */
	FACT_PROCESS_ACTIVITY,	  /* key: pid. What it is doing, as a phrase: "waiting on a lock" */
	FACT_HIDDEN_PIDS,	  /* of the hidden processes, if all are known: "1 2 " */
	FACT_COUNT,
};

struct question {
	enum fact fact;
	uint32_t netns;
	uint64_t key;
	const char *name;
};

/* Lets a long job keep a screen alive. It may ask the host, and may be NULL. */
struct breather {
	void (*breathe)(void *context);
	void *context;
};

static inline void breathe(const struct breather *breather)
{
	if (breather && breather->breathe)
		breather->breathe(breather->context);
}

struct owner_search {
	/* The sockets that matter now; NULL for all. Known ones may be answered from a cache. */
	const uint32_t *inodes;
	size_t count;
	bool threads;
	const struct breather *breather;
};

struct host {
	/* NULL if unknown. An answer stays valid until the next refresh. */
	const char *(*ask)(struct host *host, const struct question *question);
	/* May be NULL. Settles slow questions (FACT_HOSTNAME) together, under one deadline. */
	void (*ask_ahead)(struct host *host, const struct question *questions, size_t count);
	/* May be NULL. A new sample begins: forget what changes. */
	void (*refresh)(struct host *host);
	/* May be NULL. Comes before holders(), whose answers stay valid until it next returns. */
	int (*find_owners)(struct host *host, const struct owner_search *search, struct error *err);
	struct holders (*holders)(struct host *host, uint32_t inode);
	void (*free)(struct host *host);
};

static inline const char *host_ask(struct host *host, enum fact fact, uint32_t netns, uint64_t key)
{
	return host->ask(host, &(struct question){ .fact = fact, .netns = netns, .key = key });
}

static inline const char *host_ask_named(struct host *host, enum fact fact, uint32_t netns,
					 const char *name)
{
	return host->ask(host, &(struct question){ .fact = fact, .netns = netns, .name = name });
}

static inline uint64_t holder_key(const struct holder *holder)
{
	return (uint64_t)holder->pid << 32 | (uint32_t)holder->fd;
}
