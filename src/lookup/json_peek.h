/*
 * Picks values out of the JSON files of container runtimes, without building a tree. A value is
 * its text in the document; it is empty if there is no such value. Any bytes are safe to pass.
 */
#pragma once

#include "base/str.h"

struct str json_peek_member(struct str object, const char *key);
/* Gives the elements of an array one by one. *at starts at 0. */
struct str json_peek_next(struct str array, size_t *at);
/* What stands between the quotes of a string, escapes and all. */
struct str json_peek_string(struct str value);
