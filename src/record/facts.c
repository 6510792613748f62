#include "facts.h"

enum {
	TEXT_MAX = 64 << 10 /* a longer name or answer is cut */
};

static uint64_t question_hash(const struct question *question)
{
	uint64_t hash = hash_u64(hash_u64((uint64_t)question->fact << 32 | question->netns) +
				 question->key);

	return question->name ? hash_bytes(hash, question->name, strlen(question->name)) : hash;
}

struct known_fact *facts_find(const struct facts *facts, const struct question *question)
{
	uint32_t position = map_get(&facts->positions, question_hash(question));

	return position == MAP_NONE ? NULL : &facts->list.items[position];
}

struct known_fact *facts_add(struct facts *facts, const struct question *question)
{
	uint32_t position =
		map_add(&facts->positions, question_hash(question), (uint32_t)facts->list.len);

	if (position != MAP_NONE)
		return &facts->list.items[position];

	struct known_fact *fact = VEC_PUSH(&facts->list);

	*fact = (struct known_fact){ .question = *question };
	if (question->name)
		fact->question.name = mem_strdup(question->name);
	return fact;
}

void facts_free(struct facts *facts)
{
	for (size_t i = 0; i < facts->list.len; i++) {
		free((char *)facts->list.items[i].question.name);
		free(facts->list.items[i].answer);
	}
	free(facts->list.items);
	map_free(&facts->positions);
	*facts = (struct facts){ 0 };
}

static void put_string(struct buf *out, const char *text)
{
	if (text)
		put_text(out, (struct str){ text, strnlen(text, TEXT_MAX) });
}

void fact_put(struct buf *out, const struct known_fact *fact)
{
	put_number(out, fact->question.fact);
	put_number(out, (fact->answer ? FACT_ANSWERED : 0) | (fact->fleeting ? FACT_FLEETING : 0) |
				(fact->question.name ? FACT_NAMED : 0));
	put_number(out, fact->question.netns);
	put_number(out, fact->question.key);
	put_string(out, fact->question.name);
	put_string(out, fact->answer);
}

static char *read_string(struct reader *reader, size_t *cost)
{
	struct str text = read_text(reader);

	text.len = MIN(text.len, TEXT_MAX);
	*cost += text.len;
	return mem_dup(text.ptr, text.len);
}

size_t facts_read(struct facts *facts, struct reader *reader, uint64_t sample)
{
	size_t cost = FACT_COST;
	uint64_t kind = read_number(reader);
	uint64_t flags = read_number(reader);
	struct question question = { .fact = (enum fact)MIN(kind, FACT_COUNT) };

	question.netns = (uint32_t)read_number(reader);
	question.key = read_number(reader);

	AUTO_FREE char *name = flags & FACT_NAMED ? read_string(reader, &cost) : NULL;

	question.name = name;

	struct known_fact *fact = facts_add(facts, &question);

	free(fact->answer);
	fact->answer = flags & FACT_ANSWERED ? read_string(reader, &cost) : NULL;
	fact->fleeting = flags & FACT_FLEETING;
	fact->sample = sample;
	return cost;
}
