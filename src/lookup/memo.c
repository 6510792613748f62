#include "memo.h"

bool same_question(const struct question *a, const struct question *b)
{
	return a->fact == b->fact && a->netns == b->netns && a->key == b->key &&
	       (a->name && b->name ? !strcmp(a->name, b->name) : a->name == b->name);
}

/* The entry, or NULL with *key set to where it belongs. */
static const struct memo_entry *probe(const struct memo *memo, const struct question *question,
				      uint64_t *key)
{
	*key = hash_u64((uint64_t)question->netns << 32 | question->fact) ^ question->key;
	if (question->name)
		*key = hash_bytes(*key, question->name, strlen(question->name));
	for (uint32_t at; (at = map_get(&memo->positions, *key)) != MAP_NONE; ++*key)
		if (same_question(&memo->entries.items[at].question, question))
			return &memo->entries.items[at];
	return NULL;
}

const struct memo_entry *memo_get(const struct memo *memo, const struct question *question)
{
	uint64_t key;

	return probe(memo, question, &key);
}

const char *memo_put(struct memo *memo, const struct question *question, struct str answer)
{
	uint64_t key;
	const struct memo_entry *earlier = probe(memo, question, &key);
	struct memo_entry entry = { .question = *question };

	if (earlier)
		return earlier->answer;
	if (question->name)
		entry.question.name =
			arena_dup(&memo->strings, question->name, strlen(question->name));
	if (answer.ptr)
		entry.answer = arena_dup(&memo->strings, answer.ptr, answer.len);
	map_add(&memo->positions, key, (uint32_t)memo->entries.len);
	*VEC_PUSH(&memo->entries) = entry;
	return entry.answer;
}

void memo_free(struct memo *memo)
{
	free(memo->entries.items);
	map_free(&memo->positions);
	arena_free(&memo->strings);
	*memo = (struct memo){ 0 };
}
