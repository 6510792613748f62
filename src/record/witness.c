#include "witness.h"

#include "field/endpoint.h"

static bool is_fleeting(enum fact fact)
{
	return fact == FACT_COUNTER || fact == FACT_PROCESS_DOING ||
	       fact == FACT_PROCESS_ACTIVITY || fact == FACT_BLOCKED_IN;
}

static bool same_answer(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static void note(struct witness *witness, const struct question *question, const char *answer)
{
	if (question->fact == FACT_PROCESS_CMDLINE && !witness->secrets)
		return;

	struct known_fact *fact = facts_add(&witness->facts, question);
	uint32_t position = (uint32_t)(fact - witness->facts.list.items);
	bool changed = !same_answer(fact->answer, answer);

	if (!fact->sample && question->fact == FACT_COUNTER && !question->netns)
		*VEC_PUSH(&witness->counters) = position;
	fact->sample = witness->sample;
	fact->fleeting = is_fleeting(question->fact);
	if (changed) {
		free(fact->answer);
		fact->followed = false;
		fact->answer = answer ? mem_strdup(answer) : NULL;
	}
	if ((changed || (fact->fleeting && answer)) && !fact->unwritten) {
		fact->unwritten = true;
		*VEC_PUSH(&witness->unwritten) = position;
	}
}

static const char *witness_ask(struct host *host, const struct question *question)
{
	struct witness *witness = CONTAINER_OF(host, struct witness, host);
	const char *answer = witness->real->ask(witness->real, question);

	note(witness, question, answer);
	return answer;
}

static struct host *real_host(struct host *host)
{
	return CONTAINER_OF(host, struct witness, host)->real;
}

static void witness_ask_ahead(struct host *host, const struct question *questions, size_t count)
{
	struct host *real = real_host(host);

	if (real->ask_ahead)
		real->ask_ahead(real, questions, count);
	for (size_t i = 0; i < count; i++)
		witness_ask(host, &questions[i]);
}

/* What was asked since the last sample was written describes that one, not the next. */
static void witness_refresh(struct host *host)
{
	struct witness *witness = CONTAINER_OF(host, struct witness, host);

	witness->sample++;
	if (witness->real->refresh)
		witness->real->refresh(witness->real);
}

static int witness_find_owners(struct host *host, const struct owner_search *search,
			       struct error *err)
{
	struct host *real = real_host(host);

	return real->find_owners ? real->find_owners(real, search, err) : 0;
}

static struct holders witness_holders(struct host *host, uint32_t inode)
{
	struct host *real = real_host(host);

	return real->holders(real, inode);
}

void witness_init(struct witness *witness, struct host *real, bool secrets)
{
	*witness = (struct witness){
		.host = { .ask = witness_ask,
			  .ask_ahead = witness_ask_ahead,
			  .refresh = witness_refresh,
			  .find_owners = witness_find_owners,
			  .holders = witness_holders },
		.real = real,
		.sample = 1,
		.secrets = secrets,
	};
}

void witness_free(struct witness *witness)
{
	facts_free(&witness->facts);
	free(witness->unwritten.items);
	free(witness->counters.items);
	buf_free(&witness->scratch);
}

/* Asks, unless that has been done in sample `since` or later. */
static void study(struct witness *witness, struct question question, uint64_t since)
{
	const struct known_fact *fact = facts_find(&witness->facts, &question);

	if (!fact || fact->sample < since)
		witness_ask(&witness->host, &question);
}

static void study_once(struct witness *witness, enum fact fact, uint32_t netns, uint64_t key)
{
	study(witness, (struct question){ .fact = fact, .netns = netns, .key = key }, 0);
}

void witness_start_afresh(struct witness *witness)
{
	struct facts old = witness->facts;

	witness->facts = (struct facts){ 0 };
	witness->unwritten.len = 0;
	witness->counters.len = 0;
	for (size_t i = 0; i < old.list.len; i++) {
		const struct known_fact *fact = &old.list.items[i];
		enum fact kind = fact->question.fact;

		if (fact->sample == witness->sample)
			note(witness, &fact->question, fact->answer);
		else if (fact->answer && !fact->question.netns &&
			 (kind == FACT_SYSCTL || kind == FACT_COUNTER))
			witness_ask(&witness->host, &fact->question);
	}
	facts_free(&old);
	study_once(witness, FACT_NODENAME, 0, 0);
	study_once(witness, FACT_KERNEL, 0, 0);
	study_once(witness, FACT_HIDDEN_PROCESSES, 0, 0);
	study_once(witness, FACT_NETNS_NAME, 0, 0);
}

/* The question's answer is the path of a cgroup. */
static void study_cgroup(struct witness *witness, struct question question, uint64_t since)
{
	study(witness, question, since);

	struct known_fact *fact = facts_find(&witness->facts, &question);
	const char *path = fact->answer;

	if (!path || fact->followed)
		return;
	fact->followed = true;
	host_ask_named(&witness->host, FACT_UNIT, 0, path);
	host_ask_named(&witness->host, FACT_CONTAINER, 0, path);
	host_ask_named(&witness->host, FACT_POD, 0, path);
}

void witness_study_socket(struct witness *witness, const struct sock *sock)
{
	struct str cgroup = sock_part(sock, PART_CGROUP);
	struct row row = { .sock = *sock, .host = &witness->host };

	if (sock->netns)
		study_once(witness, FACT_NETNS_NAME, sock->netns, 0);
	if (sock->has & HAS_UID)
		study_once(witness, FACT_USER, 0, sock->uid);
	if (sock->ifindex)
		study_once(witness, FACT_INTERFACE_NAME, sock->netns, sock->ifindex);
	if (cgroup.len >= sizeof(uint64_t))
		study_cgroup(
			witness,
			(struct question){ .fact = FACT_CGROUP_PATH, .key = load_u64(cgroup.ptr) },
			0);
	/* Each family has its own names for ports, and spelling them asks for just those. */
	witness->scratch.len = 0;
	for (enum end end = END_LOCAL; end <= END_PEER && sock->table != TABLE_UNIX; end++) {
		endpoint_put_port(&witness->scratch, &row, end, NAME_SERVICES);
		if (!sock_is_inet(sock))
			endpoint_put_address(&witness->scratch, &row, end, NAME_SERVICES);
	}
}

/* At most once a sample, but again with each new descriptor: the pid may be another's by then. */
void witness_study_process(struct witness *witness, uint32_t pid)
{
	struct question question = { .fact = FACT_PROCESS_EXE, .key = pid };

	study(witness, question, witness->sample);
	question.fact = FACT_PROCESS_CGROUP;
	study_cgroup(witness, question, witness->sample);
	question.fact = FACT_PROCESS_CMDLINE;
	if (witness->secrets)
		study(witness, question, witness->sample);
}

size_t witness_put(struct witness *witness, struct buf *out)
{
	size_t cost = 0;
	size_t start = out->len;

	for (size_t i = 0; i < witness->counters.len; i++)
		study(witness, witness->facts.list.items[witness->counters.items[i]].question,
		      witness->sample);
	for (size_t i = 0; i < witness->unwritten.len; i++) {
		struct known_fact *fact = &witness->facts.list.items[witness->unwritten.items[i]];

		fact->unwritten = false;
		if (!fact->fleeting || fact->sample == witness->sample) {
			fact_put(out, fact);
			cost += FACT_COST;
		}
	}
	witness->unwritten.len = 0;
	return cost + out->len - start;
}
