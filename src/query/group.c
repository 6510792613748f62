/* The sink behind --group-by and --count. */
#include "base/arena.h"
#include "base/map.h"
#include "query/sinks.h"
#include "sorted.h"

struct group {
	struct row row;
	uint64_t last_socket; /* so that one with several holders counts once */
	bool queues_in_bytes; /* listeners add nothing to them */
	struct cell cells[];  /* the keys, then the totals */
};

struct grouper {
	struct sink sink;
	struct sink *next;
	struct order order;
	uint64_t top;
	bool queues_in_bytes;
	bool by_holder;

	struct slot {
		enum field_id id;
		enum type type;
		enum summary summary;
	} slots[FIELD_COUNT];
	size_t key_count, slot_count;

	uint64_t sockets;
	struct value keys[FIELD_COUNT]; /* of the socket at hand */
	struct map index;
	VEC(const struct row *) rows;
	struct arena arena;
};

/* One socket as one of its holders sees it. The holder is NULL unless a key depends on it. */
struct member {
	const struct row *row;
	const struct holder *holder;
};

static struct value member_value(const struct member *member, enum field_id id)
{
	if (member->holder && fields[id]->of_holder)
		return fields[id]->of_holder(member->row, member->holder);
	return field_get(id, member->row);
}

static bool same_value(enum type type, struct value a, struct value b)
{
	return a.present == b.present && (!a.present || value_compare(type, a, b) == 0);
}

static struct value lasting_value(struct grouper *grouper, enum type type, struct value value)
{
	if (!value.present || !type_is_text(type))
		return value;
	if (type == TYPE_ADDRESS)
		value.text = address_unmapped(value.text);
	value.text.ptr = arena_dup(&grouper->arena, value.text.ptr, value.text.len);
	return value;
}

static uint64_t read_keys(struct grouper *grouper, const struct member *member)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < grouper->key_count; i++) {
		const struct slot *slot = &grouper->slots[i];
		struct value value = member_value(member, slot->id);

		/* CSV and Prometheus could not tell such a group from that of the absent. */
		if (value.present && type_is_text(slot->type) && !value.text.len)
			value = VALUE_ABSENT;
		grouper->keys[i] = value;
		hash = value_hash(hash, slot->type, value);
	}
	return hash;
}

static bool has_keys(const struct grouper *grouper, const struct group *group)
{
	for (size_t i = 0; i < grouper->key_count; i++)
		if (!same_value(grouper->slots[i].type, group->cells[i].value, grouper->keys[i]))
			return false;
	return true;
}

static struct group *add_group(struct grouper *grouper, struct host *host)
{
	struct group *group = arena_alloc(
		&grouper->arena, sizeof(*group) + grouper->slot_count * sizeof(struct cell));

	group->row = (struct row){
		.host = host,
		.cells = group->cells,
		.cell_count = (uint16_t)grouper->slot_count,
	};
	group->last_socket = 0;
	group->queues_in_bytes = grouper->queues_in_bytes;
	for (size_t i = 0; i < grouper->slot_count; i++) {
		const struct slot *slot = &grouper->slots[i];

		group->cells[i] = (struct cell){ .field = slot->id };
		if (i < grouper->key_count)
			group->cells[i].value =
				lasting_value(grouper, slot->type, grouper->keys[i]);
	}
	*VEC_PUSH(&grouper->rows) = &group->row;
	return group;
}

static struct group *find_group(struct grouper *grouper, const struct member *member)
{
	for (uint64_t hash = read_keys(grouper, member);; hash++) {
		uint32_t at = map_add(&grouper->index, hash, (uint32_t)grouper->rows.len);

		if (at == MAP_NONE)
			return add_group(grouper, member->row->host);

		struct group *group = CONTAINER_OF(grouper->rows.items[at], struct group, row);

		if (has_keys(grouper, group))
			return group;
	}
}

static void fold(const struct slot *slot, struct value *total, struct value value)
{
	if (slot->summary == SUMMARY_SAME) {
		total->present = total->present && same_value(slot->type, *total, value);
	} else if (!value.present) {
		return;
	} else if (!total->present) {
		*total = value;
	} else if (slot->summary == SUMMARY_MAX) {
		*total = value_compare(slot->type, value, *total) > 0 ? value : *total;
	} else if (type_is_real(slot->type)) {
		total->real += value.real;
	} else if (__builtin_add_overflow(total->u, value.u, &total->u)) {
		total->u = UINT64_MAX;
	}
}

static bool is_queue(const struct slot *slot)
{
	return slot->id == F_recv_q || slot->id == F_send_q;
}

/* The queues of a listener count connections, so they give way to the first that count bytes. */
static void count_bytes_from_now(const struct grouper *grouper, struct group *group)
{
	group->queues_in_bytes = true;
	for (size_t i = grouper->key_count; i < grouper->slot_count; i++)
		if (is_queue(&grouper->slots[i]))
			group->cells[i].value = VALUE_ABSENT;
}

static void add_member(struct grouper *grouper, const struct member *member)
{
	struct group *group = find_group(grouper, member);
	bool listens = member->row->sock.state == STATE_LISTEN;
	bool counted = group->last_socket == grouper->sockets;

	if (!listens && !group->queues_in_bytes)
		count_bytes_from_now(grouper, group);
	for (size_t i = grouper->key_count; i < grouper->slot_count; i++) {
		const struct slot *slot = &grouper->slots[i];

		if ((counted && slot->summary == SUMMARY_SUM) ||
		    (listens && group->queues_in_bytes && is_queue(slot)))
			continue;

		struct value value = member_value(member, slot->id);

		if (group->last_socket)
			fold(slot, &group->cells[i].value, value);
		else
			group->cells[i].value = lasting_value(grouper, slot->type, value);
	}
	group->last_socket = grouper->sockets;
}

static int group_add(struct sink *sink, const struct row *row, struct error *err)
{
	struct grouper *grouper = CONTAINER_OF(sink, struct grouper, sink);
	struct holders holders = grouper->by_holder ? row_holders(row) : (struct holders){ 0 };

	grouper->sockets++;
	if (!holders.count)
		add_member(grouper, &(struct member){ row, NULL });
	for (size_t i = 0; i < holders.count; i++)
		add_member(grouper, &(struct member){ row, &holders.items[i] });
	return 0;
}

static void add_empty_group(struct grouper *grouper, int64_t time)
{
	struct group *group = add_group(grouper, NULL);

	for (size_t i = 0; i < grouper->slot_count; i++) {
		if (grouper->slots[i].id == F_count)
			group->cells[i].value = value_of_u64(0);
		else if (grouper->slots[i].id == F_time)
			group->cells[i].value = value_of_u64((uint64_t)time);
	}
}

static int group_flush(struct sink *sink, int64_t time, struct error *err)
{
	struct grouper *grouper = CONTAINER_OF(sink, struct grouper, sink);

	if (!grouper->key_count && !grouper->rows.len)
		add_empty_group(grouper, time);

	int result = sorted_flush(&grouper->order, grouper->top, grouper->rows.items,
				  grouper->rows.len, grouper->next, time, err);

	grouper->rows.len = 0;
	map_clear(&grouper->index);
	arena_free(&grouper->arena);
	return result;
}

static void group_free(struct sink *sink)
{
	struct grouper *grouper = CONTAINER_OF(sink, struct grouper, sink);

	grouper->next->free(grouper->next);
	free(grouper->rows.items);
	map_free(&grouper->index);
	arena_free(&grouper->arena);
	free(grouper);
}

struct sink *group_new(const struct grouping *grouping, struct sink *next)
{
	struct grouper *grouper = MEM_NEW(struct grouper);
	struct field_list all = grouping->keys;

	grouper->sink = (struct sink){ group_add, group_flush, group_free };
	grouper->next = next;
	grouper->order = grouping->order;
	grouper->top = grouping->top;
	grouper->queues_in_bytes = grouping->queues_in_bytes;
	grouper->key_count = all.count;
	field_list_add_list(&all, &grouping->totals);
	FIELD_LIST_FOR_EACH(item, &all) {
		const struct field *field = fields[item->id];

		if (grouper->slot_count < grouper->key_count && field->of_holder)
			grouper->by_holder = true;
		grouper->slots[grouper->slot_count++] =
			(struct slot){ item->id, field->type, field_summary(item->id) };
	}
	return &grouper->sink;
}
