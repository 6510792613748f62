#include "port_boxes.h"

enum {
	/* A filter with more paths than this is left to user space. */
	STEPS_MAX = 2000,
};

static const struct port_box any_ports = { { 0, 0 }, { UINT16_MAX, UINT16_MAX } };

struct search {
	struct port_boxes *boxes;
	struct str bytecode;
	unsigned steps;
	bool gave_up;
};

/*
 * The range of one end's ports that an operation may pass. With `exact`, none of them can fail. A
 * single port is never exact: cutting it out would double the boxes at each alternative.
 */
struct port_test {
	int end, low, high;
	bool exact;
};

static struct inet_diag_bc_op op_at(const char *at)
{
	struct inet_diag_bc_op op;

	memcpy(&op, at, sizeof(op));
	return op;
}

/* A bound on ports is the `no` of an operation that follows. */
static struct port_test test_of(uint8_t code, const char *operand)
{
	int port;

	switch (code) {
	case INET_DIAG_BC_S_GE:
	case INET_DIAG_BC_D_GE:
		return (struct port_test){ code == INET_DIAG_BC_D_GE, op_at(operand).no, UINT16_MAX,
					   true };
	case INET_DIAG_BC_S_LE:
	case INET_DIAG_BC_D_LE:
		return (struct port_test){ code == INET_DIAG_BC_D_LE, 0, op_at(operand).no, true };
	case INET_DIAG_BC_S_COND:
	case INET_DIAG_BC_D_COND:
		port = (int)load_u32(operand + offsetof(struct inet_diag_hostcond, port));
		if (port < 0)
			break;
		return (struct port_test){ code == INET_DIAG_BC_D_COND, port, port, false };
	case INET_DIAG_BC_JMP:
		return (struct port_test){ 0, 0, -1, true };
	}
	return (struct port_test){ 0, 0, UINT16_MAX, false };
}

static void follow(struct search *search, size_t at, struct port_box box);

static void follow_within(struct search *search, size_t at, struct port_box box, int end, int low,
			  int high)
{
	low = MAX(low, box.low[end]);
	high = MIN(high, box.high[end]);
	box.low[end] = (uint16_t)low;
	box.high[end] = (uint16_t)high;
	if (low <= high)
		follow(search, at, box);
}

static void follow(struct search *search, size_t at, struct port_box box)
{
	struct port_boxes *boxes = search->boxes;
	bool accepts = at == search->bytecode.len;

	search->gave_up |=
		++search->steps > STEPS_MAX || (accepts && boxes->count == PORT_BOXES_MAX);
	if (search->gave_up || at > search->bytecode.len)
		return;
	if (accepts) {
		boxes->items[boxes->count++] = box;
		return;
	}

	struct inet_diag_bc_op op = op_at(search->bytecode.ptr + at);
	struct port_test test = test_of(op.code, search->bytecode.ptr + at + sizeof(op));
	size_t on_failure = at + op.no;

	follow_within(search, at + op.yes, box, test.end, test.low, test.high);
	if (!test.exact) {
		follow(search, on_failure, box);
	} else {
		follow_within(search, on_failure, box, test.end, 0, test.low - 1);
		follow_within(search, on_failure, box, test.end, test.high + 1, UINT16_MAX);
	}
}

void port_boxes_cover(struct port_boxes *boxes, struct str bytecode)
{
	struct search search = { .boxes = boxes, .bytecode = bytecode };

	boxes->count = 0;
	follow(&search, 0, any_ports);
	if (search.gave_up) {
		boxes->items[0] = any_ports;
		boxes->count = 1;
	}
}
