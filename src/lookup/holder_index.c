#include "holder_index.h"

enum {
	STEPS_PER_BREATH = 1 << 15
};

static void select_socket(struct holder_index *index, uint32_t inode)
{
	if (target_is_socket(inode))
		map_add(&index->ids, inode, (uint32_t)index->ids.len);
}

void holder_index_select(struct holder_index *index, const uint32_t *inodes, size_t count)
{
	map_reserve(&index->ids, count);
	for (size_t i = 0; i < count; i++)
		select_socket(index, inodes[i]);
}

void holder_index_select_all(struct holder_index *index, const fd_tables *tables)
{
	size_t count = 0;

	for (size_t i = 0; i < tables->len; i++)
		count += tables->items[i].open;
	map_reserve(&index->ids, count);
	for (size_t i = 0; i < tables->len; i++)
		for (uint32_t fd = 0; fd < tables->items[i].len; fd++)
			select_socket(index, tables->items[i].slots[fd].target);
}

struct match {
	uint32_t id, fd;
};

struct matches {
	VEC(struct match) all;
	struct run {
		size_t from, to;
	} * of_table;
};

static void match_table(const struct holder_index *index, struct fd_table *table,
			struct matches *matches, const struct breather *breather)
{
	for (uint32_t fd = 0; fd < table->len; fd++) {
		uint32_t target = table->slots[fd].target;
		uint32_t id = target_is_socket(target) ? map_get(&index->ids, target) : MAP_NONE;

		if (id == MAP_NONE)
			continue;
		table->slots[fd].watched = true;
		*VEC_PUSH(&matches->all) = (struct match){ id, fd };
		if (matches->all.len % STEPS_PER_BREATH == 0)
			breathe(breather);
	}
}

/* Leaves in `ends` where each socket's holders begin, and returns how many there are in all. */
static size_t make_room(struct holder_index *index, const struct matches *matches, size_t tables)
{
	size_t total = 0;

	index->unheld = 0;
	for (size_t i = 0; i < tables; i++)
		for (size_t at = matches->of_table[i].from; at < matches->of_table[i].to; at++)
			index->ends[matches->all.items[at].id]++;
	for (size_t id = 0; id < index->ids.len; id++) {
		size_t count = index->ends[id];

		index->ends[id] = (uint32_t)total;
		index->unheld += !count;
		total += count;
	}
	if (total > UINT32_MAX)
		mem_exhausted();
	return total;
}

/* A counting sort, which keeps each socket's holders in the order of the tables. */
void holder_index_fill(struct holder_index *index, struct holder_index *serving, fd_tables *tables,
		       const struct breather *breather)
{
	struct matches matches = { .of_table = mem_alloc(tables->len, sizeof(struct run)) };
	struct run run = { 0 };

	/* Most sockets have one holder, and growing by steps would leave holes in the heap. */
	matches.all.cap = index->ids.len;
	matches.all.items = mem_resize(NULL, matches.all.cap, sizeof(struct match));
	for (size_t i = 0; i < tables->len; i++) {
		if (!tables->items[i].shared) {
			run.from = matches.all.len;
			match_table(index, &tables->items[i], &matches, breather);
			run.to = matches.all.len;
		}
		matches.of_table[i] = run;
	}
	free(serving->holders);
	serving->holders = NULL;
	free(index->ends);
	index->ends = mem_alloc(index->ids.len, sizeof(*index->ends));
	index->holders =
		mem_resize(NULL, make_room(index, &matches, tables->len), sizeof(struct holder));
	for (size_t i = 0; i < tables->len; i++) {
		struct holder holder = { tables->items[i].pid, tables->items[i].tid };

		memcpy(holder.name, tables->items[i].name, sizeof(holder.name));
		for (size_t at = matches.of_table[i].from; at < matches.of_table[i].to; at++) {
			holder.fd = (int32_t)matches.all.items[at].fd;
			index->holders[index->ends[matches.all.items[at].id]++] = holder;
		}
	}
	free(matches.all.items);
	free(matches.of_table);
}

void holder_index_free(struct holder_index *index)
{
	map_free(&index->ids);
	free(index->ends);
	free(index->holders);
	*index = (struct holder_index){ 0 };
}

bool holder_index_is_unheld(const struct holder_index *index, uint32_t inode)
{
	uint32_t id = map_get(&index->ids, inode);

	return id != MAP_NONE && index->ends[id] == (id ? index->ends[id - 1] : 0);
}

struct holders holder_index_get(const struct holder_index *index, uint32_t inode)
{
	uint32_t id = map_get(&index->ids, inode);

	if (id == MAP_NONE)
		return (struct holders){ 0 };

	uint32_t start = id ? index->ends[id - 1] : 0;

	return (struct holders){ index->holders + start, index->ends[id] - start };
}
