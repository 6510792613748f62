/* Every option, declared once for the parser, --help and the completions. */
#pragma once

#include "app/options.h"

struct option_spec;

typedef int option_fn(struct options *options, const struct option_spec *spec, const char *value,
		      struct error *err);

struct option_spec {
	const char *name; /* NULL on a heading of --help, whose text is in `help` */
	char letter;
	const char *value; /* its name in --help; NULL if the option takes none */
	option_fn *apply;
	size_t offset;	  /* in struct options, for the functions that just store */
	const char *help; /* NULL hides it */
	bool of_ss;	  /* its abbreviations win over those of our own options */
	bool optional;	  /* the value must be attached with = */
};

extern const struct option_spec option_table[];
extern const size_t option_count;

/* As --format and --color spell them, in the order of their enums; NULL ends each. */
extern const char *const format_names[];
extern const char *const color_names[];

int options_check(const struct options *options, struct error *err);
