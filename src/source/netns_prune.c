#include "netns_prune.h"

#include "base/proc.h"

static void prune_tcp(struct selection *selection, const char *v4, const char *v6)
{
	const uint32_t unhashed = BIT(STATE_BOUND_INACTIVE) | BIT(STATE_CLOSE);
	uint64_t hashed =
		proc_find_count(v4, "TCP:", "inuse") + proc_find_count(v6, "TCP6:", "inuse");
	/* A socket that is only bound counts among the used, and nowhere else. */
	bool may_be_bound = proc_find_count(v4, "sockets:", "used") != hashed;
	bool may_wait = proc_find_count(v4, "TCP:", "tw") &&
			selection->states & (BIT(STATE_TIME_WAIT) | BIT(STATE_FIN_WAIT_2));

	if (!may_be_bound)
		selection->states &= ~BIT(STATE_BOUND_INACTIVE);
	if (!hashed && !may_wait && !(may_be_bound && selection->states & unhashed))
		selection->protos &= ~BIT(PROTO_TCP);
}

/* Asking for a protocol that the kernel has not loaded would run modprobe in every namespace. */
static void prune_unloaded(struct selection *selection)
{
	static const struct {
		enum table table;
		const char *name;
	} modules[] = {
		{ TABLE_SCTP, "SCTP" },
		{ TABLE_DCCP, "DCCP" },
		{ TABLE_TIPC, "TIPC" },
		{ TABLE_VSOCK, "AF_VSOCK" },
	};
	AUTO_BUF text = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(modules); i++) {
		uint32_t protos = table_info[modules[i].table].protos;

		if (selection->protos & protos &&
		    (text.len || proc_read(&text, "thread-self/net/protocols")) &&
		    !proc_find_line(text.data, modules[i].name))
			selection->protos &= ~protos;
	}
}

void netns_prune(struct selection *selection)
{
	AUTO_BUF v4_text = { 0 };
	AUTO_BUF v6_text = { 0 };

	prune_unloaded(selection);
	if (!(tables_of_protos(selection->protos) & TABLES_INET))
		return;

	const char *v4 = proc_read(&v4_text, "thread-self/net/sockstat");
	const char *v6 = proc_read(&v6_text, "thread-self/net/sockstat6");

	/* A kernel without IPv6 has no second file. */
	if (!v4 || (!v6 && errno != ENOENT))
		return;
	prune_tcp(selection, v4, v6);
	if (!proc_find_count(v4, "UDP:", "inuse") && !proc_find_count(v6, "UDP6:", "inuse"))
		selection->protos &= ~BIT(PROTO_UDP);
	if (!proc_find_count(v4, "RAW:", "inuse") && !proc_find_count(v6, "RAW6:", "inuse"))
		selection->protos &= ~BIT(PROTO_RAW);
}
