/* The table that ss prints. */
#pragma once

#include "base/file.h"
#include "model/request.h"
#include "model/row.h"

/* The flags that choose what a row shows. */
struct ss_options {
	bool numeric, resolve;
	bool timers, extended, memory, info;
	bool processes, threads, contexts, socket_contexts;
	bool packet_filter, tos, cgroup, sockopt, tipc_info, bpf_maps;
	bool no_header, no_queues, oneline;
	bool secrets;
};

/* Where text goes. */
struct screen {
	unsigned width; /* of the terminal or from COLUMNS; 0 if there is neither */
	bool terminal;
	bool color;
};

struct ss_table_setup {
	struct ss_options show;
	struct screen screen;
	struct selection selection; /* hides Netid and State where they could not differ */
	bool with_time, with_netns; /* as first columns */
	bool with_event;	    /* as the last */
	bool header_needs_a_row;    /* as for -E */
};

/* enum need */
uint32_t ss_options_needs(const struct ss_options *show);

struct sink *ss_table_new(const struct ss_table_setup *setup, struct writer *writer);
