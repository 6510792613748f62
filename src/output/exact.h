/* Values for programs to read: what CSV, JSON and Prometheus spell alike. */
#pragma once

#include "field/field.h"

/*
 * Harmless text from which the bytes can be had back: \\ is a backslash and \xNN any byte. The NUL
 * that starts an abstract path reads @, so an @ that starts another path reads \x40.
 */
void exact_put_text(struct buf *out, enum type type, struct str text);
void exact_put_hex_byte(struct buf *out, char byte);
/* Never with an exponent, and with at most six decimals. */
void exact_put_real(struct buf *out, double number);
/* With six decimals. */
void exact_put_seconds(struct buf *out, uint64_t usec);
