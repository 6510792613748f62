/* What a row is ordered by. */
#pragma once

#include "query/order.h"

/* Severities go by weight, where the alphabet would put ok between info and slow. */
static inline enum type key_type(const struct order_key *key)
{
	return key->id == F_severity ? TYPE_NUMBER : fields[key->id]->type;
}

static inline struct value key_value(const struct order_key *key, const struct row *row)
{
	struct value value = field_get(key->id, row);
	uint64_t weight = 0;

	if (key->id != F_severity || !value.present)
		return value;
	while (weight < SEVERITY_STUCK && !str_equal(value.text, str_of(severity_names[weight])))
		weight++;
	return value_of_u64(weight);
}
