/* What src/bpf/survey.bpf.c and its reader exchange. */
#pragma once

#include <linux/inet_diag.h>

enum {
	SURVEY_MARKS = 384,
	/* The digest of a connection whose message may change while the connection does not. */
	SURVEY_UNSTEADY = 0,
};

struct survey_mark {
	__u64 digest;
	struct inet_diag_sockid id; /* the cookie is 0 until something has asked for it */
	__u32 ipv6;
	__u32 clock; /* as in struct glimpse, but in jiffies */
};

/* The program's argument, which it updates. Each run goes on from `bucket`. */
struct survey_progress {
	__u32 bucket;
	__u32 marks;	 /* that this run has left in the program's .bss */
	__u32 strangers; /* sockets of other namespaces, in this run */
	__u32 outcome;	 /* enum survey_outcome */
};

enum survey_outcome {
	SURVEY_MORE,
	SURVEY_DONE,
	SURVEY_FAILED,
};
