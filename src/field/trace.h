#pragma once

#include "field/field.h"

/* A trace event's own value for a field. False if the field is read as on any other row. */
bool trace_field_get(enum field_id id, const struct row *row, struct value *value);
