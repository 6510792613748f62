#include "tcp_split.h"

#include <fcntl.h>

#include "base/cpu.h"
#include "base/file.h"
#include "base/proc.h"

enum {
	/* Each lane walks the whole table, so fewer sockets than this do not pay for one. */
	SOCKETS_PER_LANE = 8000,
	SAMPLE_SIZE = 256,

	OP_SIZE = sizeof(struct inet_diag_bc_op),
	TEST_SIZE = 2 * OP_SIZE,
};

#define NUMEROUS_STATES (BIT(STATE_ESTABLISHED) | BIT(STATE_TIME_WAIT))

static void put_op(struct buf *bytecode, uint8_t code, uint8_t yes, size_t no)
{
	buf_put(bytecode, &(struct inet_diag_bc_op){ code, yes, (uint16_t)no }, OP_SIZE);
}

/* A failure jumps an operation past the end, which rejects. `tests_left` includes this one. */
static void put_port_test(struct buf *bytecode, uint8_t code, uint16_t port, size_t tests_left)
{
	put_op(bytecode, code, TEST_SIZE, tests_left * TEST_SIZE + OP_SIZE);
	put_op(bytecode, 0, 0, port);
}

void split_compile(struct buf *bytecode, const struct split *split, size_t lane)
{
	bool local = split->end == END_LOCAL;

	if (lane)
		put_port_test(bytecode, local ? INET_DIAG_BC_S_GE : INET_DIAG_BC_D_GE,
			      split->highest[lane - 1] + 1, 2);
	put_port_test(bytecode, local ? INET_DIAG_BC_S_LE : INET_DIAG_BC_D_LE, split->highest[lane],
		      1);
}

static size_t count_in(const char *path, const char *label, uint32_t states)
{
	AUTO_BUF text = { 0 };

	if (file_read(AT_FDCWD, path, &text, 4096) < 0)
		return 0;

	return (states & BIT(STATE_ESTABLISHED) ? proc_find_count(text.data, label, "inuse") : 0) +
	       (states & BIT(STATE_TIME_WAIT) ? proc_find_count(text.data, label, "tw") : 0);
}

size_t tcp_estimate_count(uint32_t states)
{
	return count_in("/proc/thread-self/net/sockstat", "TCP", states) +
	       count_in("/proc/thread-self/net/sockstat6", "TCP6", states);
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
static size_t cut_sample(struct split *split, struct sample *sample, enum end end)
{
	uint16_t *ports = sample->ports[end];
	size_t largest = 0;
	size_t taken = 0;

	split->end = end;
	qsort(ports, sample->count, sizeof(*ports), compare_ports);
	for (size_t lane = 0; lane < split->lanes; lane++) {
		uint16_t quantile = ports[sample->count * (lane + 1) / split->lanes - 1];
		size_t before = taken;

		split->highest[lane] =
			lane + 1 < split->lanes ? MIN(quantile, UINT16_MAX - 1) : UINT16_MAX;
		while (taken < sample->count && ports[taken] <= split->highest[lane])
			taken++;
		largest = MAX(largest, taken - before);
	}
	return largest;
}

static struct split split_evenly(const struct dump *dump, const struct walk *walk)
{
	size_t count = tcp_estimate_count(walk->states);
	struct split whole = { .lanes = 1 };

	if (count < SOCKETS_PER_LANE / 2)
		return whole;

	struct sample sample = { .count = 0 };
	struct dump probe = { dump->diag, &(struct request){ .thrifty = true }, dump->label,
			      take_sample, &sample };
	struct error ignored;

	if (inet_walk(&probe, &(struct walk){ walk->family, walk->states & NUMEROUS_STATES },
		      &ignored) != 1)
		return whole;
	whole.ipv6_count = sample.ipv6_count * count / SAMPLE_SIZE;

	size_t cpus = (size_t)cpu_count();
	struct split local = { MIN(MIN(count / SOCKETS_PER_LANE, PUMP_LANES_MAX), cpus),
			       .bound_apart = true, .ipv6_count = whole.ipv6_count };
	struct split peer = local;

	if (local.lanes < 2)
		return whole;
	return cut_sample(&local, &sample, END_LOCAL) <= cut_sample(&peer, &sample, END_PEER)
		       ? local
		       : peer;
}

/* A filtered walk is mostly the search through the table, which a second lane would repeat. */
static struct split split_filtered(const struct dump *dump, const struct walk *walk)
{
	/* The walk for bound sockets goes without the bytecode. */
	bool apart = walk->states & BIT(STATE_BOUND_INACTIVE) &&
		     !(dump->request->needs & NEED_BYTECODE) &&
		     tcp_estimate_count(NUMEROUS_STATES) >= SOCKETS_PER_LANE;

	return (struct split){ .lanes = 1, .bound_apart = apart };
}

struct split split_plan(const struct dump *dump, const struct walk *walk)
{
	if (dump->request->thrifty)
		return (struct split){ .lanes = 1 };
	if (walk->bytecode.len || !(walk->states & NUMEROUS_STATES))
		return split_filtered(dump, walk);
	return split_evenly(dump, walk);
}
