/* For -r: gathers the addresses of many sockets, so that they are resolved together. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "model/row.h"

/* Zeroed is empty. */
struct name_questions {
	VEC(struct question) list;
	struct map seen;
	struct arena text;
};

void name_questions_add(struct name_questions *names, const struct sock *sock);
/* Asks them all, and leaves names empty. */
void name_questions_settle(struct name_questions *names, struct host *host);
void name_questions_free(struct name_questions *names);
