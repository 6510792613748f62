#pragma once

#include "model/row.h"

/* The socket's cgroup path, or NULL where that says nothing and its holder's must stand in. */
const char *row_own_cgroup(const struct row *row);
