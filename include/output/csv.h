/* Cells of CSV and TSV. The caller writes the separators, which are ',' or '\t'. */
#pragma once

#include "field/field.h"

/* Untrusted bytes as one cell on one line, which no spreadsheet takes for a formula. */
void csv_put_text(struct buf *out, struct str text, char separator);
/* Nothing if absent. A number is plain and in its base unit, and a time is in Unix seconds. */
void csv_put_value(struct buf *out, enum type type, struct value value, char separator);
