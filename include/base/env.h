#pragma once

#include <stdlib.h>

/* NULL if the variable is unset or empty. */
static inline const char *env_get(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value ? value : NULL;
}
