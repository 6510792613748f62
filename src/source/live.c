#include "repeats.h"
#include "survey.h"

struct live {
	struct source source;
	struct diag diag;
	struct notifier *notifier;
	struct close_events *events;
	struct survey *survey;
	uint32_t netns;
	/* Tables; asking again would make the kernel run modprobe again. */
	uint32_t without_handler;
	unsigned unix_lookups;
};

static struct live *live_of(struct source *source)
{
	return CONTAINER_OF(source, struct live, source);
}

/* Tells a failure of the consumer from one of the source. */
struct relay {
	batch_fn *emit;
	void *context;
	int result;
};

static int relay_batch(void *context, const struct batch *batch, struct error *err)
{
	struct relay *relay = context;

	relay->result = relay->emit(relay->context, batch, err);
	return relay->result ? 1 : 0;
}

static int dump_without_repeats(const struct dump *dump, const char *file, struct error *err)
{
	struct repeats repeats = { .dump = dump };
	struct dump sifted = { dump->diag, dump->request, dump->label, repeats_drop, &repeats };
	int result = file ? dump_file_read(&sifted, file, err) : family_dump(&sifted, err);

	repeats_free(&repeats);
	return result;
}

static int dump_kernel(const struct live *live, const struct dump *dump, struct error *err)
{
	if (dump->label.table == TABLE_TCP)
		return survey_dump(live->survey, dump, err);
	if (BIT(dump->label.table) & TABLES_INET)
		return inet_dump(dump, err);
	return dump->label.table == TABLE_UNIX ? unix_dump(dump, err)
					       : dump_without_repeats(dump, NULL, err);
}

static int refuse_if_unanswerable(void *context, const struct batch *batch, struct error *err)
{
	return error_invalid(err, "the filter tests something that /proc/net does not tell");
}

static int dump_procfs(const struct dump *dump, struct error *err)
{
	uint32_t beyond_procfs = NEED_NETLINK;
	struct dump text = *dump;

	if (BIT(dump->label.table) & TABLES_INET)
		beyond_procfs |= NEED_BYTECODE;
	/* An empty table answers any filter, and raw is usually empty and selected by default. */
	if (dump->request->needs & beyond_procfs)
		text.emit = refuse_if_unanswerable;
	text.label.origin = ORIGIN_PROC;
	return procfs_dump(&text, err);
}

static int dump_table(struct live *live, const struct dump *dump, struct error *err)
{
	enum table table = dump->label.table;
	const char *file = table == TABLE_TCP ? getenv("TCPDIAG_FILE") : NULL;
	int result = -ENOENT;

	if (file && dump->request->needs & NEED_BYTECODE)
		return error_invalid(err,
				     "only the kernel knows autobound, and TCPDIAG_FILE is set");
	if (file)
		return dump_without_repeats(dump, file, err);
	if (!procfs_is_forced(table) && !(live->without_handler & BIT(table))) {
		result = dump_kernel(live, dump, err);
		/* No other test needs a privilege. */
		if (result == -EPERM && dump->request->bytecode.len)
			return error_invalid(err, "a test on fwmark needs CAP_NET_ADMIN");
		if (result == -ENOENT)
			live->without_handler |= BIT(table);
	}
	if (result == -ENOENT)
		result = dump_procfs(dump, err);
	if (result != -ENOENT)
		return result;
	if (dump->request->selection.named & table_info[table].protos)
		notify(live->notifier, NOTICE_HINT, "this kernel cannot list %s sockets",
		       table_info[table].name);
	return 0;
}

static int live_dump(struct source *source, const struct request *request, batch_fn *emit,
		     void *context, struct error *err)
{
	struct live *live = live_of(source);
	struct relay relay = { .emit = emit, .context = context };
	uint32_t tables =
		request->selection.states ? tables_of_protos(request->selection.protos) : 0;

	live->unix_lookups = 0;
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		struct dump dump = { &live->diag,
				     request,
				     { .netns = live->netns, .table = table },
				     relay_batch,
				     &relay };
		int result = tables & BIT(table) ? dump_table(live, &dump, err) : 0;

		if (relay.result)
			return relay.result;
		if (result)
			return error_prefix(err, result, "cannot list %s sockets",
					    table_info[table].name);
	}
	return 0;
}

struct lookup {
	const struct dump *dump;
	uint64_t cookie;
	enum presence presence;
};

static int take_answer(void *context, const struct batch *batch, struct error *err)
{
	struct lookup *lookup = context;
	struct sock found;
	int result = sock_decode(&found, batch, batch->data, err);

	if (result || found.cookie != lookup->cookie)
		return result;
	lookup->presence = PRESENCE_FOUND;
	return lookup->dump->emit(lookup->dump->context, batch, err);
}

int dump_lookup(const struct dump *dump, const struct nlmsghdr *request, const struct sock *sock,
		struct error *err)
{
	struct lookup lookup = { dump, sock->cookie, PRESENCE_UNKNOWN };
	int result = diag_converse(dump->diag, request, &dump->label, take_answer, &lookup, err);

	if (result == -ENOENT)
		return PRESENCE_GONE;
	return result < 0 ? result : (int)lookup.presence;
}

static int live_find(struct source *source, const struct request *request, const struct sock *sock,
		     batch_fn *emit, void *context, struct error *err)
{
	struct live *live = live_of(source);
	struct dump dump = {
		&live->diag, request, { .netns = live->netns, .table = sock->table }, emit, context
	};

	if (sock->origin != ORIGIN_DUMP || getenv("TCPDIAG_FILE"))
		return PRESENCE_UNKNOWN;
	if (sock_is_inet(sock))
		return inet_find(&dump, sock, err);
	if (sock->table == TABLE_UNIX && live->unix_lookups++ < UNIX_LOOKUPS_PER_DUMP)
		return unix_find(&dump, sock, err);
	return PRESENCE_UNKNOWN;
}

static void live_unsubscribe(struct source *source)
{
	struct live *live = live_of(source);

	if (live->events)
		close_events_free(live->events);
	live->events = NULL;
}

static int live_subscribe(struct source *source, const struct request *request, struct error *err)
{
	struct live *live = live_of(source);

	live_unsubscribe(source);

	int result = close_events_open(&live->events, request, live->netns, err);

	return result < 0 ? result : close_events_fd(live->events);
}

static int live_drain(struct source *source, batch_fn *emit, void *context, struct error *err)
{
	struct live *live = live_of(source);

	return live->events ? close_events_drain(live->events, emit, context, &source->lost, err)
			    : 0;
}

static void live_free(struct source *source)
{
	struct live *live = live_of(source);

	live_unsubscribe(source);
	survey_free(live->survey);
	diag_close(&live->diag);
	free(live);
}

bool source_live_is_redirected(void)
{
	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (procfs_is_forced(table))
			return true;
	return getenv("TCPDIAG_FILE");
}

struct source *source_live_new(uint32_t netns, struct notifier *notifier)
{
	struct live *live = MEM_NEW(struct live);

	live->source = (struct source){
		.dump = live_dump,
		.find = live_find,
		.subscribe = live_subscribe,
		.unsubscribe = live_unsubscribe,
		.drain = live_drain,
		.free = live_free,
	};
	live->survey = survey_new();
	live->netns = netns;
	live->notifier = notifier;
	return &live->source;
}
