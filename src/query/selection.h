/* From table, family and state flags to a selection. */
#pragma once

#include "query/query.h"

/* Sets all but the states. */
void selection_choose_tables(struct selection *selection, const struct selection_flags *flags,
			     enum query_defaults defaults);
/* The states of a command line that names none. */
uint32_t selection_default_states(const struct selection_flags *flags);

/* A state or a group of them. Letter case is free. */
int states_parse(const char *name, uint32_t *states, struct error *err);

/* These put one word a line. */
void selection_put_tables(struct buf *out);
void selection_put_families(struct buf *out);
void selection_put_states(struct buf *out);

/* The tables that hold sockets of a family, as bits. */
uint32_t tables_of_family(int family);
uint32_t protos_of_tables(uint32_t tables);
