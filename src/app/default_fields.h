#pragma once

#include "app/options.h"
#include "query/field_list.h"

/* Adds what a socket's row shows without --columns, following -i, -m, -e and their kin. */
void default_fields_of_socket(struct field_list *list, const struct options *options,
			      const struct selection *selection);
/* Adds what a group's row then shows besides its keys and its count. */
void default_fields_of_group(struct field_list *list, const struct options *options);
