/* cmocka, with what it needs before it, and a seeded source of numbers. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/map.h"

static inline uint64_t next_random(uint64_t *seed)
{
	return hash_u64(++*seed);
}

/* Of any magnitude, so that short numbers are as likely as long ones. */
static inline uint64_t random_magnitude(uint64_t *seed)
{
	uint64_t shift = next_random(seed) % 64;

	return next_random(seed) >> shift;
}
