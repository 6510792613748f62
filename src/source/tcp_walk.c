/*
 * Walking TCP's table costs by its size and not by what matches, so both families share one walk
 * where they can. Filling in the rows costs far more, so a big dump is split by port over threads.
 */
#include <fcntl.h>

#include "base/cpu.h"
#include "base/file.h"
#include "base/proc.h"
#include "inet.h"
#include "pump.h"

enum {
	/* Of IPv6 rows, while IPv4 goes first. Past it they get a walk of their own. */
	HOLD_LIMIT = 512 << 10,
	/* Each lane walks the whole table, so fewer sockets than this do not pay for one. */
	SOCKETS_PER_LANE = 8000,
	SAMPLE_SIZE = 256,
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

/* How a walk is shared out: lane i takes the ports above bounds[i - 1], up to bounds[i]. */
struct split {
	size_t lanes;
	enum end end;
	uint16_t bounds[PUMP_LANES_MAX];
	bool bound_apart; /* always so if there are several lanes */
};

static void put_op(struct buf *bytecode, uint8_t code, uint8_t yes, uint16_t no)
{
	buf_put(bytecode, &(struct inet_diag_bc_op){ code, yes, no },
		sizeof(struct inet_diag_bc_op));
}

static void put_port_test(struct buf *bytecode, uint8_t code, uint16_t port, uint16_t on_failure)
{
	put_op(bytecode, code, 8, on_failure);
	put_op(bytecode, 0, 0, port);
}

/* A jump to the end accepts, and one 4 bytes past it rejects. */
static void compile_lane(struct buf *bytecode, const struct split *split, size_t lane)
{
	bool local = split->end == END_LOCAL;

	if (lane)
		put_port_test(bytecode, local ? INET_DIAG_BC_S_GE : INET_DIAG_BC_D_GE,
			      split->bounds[lane - 1] + 1, 20);
	put_port_test(bytecode, local ? INET_DIAG_BC_S_LE : INET_DIAG_BC_D_LE, split->bounds[lane],
		      12);
}

static int walk_lanes(const struct dump *dump, struct walk walk, const struct split *split,
		      struct error *err)
{
	struct buf bytecodes[PUMP_LANES_MAX] = { 0 };
	struct walk shares[PUMP_LANES_MAX];

	for (size_t i = 0; i < split->lanes; i++) {
		compile_lane(&bytecodes[i], split, i);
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
	struct walk listeners = { .family = walk.family, .states = BIT(STATE_LISTEN) };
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

static size_t estimate_count(uint32_t states, const char *path, const char *label)
{
	AUTO_BUF text = { 0 };

	if (file_read(AT_FDCWD, path, &text, 4096) < 0)
		return 0;

	return (states & BIT(STATE_ESTABLISHED) ? proc_find_count(text.data, label, "inuse") : 0) +
	       (states & BIT(STATE_TIME_WAIT) ? proc_find_count(text.data, label, "tw") : 0);
}

size_t tcp_estimate_count(uint32_t states)
{
	return estimate_count(states, "/proc/thread-self/net/sockstat", "TCP") +
	       estimate_count(states, "/proc/thread-self/net/sockstat6", "TCP6");
}

/* The table is in hash order, so its first rows are a fair sample. */
struct sample {
	uint16_t ports[END_PEER + 1][SAMPLE_SIZE];
	size_t count, ipv6_count;
};

static int take_sample(void *context, const struct batch *batch, struct error *err)
{
	struct sample *sample = context;

	BATCH_FOR_EACH(msg, batch) {
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result)
			return result;
		sample->ports[END_LOCAL][sample->count] = (uint16_t)sock.sport;
		sample->ports[END_PEER][sample->count] = (uint16_t)sock.dport;
		sample->ipv6_count += sock.family == AF_INET6;
		if (++sample->count == SAMPLE_SIZE)
			return 1;
	}
	return 0;
}

static int compare_ports(const void *a, const void *b)
{
	return load_u16(a) - load_u16(b);
}

/* Cuts at the quantiles of one end's ports. Returns the size of the largest share. */
static size_t cut_sample(struct split *split, struct sample *sample)
{
	uint16_t *ports = sample->ports[split->end];
	size_t largest = 0;
	size_t taken = 0;

	qsort(ports, sample->count, sizeof(*ports), compare_ports);
	for (size_t lane = 0; lane < split->lanes; lane++) {
		size_t before = taken;
		uint16_t quantile = ports[sample->count * (lane + 1) / split->lanes - 1];

		split->bounds[lane] =
			lane + 1 < split->lanes ? MIN(quantile, UINT16_MAX - 1) : UINT16_MAX;
		while (taken < sample->count && ports[taken] <= split->bounds[lane])
			taken++;
		largest = MAX(largest, taken - before);
	}
	return largest;
}

/* Leaves the split at one lane unless the dump is big. A failure will show in the dump itself. */
static void plan_split(const struct dump *dump, const struct walk *walk, struct split *split,
		       bool *much_ipv6)
{
	const uint32_t numerous = BIT(STATE_ESTABLISHED) | BIT(STATE_TIME_WAIT);

	if (dump->request->thrifty)
		return;
	if (walk->bytecode.len || !(walk->states & numerous)) {
		/* Their own walk goes without the bytecode. */
		split->bound_apart = walk->states & BIT(STATE_BOUND_INACTIVE) &&
				     !(dump->request->needs & NEED_BYTECODE) &&
				     tcp_estimate_count(numerous) >= SOCKETS_PER_LANE;
		return;
	}

	size_t count = tcp_estimate_count(walk->states);

	if (count < SOCKETS_PER_LANE / 2)
		return;

	struct sample sample = { .count = 0 };
	struct dump probe = { dump->diag, &(struct request){ .thrifty = true }, dump->label,
			      take_sample, &sample };
	struct error ignored;

	if (inet_walk(&probe, &(struct walk){ walk->family, walk->states & numerous }, &ignored) !=
	    1)
		return;
	*much_ipv6 = sample.ipv6_count * count / SAMPLE_SIZE > HOLD_LIMIT / 512;

	size_t cpus = (size_t)cpu_count();
	size_t lanes = MIN(MIN(count / SOCKETS_PER_LANE, PUMP_LANES_MAX), cpus);
	struct split local = { lanes, END_LOCAL, .bound_apart = true };
	struct split peer = { lanes, END_PEER, .bound_apart = true };

	if (lanes > 1)
		*split = cut_sample(&local, &sample) <= cut_sample(&peer, &sample) ? local : peer;
}

int tcp_walk(const struct dump *dump, const struct walk *walk, struct error *err)
{
	struct split split = { .lanes = 1 };
	bool much_ipv6 = false;

	plan_split(dump, walk, &split, &much_ipv6);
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
