/* Hands each question to the function that finds its fact, and remembers the answer. */
#include "base/clock.h"
#include "facts.h"
#include "owners.h"
#include "resolver.h"

enum {
	PROCESS_PATIENCE = 40 * USEC_PER_MSEC,
	/*
	 * These are seldom asked, a recording notes them only once, and they may walk a large tree.
	 */
	SYSTEM_PATIENCE = 250 * USEC_PER_MSEC,
};

/* What finding a fact may hang on. */
enum slowness {
	SLOW_NEVER,
	SLOW_SYSTEM,
	SLOW_PROCESS,
	SLOW_HOLDER, /* the process of a holder_key() */
};

static const int64_t lifetimes[LIFETIME_COUNT] = {
	[LIFETIME_SHORT] = 3 * USEC_PER_SEC,
	[LIFETIME_LONG] = 30 * USEC_PER_SEC,
};

static bool find_hidden_pids(struct live_host *live, const struct question *question,
			     struct buf *out)
{
	return live->owners && owners_put_hidden(live->owners, out);
}

static const struct {
	fact_fn *find;
	enum lifetime lifetime;
	enum slowness slowness;
} facts[FACT_COUNT] = {
	[FACT_NODENAME] = { find_nodename, LIFETIME_LONG },
	[FACT_KERNEL] = { find_kernel, LIFETIME_LONG },
	[FACT_NETNS_NAME] = { find_netns_name, LIFETIME_SAMPLE },
	[FACT_INTERFACE_NAME] = { find_interface_name, LIFETIME_SHORT },
	[FACT_INTERFACE_INDEX] = { find_interface_index, LIFETIME_SHORT },
	[FACT_SYSCTL] = { find_sysctl, LIFETIME_SAMPLE },
	[FACT_COUNTER] = { find_counter, LIFETIME_SAMPLE },
	[FACT_USER] = { find_user, LIFETIME_LONG, SLOW_SYSTEM },
	[FACT_SERVICE] = { find_service, LIFETIME_LONG },
	[FACT_IP_PROTOCOL] = { find_ip_protocol, LIFETIME_LONG },
	[FACT_CGROUP_PATH] = { find_cgroup_path, LIFETIME_LONG, SLOW_SYSTEM },
	[FACT_CGROUP_ID] = { find_cgroup_id, LIFETIME_SAMPLE, SLOW_SYSTEM },
	[FACT_UNIT] = { find_unit, LIFETIME_LONG, SLOW_SYSTEM },
	[FACT_CONTAINER] = { find_container, LIFETIME_LONG, SLOW_SYSTEM },
	[FACT_POD] = { find_pod, LIFETIME_LONG, SLOW_SYSTEM },
	[FACT_PROCESS_NAME] = { find_process_name, LIFETIME_SAMPLE, SLOW_PROCESS },
	[FACT_PROCESS_EXE] = { find_process_exe, LIFETIME_SAMPLE, SLOW_PROCESS },
	[FACT_PROCESS_CMDLINE] = { find_process_cmdline, LIFETIME_SHORT, SLOW_PROCESS },
	[FACT_PROCESS_CGROUP] = { find_process_cgroup, LIFETIME_SHORT, SLOW_PROCESS },
	[FACT_PROCESS_CONTEXT] = { find_process_context, LIFETIME_SHORT, SLOW_PROCESS },
	[FACT_PROCESS_FD_LIMIT] = { find_fd_limit, LIFETIME_SHORT, SLOW_PROCESS },
	[FACT_PROCESS_IS_ANCESTOR] = { find_is_ancestor, LIFETIME_SHORT, SLOW_PROCESS },
	[FACT_PROCESS_DOING] = { find_doing, LIFETIME_SAMPLE, SLOW_PROCESS },
	[FACT_PROCESS_ACTIVITY] = { find_activity, LIFETIME_SAMPLE, SLOW_PROCESS },
	[FACT_BLOCKED_IN] = { find_blocked_in, LIFETIME_SAMPLE, SLOW_HOLDER },
	[FACT_SOCKET_CONTEXT] = { find_socket_context, LIFETIME_SAMPLE, SLOW_HOLDER },
	[FACT_HIDDEN_PIDS] = { find_hidden_pids, LIFETIME_SAMPLE },
};

static struct live_host *live_of(struct host *host)
{
	return CONTAINER_OF(host, struct live_host, host);
}

static struct memo *memo_of(struct live_host *live, enum fact fact)
{
	return &live->memos[facts[fact].lifetime];
}

void live_host_learn(struct live_host *live, const struct question *question, struct str answer)
{
	memo_put(memo_of(live, question->fact), question, answer);
}

bool live_host_recall(struct live_host *live, const struct question *question, struct buf *out)
{
	const struct memo_entry *known = memo_get(memo_of(live, question->fact), question);

	return known && answer_with(out, known->answer);
}

bool live_host_first_time(struct live_host *live, enum fact fact, uint64_t which)
{
	const struct question mark = { .fact = FACT_COUNT, .netns = fact, .key = which };

	if (memo_get(memo_of(live, fact), &mark))
		return false;
	memo_put(memo_of(live, fact), &mark, (struct str){ 0 });
	return true;
}

static struct resolver *resolver_of(struct live_host *live)
{
	if (!live->resolver)
		live->resolver = resolver_new();
	return live->resolver;
}

/* The memo's copy outlives the resolver's. A name that is missing now may come any moment. */
static const char *ask_hostname(struct live_host *live, const struct question *question)
{
	AUTO_BUF name = { 0 };

	if (!question->name || !resolver_get(resolver_of(live), question->name, &name))
		return NULL;
	return memo_put(memo_of(live, FACT_HOSTNAME), question, buf_str(&name));
}

static const char *ask_hidden(struct live_host *live)
{
	size_t count = live->owners ? owners_hidden(live->owners) : 0;
	const struct question question = { .fact = FACT_HIDDEN_PROCESSES, .key = count };
	char text[FMT_MAX];

	if (!count)
		return NULL;
	return memo_put(memo_of(live, question.fact), &question,
			(struct str){ text, (size_t)(fmt_u64(text, count) - text) });
}

static enum deputy_result ask_deputy(struct live_host *live, const struct question *question,
				     struct buf *out)
{
	enum slowness slowness = facts[question->fact].slowness;

	if (!live->deputy || !slowness)
		return DEPUTY_UNAVAILABLE;

	int64_t start = clock_mono();
	int64_t patience = slowness == SLOW_SYSTEM ? SYSTEM_PATIENCE : PROCESS_PATIENCE;
	uint64_t subject = slowness == SLOW_SYSTEM   ? (uint64_t)question->fact << 32
			   : slowness == SLOW_HOLDER ? question->key >> 32
						     : question->key;
	enum deputy_result result = deputy_ask(live->deputy, question, subject,
					       start + MIN(patience, live->allowance), out);

	live->allowance -= MIN(clock_mono() - start, live->allowance);
	return result;
}

static const char *find_answer(struct live_host *live, const struct question *question)
{
	if (question->fact == FACT_HOSTNAME)
		return ask_hostname(live, question);
	if (question->fact == FACT_HIDDEN_PROCESSES)
		return ask_hidden(live);

	AUTO_BUF text = { 0 };
	enum deputy_result result = ask_deputy(live, question, &text);
	bool found = result == DEPUTY_ANSWERED;

	if (result == DEPUTY_NOT_YET)
		return NULL;
	if (result == DEPUTY_UNAVAILABLE)
		found = facts[question->fact].find(live, question, &text);
	return memo_put(memo_of(live, question->fact), question,
			(struct str){ found ? buf_cstr(&text) : NULL, text.len });
}

static const char *ask(struct host *host, const struct question *question)
{
	struct live_host *live = live_of(host);

	if (question->fact == FACT_SERVICE && service_is_nameless(live, (uint16_t)question->key))
		return NULL;

	const struct memo_entry *known = memo_get(memo_of(live, question->fact), question);

	return known ? known->answer : find_answer(live, question);
}

static void ask_ahead(struct host *host, const struct question *questions, size_t count)
{
	struct live_host *live = live_of(host);

	for (size_t i = 0; i < count; i++)
		if (questions[i].fact == FACT_HOSTNAME)
			resolver_request(resolver_of(live), questions[i].name);
	if (live->resolver)
		resolver_wait(live->resolver);
}

static void refresh(struct host *host)
{
	struct live_host *live = live_of(host);
	int64_t now = clock_mono();

	for (int lifetime = 0; lifetime < LIFETIME_COUNT; lifetime++) {
		if (now < live->expires[lifetime])
			continue;
		memo_free(&live->memos[lifetime]);
		live->expires[lifetime] = now + lifetimes[lifetime];
		if (lifetime == LIFETIME_LONG)
			live->services = (struct services){ 0 };
	}
	if (live->deputy)
		deputy_refresh(live->deputy);
	if (live->resolver)
		resolver_refresh(live->resolver);
}

static int find_owners(struct host *host, const struct owner_search *search, struct error *err)
{
	struct live_host *live = live_of(host);

	if (!live->owners)
		live->owners = owners_new(live->options.notifier);
	return owners_find(live->owners, search, err);
}

static struct holders holders(struct host *host, uint32_t inode)
{
	const struct live_host *live = live_of(host);

	return live->owners ? owners_get(live->owners, inode) : (struct holders){ 0 };
}

static void free_host(struct host *host)
{
	struct live_host *live = live_of(host);

	for (int lifetime = 0; lifetime < LIFETIME_COUNT; lifetime++)
		memo_free(&live->memos[lifetime]);
	if (live->deputy)
		deputy_free(live->deputy);
	netns_list_free(&live->namespaces);
	for (size_t i = 0; i < live->netns_names.len; i++)
		free(live->netns_names.items[i]);
	free(live->netns_names.items);
	map_free(&live->named_netns);
	if (live->resolver)
		resolver_free(live->resolver);
	if (live->owners)
		owners_free(live->owners);
	free(live->cgroup_mount);
	free(live);
}

struct host *live_host_new(const struct live_host_options *options)
{
	struct live_host *live = MEM_NEW(struct live_host);

	live->host = (struct host){ ask, ask_ahead, refresh, find_owners, holders, free_host };
	live->options = *options;
	return &live->host;
}

void live_host_never_wait(struct host *host)
{
	live_of(host)->deputy = deputy_new();
	live_host_allow(host, INT64_MAX);
	resolver_never_wait(resolver_of(live_of(host)));
}

void live_host_allow(struct host *host, int64_t usec)
{
	live_of(host)->allowance = usec;
}

bool live_host_is_behind(struct host *host)
{
	return deputy_is_behind(live_of(host)->deputy);
}

struct netns_list *live_host_namespaces(struct host *host)
{
	return &live_of(host)->namespaces;
}
