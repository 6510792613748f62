/* Numbers with units, as people type them: 64k, 1MiB, 50ms, 10Mbps, 2%. */
#pragma once

#include "base/error.h"

enum quantity_kind {
	QUANTITY_NUMBER,
	QUANTITY_BYTES,
	QUANTITY_DURATION, /* to microseconds; needs its unit unless 0 */
	QUANTITY_SECONDS,  /* the same, but a bare number is seconds */
	QUANTITY_BYTE_RATE,
	QUANTITY_EVENT_RATE,
	QUANTITY_PERCENT,
};

/* Gives the value in its base unit, never negative. The error says what would have worked. */
int quantity_parse(const char *text, enum quantity_kind kind, long double *value,
		   struct error *err);
