/* One message as its difference from another of the same length. */
#pragma once

#include "wire.h"

/* Appends, for each group of words, a mask and the changes. before may be NULL, for zeros. */
void delta_put(struct buf *out, const struct nlmsghdr *before, const struct nlmsghdr *after);
/* Applies what delta_put() has made, to a copy of `before` that is padded to whole words. */
void delta_patch(struct nlmsghdr *msg, struct str delta);
/* Deals what delta_put() made for a message of that length out to COLUMNS columns. */
void delta_scatter(struct buf *columns, const char *delta, size_t message_len);
/* The message's memory must be padded to whole words. False if the columns do not fit it. */
bool delta_apply(struct nlmsghdr *msg, struct reader *columns);
