/* What src/bpf/descriptors.bpf.c writes for each open descriptor. */
#pragma once

#include <linux/types.h>

struct descriptor_record {
	__u32 pid; /* in the reader's pid namespace */
	__u32 fd;
	__u32 target; /* the inode of a socket, or all ones */
	char name[16];
};
