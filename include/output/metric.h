/* Pieces of Prometheus's text format. A sample is its name, any labels, then metric_put_value(). */
#pragma once

#include "field/field.h"

/* The HELP and TYPE lines. kind is "gauge" or "counter", and help is one line of our own. */
void metric_put_family(struct buf *out, const char *name, const char *kind, const char *help);
/* Opens the braces or goes on within them. Different values stay different; absent is left out. */
void metric_put_label(struct buf *out, const char *name, enum type type, struct value value);
/* Ends the line with a present number, in seconds for times and as a ratio for shares. */
void metric_put_value(struct buf *out, enum type type, struct value value);
