/* What src/bpf/trace.bpf.c and its reader agree on. */
#pragma once

#include <linux/inet_diag.h>

#include "model/trace.h"

enum {
	PORT_BOXES_MAX = 16
};

/* The connections whose two ports lie in these ranges. */
struct port_box {
	__u16 low[2], high[2]; /* local, then peer */
};

struct port_boxes {
	__u32 count;
	struct port_box items[PORT_BOXES_MAX];
};

struct trace_settings {
	__u64 pidns_dev, pidns_inode; /* sockq's own, or 0 for the initial one */
	__u32 netns;		      /* 0 for all */
	__u32 kinds;		      /* bits of enum trace_kind */
	struct port_boxes ports;
	__u32 unused;
};

/* The event's time is still on the monotonic clock. */
struct trace_record {
	struct trace_event event;
	struct inet_diag_msg head;
	__u32 netns;
	__u32 unused;
};
