/* The machine that sockq runs on. */
#pragma once

#include "model/host.h"

struct live_host_options {
	bool rpc_names; /* -r without -n: FACT_SERVICE also asks rpcbind */
};

/* Reads nothing until it is asked. */
struct host *live_host_new(const struct live_host_options *options);
