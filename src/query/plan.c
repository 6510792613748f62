#include "query/plan.h"

int plan_make(struct plan *plan, const struct query *query, uint32_t needs, struct error *err)
{
	struct request *request = &plan->request;
	uint32_t tested = filter_needs(query->filter);

	/* A column may be absent where /proc is the source; a test would give a wrong list. */
	if (tested & (NEED_INFO | NEED_CC | NEED_SKMEM | NEED_TOS) && !(tested & NEED_VERDICT))
		tested |= NEED_NETLINK;
	request->needs = (needs & ~NEED_NETLINK) | tested;
	request->selection = query->selection;
	request->selection.protos &= filter_protos(query->filter);
	if (request->needs & NEED_PEERS) {
		/* A socket that is merely bound is nobody's peer, and costs a walk of its own. */
		request->selection.states |= STATES_ALL & ~BIT(STATE_BOUND_INACTIVE);
		request->selection.ipv4 = true;
		request->selection.ipv6 = true;
	}
	plan->bytecode.len = 0;

	int result =
		filter_compile(query->filter, request->needs & NEED_PEERS, &plan->bytecode, err);

	request->bytecode = buf_str(&plan->bytecode);
	return result;
}

void plan_free(struct plan *plan)
{
	buf_free(&plan->bytecode);
}
