/* Quantities for reading: three significant digits and a unit that a filter would accept. */
#pragma once

#include "base/buf.h"

void scale_put_bytes(struct buf *out, double bytes);		/* 512B, 97.2KiB */
void scale_put_bit_rate(struct buf *out, double bytes_per_sec); /* 8.01Mbps */
void scale_put_usec(struct buf *out, double usec);		/* 12us, 20.1ms, 8s, 2.5min, 3h */
void scale_put_number(struct buf *out, double number);		/* 0.25, 406, 12.6k */
