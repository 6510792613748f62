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
	return digest;
}

enum event changes_judge(struct changes *changes, const struct tracker *tracker,
			 const struct tracked *entry)
{
	if (entry->sighting == SIGHTING_MISSED || !(entry->selected || entry->was_selected))
		return EVENT_NONE;
	if (entry->sighting == SIGHTING_CLOSED)
		return entry->row.event;
	if (!entry->selected)
		return EVENT_CHANGED;
	while (changes->digests.len <= entry->id)
		*VEC_PUSH(&changes->digests) = 0;

	uint64_t before = changes->digests.items[entry->id];
	uint64_t digest = digest_of(changes, &entry->row);

	changes->digests.items[entry->id] = digest;
	if (tracker->sample == 1 || entry->row.event == EVENT_OPENED)
		return entry->row.event;
	return entry->was_selected && digest == before ? EVENT_NONE : EVENT_CHANGED;
}

void changes_free(struct changes *changes)
{
	free(changes->watched.items);
	free(changes->digests.items);
}
