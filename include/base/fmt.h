/*
 * Numbers and addresses as text, without printf. Each function writes at most FMT_MAX bytes at
 * `at`, adds no NUL, and returns the end. The text is what printf or inet_ntop would give.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
	FMT_MAX = 48
};

char *fmt_u64(char *at, uint64_t value);
char *fmt_i64(char *at, int64_t value);
char *fmt_padded(char *at, uint64_t value, int digits); /* %0*u, up to 20 digits */
char *fmt_hex(char *at, uint64_t value);
char *fmt_thousandths(char *at, uint64_t value);	 /* %g of value / 1000 */
char *fmt_general(char *at, double value, int digits);	 /* %.*g, 1 to 9 digits */
char *fmt_fixed(char *at, double value, int decimals);	 /* %.*f, 0 to 9 decimals, below 1e30 */
char *fmt_ip(char *at, const void *address, size_t len); /* len is 4 or 16 */
