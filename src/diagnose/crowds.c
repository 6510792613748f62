#include "crowds.h"

#include "words.h"

#define SHORT_LIFE MSEC(2000)

enum {
	TIME_WAIT_MS = 60000
};

void crowds_begin(struct crowds *crowds)
{
	crowds->list.len = 0;
	map_clear(&crowds->by_key);
}

static bool is_unclosed(const struct sock *sock)
{
	return sock->state == STATE_CLOSE_WAIT && sock->inode && !sock->send_q;
}

/* How long it has been in TIME-WAIT, or has been leaked; -1 if it is neither. */
static int64_t lingering_ms(const struct sock *sock)
{
	const struct inet_diag_msg *head = sock_head(sock);
	struct tcp_stats tcp;

	if (sock->state == STATE_TIME_WAIT)
		return TIME_WAIT_MS - MIN(head->idiag_expires, TIME_WAIT_MS);
	if (!is_unclosed(sock))
		return -1;
	sock_read_part(sock, PART_TCP_INFO, &tcp, sizeof(tcp));

	int64_t silent = MIN(tcp.last_data_sent, tcp.last_data_recv);

	return MSEC(silent) >= LEAK_AGE ? silent : -1;
}

static uint64_t crowd_key(const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;
	uint64_t seed = hash_u64((uint64_t)sock->netns << 32 | entry_service_port(entry));

	if (is_unclosed(sock))
		return hash_u64(seed +
				(entry->past.owner.pid ? entry->past.owner.pid : ~sock->uid));

	enum end server = entry_server_end(entry);

	return address_hash(
		address_hash(~seed, end_address(sock, server == END_PEER ? END_LOCAL : END_PEER)),
		end_address(sock, server));
}

/* The owner of a long connection to the same port need not be who makes the short ones. */
static int typicality(const struct tracked *entry)
{
	bool closed = entry->row.sock.state == STATE_TIME_WAIT;
	bool young = entry->past.age >= 0 && entry->past.age < SHORT_LIFE;

	if (entry_is_accepted(entry))
		return -1;
	return entry->past.owner.pid && (closed || young) ? 2 : closed;
}

uint32_t crowds_add(struct crowds *crowds, const struct tracked *entry)
{
	const struct sock *sock = &entry->row.sock;

	if (sock->table != TABLE_TCP || !sock->dport)
		return MAP_NONE;

	bool served = !is_unclosed(sock) && entry_is_accepted(entry);

	/* It takes no local port, but TIME-WAIT is all that a client on this host leaves behind. */
	if (served && (sock->state != STATE_TIME_WAIT || !end_stays_home(sock)))
		return MAP_NONE;

	uint64_t key = crowd_key(entry);
	uint32_t at = map_add(&crowds->by_key, key, (uint32_t)crowds->list.len);

	if (at == MAP_NONE) {
		at = (uint32_t)crowds->list.len;
		*VEC_PUSH(&crowds->list) =
			(struct crowd){ .key = key, .first = entry, .unclosed = is_unclosed(sock) };
	}

	struct crowd *crowd = &crowds->list.items[at];
	int64_t age = lingering_ms(sock);

	crowd->size++;
	if (age >= 0) {
		crowd->lingering++;
		crowd->fresh += MSEC(age) < FRESH_TIME;
		crowd->served += served;
		crowd->oldest_ms = MAX(crowd->oldest_ms, (uint32_t)age);
	}
	if (crowd->unclosed ? age == crowd->oldest_ms
			    : typicality(entry) > typicality(crowd->first))
		crowd->first = entry;
	return at;
}

bool crowd_concerns(const struct crowd *crowd, const struct tracked *entry)
{
	if (crowd->memory->standing.rule->verdict == VERDICT_PORTS_EXHAUSTED)
		return !entry_is_accepted(entry);
	return lingering_ms(&entry->row.sock) >= 0;
}

static struct ports read_ports(const struct tracked *entry)
{
	struct ports ports = { .tw_reuse = -1 };
	int64_t numbers[2];

	if (sysctl_numbers(entry, "net.ipv4.ip_local_port_range", numbers, 2) == 2 &&
	    numbers[0] <= numbers[1])
		ports.count = (uint32_t)(numbers[1] - numbers[0] + 1);
	if (sysctl_numbers(entry, "net.ipv4.tcp_tw_reuse", numbers, 1))
		ports.tw_reuse = (int)numbers[0];
	return ports;
}

void crowd_facts(struct facts *facts, const struct crowd *crowd, int64_t now)
{
	const struct census *then = &crowd->memory->older;

	*facts = (struct facts){
		.crowd = crowd,
		.growth = ratio(((double)crowd->size - then->size) * USEC_PER_SEC,
				(double)(now - then->time)),
	};
	side_read(&facts->self, crowd->first, NULL, now);
	if (!crowd->unclosed)
		facts->ports = read_ports(crowd->first);
}

/* Hands each memory to its crowd, and drops those whose crowd has gone. */
static void recall(struct crowds *crowds)
{
	size_t kept = 0;

	for (size_t i = 0; i < crowds->memories.len; i++) {
		struct crowd_memory *memory = crowds->memories.items[i];
		uint32_t at = map_get(&crowds->by_key, memory->key);

		if (at == MAP_NONE) {
			free(memory);
			continue;
		}
		crowds->list.items[at].memory = memory;
		crowds->memories.items[kept++] = memory;
	}
	crowds->memories.len = kept;
}

static void judge_crowd(struct crowd *crowd, int64_t now)
{
	struct crowd_memory *memory = crowd->memory;
	struct facts facts;
	struct match match;

	if (now - memory->newer.time >= 2 * TALLY_SPAN) {
		memory->older = memory->newer;
		memory->newer = (struct census){ now, crowd->size };
	}
	crowd_facts(&facts, crowd, now);

	const struct rule *rule = rules_apply(&facts, &match);

	standing_update(&memory->standing, rule, match, memory->from_start, now);
	memory->from_start &= rule != NULL;
}

void crowds_judge(struct crowds *crowds, const struct tracker *tracker)
{
	int64_t now = tracker->time.mono;

	recall(crowds);
	for (size_t i = 0; i < crowds->list.len; i++) {
		struct crowd *crowd = &crowds->list.items[i];

		if (!crowd->memory && crowd->size >= (crowd->unclosed ? LEAK_MIN : CHURN_MIN)) {
			crowd->memory = MEM_NEW(struct crowd_memory);
			*crowd->memory = (struct crowd_memory){
				.key = crowd->key,
				.older = { now, crowd->size },
				.newer = { now, crowd->size },
				.from_start = tracker->sample == 1,
			};
			*VEC_PUSH(&crowds->memories) = crowd->memory;
		}
		if (crowd->memory)
			judge_crowd(crowd, now);
	}
}

void crowds_free(struct crowds *crowds)
{
	for (size_t i = 0; i < crowds->memories.len; i++)
		free(crowds->memories.items[i]);
	free(crowds->memories.items);
	free(crowds->list.items);
	map_free(&crowds->by_key);
	*crowds = (struct crowds){ 0 };
}
