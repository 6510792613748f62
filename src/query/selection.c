#include "selection.h"

#include <strings.h>

#include "advice.h"

#define S(name) BIT(STATE_##name)
#define P(name) BIT(PROTO_##name)
#define FAMILY_BIT(family) (UINT64_C(1) << (family))

#define STATES_BUCKET (S(SYN_RECV) | S(TIME_WAIT))
#define STATES_CONNECTED (STATES_ALL & ~(S(LISTEN) | S(CLOSE) | S(BOUND_INACTIVE)))
#define STATES_DEFAULT (STATES_CONNECTED & ~STATES_BUCKET)

#define PROTOS_UNIX (P(UNIX_STREAM) | P(UNIX_DGRAM) | P(UNIX_SEQPACKET))
#define PROTOS_ALL ((BIT(PROTO_COUNT) - 1) & ~P(TIPC))
#define PROTOS_INQUIRY (P(TCP) | P(UDP) | PROTOS_UNIX)

struct keyword {
	const char *name, *alias;
	uint32_t value;
};

static const struct keyword table_words[] = {
	{ "all", NULL, PROTOS_ALL },
	{ "inet", NULL, PROTOS_INET },
	{ "tcp", NULL, P(TCP) },
	{ "mptcp", NULL, P(MPTCP) },
	{ "udp", NULL, P(UDP) },
	{ "dccp", NULL, P(DCCP) },
	{ "sctp", NULL, P(SCTP) },
	{ "raw", NULL, P(RAW) },
	{ "unix", NULL, PROTOS_UNIX },
	{ "unix_stream", "u_str", P(UNIX_STREAM) },
	{ "unix_dgram", "u_dgr", P(UNIX_DGRAM) },
	{ "unix_seqpacket", "u_seq", P(UNIX_SEQPACKET) },
	{ "packet", NULL, P(PACKET_RAW) | P(PACKET_DGRAM) },
	{ "packet_raw", "p_raw", P(PACKET_RAW) },
	{ "packet_dgram", "p_dgr", P(PACKET_DGRAM) },
	{ "netlink", "nl", P(NETLINK) },
	{ "vsock", NULL, P(VSOCK_STREAM) | P(VSOCK_DGRAM) },
	{ "vsock_stream", "v_str", P(VSOCK_STREAM) },
	{ "vsock_dgram", "v_dgr", P(VSOCK_DGRAM) },
	{ "tipc", NULL, P(TIPC) },
	{ "xdp", NULL, P(XDP) },
	{ NULL },
};

static const struct keyword family_words[] = {
	{ "inet", "ipv4", AF_INET },
	{ "inet6", "ipv6", AF_INET6 },
	{ "link", "packet", AF_PACKET },
	{ "unix", NULL, AF_UNIX },
	{ "netlink", NULL, AF_NETLINK },
	{ "vsock", NULL, AF_VSOCK },
	{ "tipc", NULL, AF_TIPC },
	{ "xdp", NULL, AF_XDP },
	{ NULL },
};

static const struct keyword state_words[] = {
	{ "established", "estab", S(ESTABLISHED) },
	{ "syn-sent", NULL, S(SYN_SENT) },
	{ "syn-recv", "syn-rcv", S(SYN_RECV) },
	{ "fin-wait-1", NULL, S(FIN_WAIT_1) },
	{ "fin-wait-2", NULL, S(FIN_WAIT_2) },
	{ "time-wait", NULL, S(TIME_WAIT) },
	{ "unconnected", "unconn", S(CLOSE) },
	{ "closed", "close", S(CLOSE) },
	{ "close-wait", NULL, S(CLOSE_WAIT) },
	{ "last-ack", NULL, S(LAST_ACK) },
	{ "listening", "listen", S(LISTEN) },
	{ "closing", NULL, S(CLOSING) },
	{ "bound-inactive", NULL, S(BOUND_INACTIVE) },
	{ "unknown", NULL, S(UNKNOWN) },
	{ "all", NULL, STATES_ALL },
	{ "connected", NULL, STATES_CONNECTED },
	{ "synchronized", NULL, STATES_CONNECTED & ~S(SYN_SENT) },
	{ "bucket", NULL, STATES_BUCKET },
	{ "big", NULL, STATES_ALL & ~STATES_BUCKET },
	{ NULL },
};

/* Letter case is free, and _ is the same as -, so netstat's TIME_WAIT works. */
static bool spells(const char *known, struct str typed)
{
	if (!known || strlen(known) != typed.len)
		return false;
	for (size_t i = 0; i < typed.len; i++)
		if (strncasecmp(known + i, typed.ptr + i, 1) != 0 &&
		    !(strchr("-_", known[i]) && strchr("-_", typed.ptr[i])))
			return false;
	return true;
}

static int keyword_find(const struct keyword *words, const char *what, struct str typed,
			uint32_t *value, struct error *err)
{
	AUTO_ADVICE advice = { .nearest.typed = typed };

	for (const struct keyword *word = words; word->name; word++) {
		if (spells(word->name, typed) || spells(word->alias, typed)) {
			*value = word->value;
			return 0;
		}
	}
	for (const struct keyword *word = words; word->name; word++)
		advice_add(&advice, word->name);
	return error_usage(err, "unknown %s \"%.*s\"; %s", what, (int)MIN(typed.len, 60), typed.ptr,
			   advice_text(&advice));
}

static void put_keywords(struct buf *out, const struct keyword *word)
{
	for (; word->name; word++)
		buf_printf(out, "%s\n", word->name);
}

void selection_put_tables(struct buf *out)
{
	put_keywords(out, table_words);
}

void selection_put_families(struct buf *out)
{
	put_keywords(out, family_words);
}

void selection_put_states(struct buf *out)
{
	put_keywords(out, state_words);
}

int states_parse(const char *name, uint32_t *states, struct error *err)
{
	return keyword_find(state_words, "state", str_of(name), states, err);
}

uint32_t tables_of_family(int family)
{
	uint32_t tables = 0;

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (table_info[table].family == (family == AF_INET6 ? AF_INET : family))
			tables |= BIT(table);
	return tables;
}

static uint32_t protos_of_family(int family)
{
	uint32_t tables = tables_of_family(family);

	return tables == TABLES_INET ? PROTOS_INET : table_info[__builtin_ctz(tables)].protos;
}

static uint32_t default_states_of(uint32_t protos)
{
	if (protos == P(UDP) || protos == P(RAW))
		return S(ESTABLISHED);
	if (protos & (P(PACKET_RAW) | P(NETLINK) | P(XDP)))
		return S(CLOSE);
	return protos == P(TIPC) ? S(ESTABLISHED) | S(LISTEN) | S(CLOSE) : STATES_DEFAULT;
}

void selection_add_table(struct selection_flags *flags, const char *name)
{
	for (enum table table = 0; table < TABLE_COUNT; table++) {
		if (strcmp(table_info[table].name, name) != 0)
			continue;
		flags->protos |= table_info[table].protos;
		flags->named |= table_info[table].protos;
		flags->default_states |= default_states_of(table_info[table].protos);
		flags->any_table = true;
	}
}

int selection_add_family(struct selection_flags *flags, const char *name, struct error *err)
{
	uint32_t family = 0;
	int result = keyword_find(family_words, "family", str_of(name), &family, err);

	if (result < 0)
		return result;
	flags->families |= FAMILY_BIT(family);
	flags->last_family = (int)family;
	flags->default_states |= default_states_of(protos_of_family((int)family));
	flags->any_family = true;
	return 0;
}

static int add_query_item(struct selection_flags *flags, struct str item, struct error *err)
{
	uint32_t protos = 0;
	size_t removes = item.len && item.ptr[0] == '!';
	int result =
		keyword_find(table_words, "table",
			     (struct str){ item.ptr + removes, item.len - removes }, &protos, err);

	if (result < 0)
		return result;
	flags->protos = removes ? flags->protos & ~protos : flags->protos | protos;
	if (protos != PROTOS_ALL && protos != PROTOS_INET)
		flags->named |= protos;
	return 0;
}

int selection_add_query(struct selection_flags *flags, const char *list, struct error *err)
{
	if (!flags->queried)
		flags->protos = flags->named = 0;
	flags->queried = flags->any_table = true;
	for (const char *at = list;; at++) {
		at += strspn(at, " ");

		struct str item = { at, strcspn(at, ",") };

		at += item.len;
		while (item.len && item.ptr[item.len - 1] == ' ')
			item.len--;

		int result = add_query_item(flags, item, err);

		if (result < 0 || !*at)
			return result;
	}
}

void selection_choose_tables(struct selection *selection, const struct selection_flags *flags,
			     enum query_defaults defaults)
{
	uint32_t usual = defaults == DEFAULTS_INQUIRY ? PROTOS_INQUIRY : PROTOS_ALL;
	bool ipv4 = flags->families & FAMILY_BIT(AF_INET);
	bool ipv6 = flags->families & FAMILY_BIT(AF_INET6);

	*selection = (struct selection){
		.protos = flags->any_table || flags->any_family ? flags->protos : usual,
		.named = flags->named & flags->protos,
		.ipv4 = ipv4 || !ipv6,
		.ipv6 = ipv6 || !ipv4,
	};
	for (uint64_t rest = flags->families; rest; rest &= rest - 1) {
		uint32_t protos = protos_of_family(__builtin_ctzll(rest));

		if (flags->protos & protos)
			continue;
		selection->protos |= protos & usual ? protos & usual : protos;
		if (protos != PROTOS_INET)
			selection->named |= protos;
	}
}

uint32_t selection_default_states(const struct selection_flags *flags)
{
	return flags->queried || !flags->default_states ? STATES_DEFAULT : flags->default_states;
}

uint32_t protos_of_tables(uint32_t tables)
{
	uint32_t protos = 0;

	for (enum table table = 0; table < TABLE_COUNT; table++)
		if (tables & BIT(table))
			protos |= table_info[table].protos;
	return protos;
}
