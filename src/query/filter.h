/* A parsed filter: a tree of tests. */
#pragma once

#include <locale.h>
#include <regex.h>

#include "base/arena.h"
#include "base/map.h"
#include "query/query.h"

enum op {
	OP_EQ,
	OP_NE,
	OP_LT,
	OP_LE,
	OP_GT,
	OP_GE,
	OP_MATCH,
	OP_NO_MATCH,
};

static inline bool op_is_order(enum op op)
{
	return op >= OP_LT && op <= OP_GE;
}

static inline bool op_is_pattern(enum op op)
{
	return op >= OP_MATCH;
}

static inline bool op_is_inverse(enum op op)
{
	return op == OP_NE || op == OP_NO_MATCH;
}

/* Bits of enum end. */
enum {
	ENDS_LOCAL = 1 << END_LOCAL,
	ENDS_PEER = 1 << END_PEER,
	ENDS_BOTH = ENDS_LOCAL | ENDS_PEER,
};

/* Both bounds belong to it. It is empty if low is above high. */
struct range {
	int64_t low, high;
};

#define IP_PORTS_ALL ((struct range){ 0, UINT16_MAX })

/* By name if there is one, since an index means nothing in another namespace. */
struct device {
	const char *name;
	uint32_t index;
};

struct ip_pattern {
	struct ip_pattern *next;
	struct ip_pattern *also;     /* must match too; each pattern of such a chain has one end */
	const struct device *device; /* from %NAME; may be NULL */
	struct range ports;
	uint8_t address[16]; /* 0 beyond the prefix */
	uint8_t len;	     /* 4 or 16; 0 for any address */
	uint8_t bits;
	uint8_t family; /* that the socket must have; 0 for either */
	uint8_t ends;
};

/* Matches if any pattern does. */
struct ip_set {
	struct ip_pattern *first, *last;
	struct ip_index *index; /* NULL while a walk is as fast */
};

/* An end of a socket that is not inet. */
struct end_pattern {
	uint32_t tables;
	int64_t protocol; /* of a netlink or packet socket; -1 for any */
	struct range ports;
	const struct device *device; /* may be NULL */
	const char *glob;	     /* for a unix name; may be NULL */
};

struct field_test {
	enum field_id id;
	enum op op; /* never an inverse one */
	struct value operand;
	bool fraction; /* the operand of a whole-numbered field lies just above operand.u */
	const regex_t *regex;
};

enum node_kind {
	NODE_AND,
	NODE_OR,
	NODE_WILDCARD,
	NODE_IP,
	NODE_END,
	NODE_DEVICE,
	NODE_MARK,
	NODE_CGROUP,
	NODE_AUTOBOUND,
	NODE_STATES,
	NODE_FIELD,
	NODE_SEARCH,
};

struct node {
	struct node *next; /* sibling */
	enum node_kind kind;
	uint16_t depth;
	uint8_t ends;
	bool negated; /* by "not" */
	bool inverse; /* by != or !~: like negated, but still false where the test does not apply */
	bool late;    /* cannot be decided before the dump has ended */
	union {
		struct {
			struct node *first, *last;
		} list;
		struct ip_set ips;
		struct end_pattern end;
		struct device device;
		struct {
			uint32_t value, mask;
		} mark;
		uint64_t cgroup;
		struct range ephemeral_ports;
		uint32_t states;
		struct field_test field;
		const char *search;
	};
};

static inline bool node_is_list(const struct node *node)
{
	return node->kind == NODE_AND || node->kind == NODE_OR;
}

/*
 * Only a run on a terminal loads a locale, and a pattern or a glob must select the same sockets
 * there as on a pipe. Returns what to give uselocale() afterwards. The C locale needs no freeing.
 */
static inline locale_t locale_use_bytes(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

struct filter {
	struct node *root;
	uint32_t needs;
	struct arena arena;
	VEC(regex_t *) regexes;
	VEC(struct ip_index *) indexes;
};

void *filter_alloc(struct filter *filter, size_t size); /* zeroed */
/* Whether it asks for more than states, tables and wildcards. Before filter_simplify(). */
bool filter_is_specific(const struct filter *filter);
/* Joins tests on addresses and ports into sets, and indexes the large ones. */
void filter_simplify(struct filter *filter);

/* Clears the bits of an address that lie beyond its prefix. */
void ip_address_mask(uint8_t address[16], unsigned bits);
void ip_set_add(struct ip_set *set, struct ip_pattern *pattern);
/* Once the set is complete. Gives a large one its index, which the filter owns. */
void ip_set_finish(struct ip_set *set, struct filter *filter);
void ip_index_free(struct ip_index *index);
/* For inet rows only. */
bool ip_set_matches(const struct ip_set *set, const struct row *row);

bool device_matches(const struct device *device, const struct row *row);
