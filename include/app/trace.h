/* What --trace's value means. */
#pragma once

#include "app/options.h"
#include "model/trace.h"

/*
 * A list such as "cwnd,reset", or "" for the default. Returns bits of enum trace_kind, or -EINVAL.
 */
int trace_parse_kinds(const char *list, struct error *err);

/* The columns of a trace without --columns, as a list with commas. */
const char *trace_default_columns(const struct options *options);
