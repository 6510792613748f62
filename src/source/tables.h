/* The ways to read one table. Each returns -ENOENT if this machine cannot give it that way. */
#pragma once

#include "source/diag.h"
#include "source/source.h"

int inet_dump(const struct dump *dump, struct error *err);
int unix_dump(const struct dump *dump, struct error *err);
/* netlink, packet, vsock, TIPC and XDP */
int family_dump(const struct dump *dump, struct error *err);

/* Looking a unix socket up scans its whole table, so a sample can afford only a few. */
enum {
	UNIX_LOOKUPS_PER_DUMP = 32
};

/* These return enum presence or -errno. */
int inet_find(const struct dump *dump, const struct sock *sock, struct error *err);
int unix_find(const struct dump *dump, const struct sock *sock, struct error *err);

/* Whether PROC_ROOT or a PROC_NET_* variable takes this table away from netlink. */
bool procfs_is_forced(enum table table);
int procfs_dump(const struct dump *dump, struct error *err);

/* The TCP table from a file that -D wrote. A missing file is not -ENOENT. */
int dump_file_read(const struct dump *dump, const char *path, struct error *err);

/* Adds the attribute that asks for BPF socket storage. The map descriptors go to fds. */
struct bpf_storage_fds {
	int items[32];
	size_t count;
};
enum {
	BPF_STORAGE_REQUEST_SIZE = 4 + 32 * 8
};
int bpf_storage_request(struct nlmsghdr *msg, const struct request *request,
			struct bpf_storage_fds *fds, struct error *err);

/* The close events of the calling thread's namespace. */
struct close_events;
int close_events_open(struct close_events **events, const struct request *request, uint32_t netns,
		      struct error *err);
int close_events_fd(const struct close_events *events);
/* Adds to *lost what the kernel dropped since the last call. */
int close_events_drain(struct close_events *events, batch_fn *emit, void *context, uint64_t *lost,
		       struct error *err);
void close_events_free(struct close_events *events);

/*
 * Sends an exact lookup, and emits the reply if it is that socket. Returns enum presence, UNKNOWN
 * if another socket answered, or -errno.
 */
int dump_lookup(const struct dump *dump, const struct nlmsghdr *request, const struct sock *sock,
		struct error *err);
