#include "track/changes.h"

#include "field/field.h"

static uint64_t digest_of(const struct changes *changes, const struct row *row)
{
	uint64_t digest = 0;

	for (size_t i = 0; i < changes->watched.len; i++) {
		const struct field *field = fields[changes->watched.items[i]];
		struct value value = field_get(changes->watched.items[i], row);

		/* A rate is absent at first sight, and that it then reads 0 is no news. */
		if (field->needs & NEED_PAST && !type_is_text(field->type) &&
		    value_number(field->type, value) == 0)
			value = VALUE_ABSENT;
		digest = value_hash(digest, field->type, value);
	}
	return digest | 1;
}

enum event changes_judge(struct changes *changes, const struct tracker *tracker,
			 const struct tracked *entry, bool followed)
{
	if (entry->sighting == SIGHTING_MISSED)
		return EVENT_NONE;
	while (changes->digests.len <= entry->id)
		*VEC_PUSH(&changes->digests) = 0;

	uint64_t *digest = &changes->digests.items[entry->id];
	uint64_t before = *digest;

	*digest =
		followed && entry->sighting == SIGHTING_SEEN ? digest_of(changes, &entry->row) : 0;
	if (!followed && !before)
		return EVENT_NONE;
	if (tracker->sample == 1 || entry->row.event != EVENT_NONE)
		return entry->row.event;
	return *digest == before ? EVENT_NONE : EVENT_CHANGED;
}

void changes_free(struct changes *changes)
{
	free(changes->watched.items);
	free(changes->digests.items);
}
