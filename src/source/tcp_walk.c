/*
 * Walking TCP's table costs by its size and not by what matches, so both families share one walk
 * where they can. Filling in the rows costs far more, so a big dump is split by port over threads.
 */
#include "tcp_split.h"

enum {
	/* Of IPv6 rows, while IPv4 goes first. Past it they get a walk of their own. */
	HOLD_LIMIT = 512 << 10,
	USUAL_ROW_SIZE = 512,
};

static bool is_ipv6(const struct nlmsghdr *msg)
{
	const struct inet_diag_msg *head = NLMSG_DATA(msg);

	return msg->nlmsg_len >= NLMSG_LENGTH(sizeof(*head)) && head->idiag_family == AF_INET6;
}

struct family_order {
	const struct dump *dump;
	struct batch_store ipv6;
	bool overflowed;
};

static bool goes_first(void *context, const struct batch *batch, const struct nlmsghdr *msg)
{
	struct family_order *order = context;

	if (!is_ipv6(msg))
		return true;
	order->overflowed |= order->ipv6.bytes.len > HOLD_LIMIT;
	if (!order->overflowed) {
		struct batch one = batch_of_message(batch, msg);

		batch_store_add(&order->ipv6, &one);
	}
	return false;
}

static int hold_ipv6(void *context, const struct batch *batch, struct error *err)
{
	struct family_order *order = context;

	return batch_emit_passing(batch, goes_first, order, order->dump->emit, order->dump->context,
				  err);
}

static int walk_lanes(const struct dump *dump, struct walk walk, const struct split *split,
		      struct error *err)
{
	struct buf bytecodes[PUMP_LANES_MAX] = { 0 };
	struct walk shares[PUMP_LANES_MAX];

	for (size_t i = 0; i < split->lanes; i++) {
		split_compile(&bytecodes[i], split, i);
		shares[i] = (struct walk){ walk.family, walk.states, buf_str(&bytecodes[i]) };
	}

	int result = inet_walk_shared(dump, shares, split->lanes, err);

	for (size_t i = 0; i < split->lanes; i++)
		buf_free(&bytecodes[i]);
	return result;
}

static int walk_hashed(const struct dump *dump, struct walk walk, const struct split *split,
		       struct error *err)
{
	struct walk listeners = { walk.family, BIT(STATE_LISTEN) };
	int result = 0;

	if (split->lanes < 2)
		return walk.states ? inet_walk(dump, &walk, err) : 0;
	if (walk.states & listeners.states)
		result = inet_walk(dump, &listeners, err);
	walk.states &= ~listeners.states;
	return result ? result : walk_lanes(dump, walk, split, err);
}

static int walk_split(const struct dump *dump, struct walk walk, const struct split *split,
		      struct error *err)
{
	if (!split->bound_apart || !(walk.states & BIT(STATE_BOUND_INACTIVE)))
		return walk_hashed(dump, walk, split, err);

	struct bound_walk *bound = bound_walk_start(dump, walk.family);

	walk.states &= ~BIT(STATE_BOUND_INACTIVE);
	return bound_walk_finish(bound, walk_hashed(dump, walk, split, err), err);
}

int tcp_walk(const struct dump *dump, const struct walk *walk, struct error *err)
{
	struct split split = split_plan(dump, walk);
	bool much_ipv6 = split.ipv6_count > HOLD_LIMIT / USUAL_ROW_SIZE;

	if (walk->family != AF_UNSPEC || !dump->request->ordered)
		return walk_split(dump, *walk, &split, err);

	struct family_order order = { .dump = dump, .overflowed = much_ipv6 };
	struct dump ordering = { dump->diag, dump->request, dump->label, hold_ipv6, &order };
	struct walk next = *walk;

	next.family = much_ipv6 ? AF_INET : AF_UNSPEC;

	int result = walk_split(&ordering, next, &split, err);

	next.family = AF_INET6;
	if (!result && order.overflowed)
		result = walk_split(dump, next, &split, err);
	else if (!result)
		result = batch_store_emit(&order.ipv6, dump->emit, dump->context, err);
	batch_store_free(&order.ipv6);
	return result;
}
