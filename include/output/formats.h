/* The formats that print any fields of a row. */
#pragma once

#include "output/ss_table.h"
#include "query/sinks.h"

struct layout {
	struct field_list columns;
	struct screen screen;
	bool header;
	bool exact;	/* text is not scaled */
	bool resolve;	/* an address reads as its host name, if it has one */
	bool oneline;	/* text stays in rows, however wide */
	bool processes; /* JSON lists every holder */
	bool threads;	/* and its thread */
	bool sparse;	/* a flush without rows prints no text header or JSON array */
};

struct sink *text_rows_new(const struct layout *layout, struct writer *writer);
/* One array on one line for each flush, or else one object a line. */
struct sink *json_rows_new(const struct layout *layout, bool as_array, struct writer *writer);
/* The separator is ',' or '\t'. */
struct sink *csv_rows_new(const struct layout *layout, char separator, struct writer *writer);

struct exposition {
	bool count_only;
	bool by_netns;	 /* labels the series of states and of listeners */
	bool by_process; /* labels the series of listeners */
	/* Further series, if it has totals: keys become labels and totals metrics. */
	struct grouping groups;
};

/* Whether Prometheus takes the field for a label, since it names something and measures nothing. */
bool prometheus_is_label(enum field_id id);
/* enum need */
uint32_t prometheus_needs(const struct exposition *exposition);
/* Takes sockets, and groups them itself. Each flush writes a whole exposition. */
struct sink *prometheus_new(const struct exposition *exposition, struct writer *writer);
