/*
 * Sockets that are merely bound take a walk of the bind table, as long as that of the connections.
 * The kernel follows it with that second walk whatever is asked. So this asks for connections too,
 * which fill a batch at once, and hangs up at the first.
 */
#include "base/thread.h"
#include "inet.h"

struct bound_walk {
	const struct dump *dump;
	struct request request;
	int family;
	pthread_t thread;
	bool threaded;
	struct batch_store found;
	struct error err;
	int result;
};

static int keep_until_connection(void *context, const struct batch *batch, struct error *err)
{
	struct bound_walk *walk = context;

	BATCH_FOR_EACH(msg, batch) {
		struct batch one = batch_of_message(batch, msg);
		struct sock sock;
		int result = sock_decode(&sock, batch, msg, err);

		if (result || sock.state != STATE_CLOSE)
			return result ? result : 1;
		batch_store_add(&walk->found, &one);
	}
	return 0;
}

static void *walk_bound(void *context)
{
	const uint32_t states =
		BIT(STATE_BOUND_INACTIVE) | BIT(STATE_ESTABLISHED) | BIT(STATE_TIME_WAIT);
	struct bound_walk *walk = context;
	struct diag diag = { 0 };
	struct dump dump = { &diag, &walk->request, walk->dump->label, keep_until_connection,
			     walk };

	walk->result = inet_walk(&dump, &(struct walk){ walk->family, states }, &walk->err);
	diag_close(&diag);
	return NULL;
}

struct bound_walk *bound_walk_start(const struct dump *dump, int family)
{
	struct bound_walk *walk = MEM_NEW(struct bound_walk);

	*walk = (struct bound_walk){ dump, *dump->request, family };
	walk->request.thrifty = true;
	walk->threaded = !dump->request->thrifty && thread_start(&walk->thread, walk_bound, walk);
	return walk;
}

int bound_walk_finish(struct bound_walk *walk, int result, struct error *err)
{
	if (walk->threaded)
		pthread_join(walk->thread, NULL);
	else if (!result)
		walk_bound(walk);
	if (!result && walk->result < 0) {
		*err = walk->err;
		result = walk->result;
	}
	if (!result)
		result = batch_store_emit(&walk->found, walk->dump->emit, walk->dump->context, err);
	batch_store_free(&walk->found);
	free(walk);
	return result;
}
