#include "track/occasion.h"

#include <stdio.h>

static void take_name(char name[HOST_NAME_SIZE], struct host *host, enum fact fact)
{
	const char *answer = host_ask(host, fact, 0, 0);

	snprintf(name, HOST_NAME_SIZE, "%s", answer ? answer : "");
}

void occasion_add(struct occasion *occasion, struct host *host, struct moment time)
{
	if (!occasion->samples++) {
		occasion->first = time;
		take_name(occasion->node, host, FACT_NODENAME);
		take_name(occasion->kernel, host, FACT_KERNEL);
	}
	occasion->last = time;
}
