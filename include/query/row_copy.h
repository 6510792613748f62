/* Copies of socket rows that outlive the dump, each in one piece of memory. */
#pragma once

#include "model/row.h"

size_t row_copy_size(const struct row *row);
/*
 * Copies the row, its message, its past and its peer to `room`, which is aligned for a row. MD5
 * keys stay in, so the copy must go nowhere but to a format, which may be told to show them.
 */
const struct row *row_copy(const struct row *row, void *room);
