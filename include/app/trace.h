/* What --trace's value means. */
#pragma once

#include "app/options.h"
#include "model/trace.h"

/* Whether the text is a list of kinds, such as "cwnd,reset". */
bool trace_names_kinds(const char *text);

/* The columns of a trace without --columns, as a list with commas. */
const char *trace_default_columns(const struct options *options);
