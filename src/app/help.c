/* What the option table and the field table say to people and to shells. */
#include "app/trace.h"
#include "option_table.h"

enum {
	HELP_COLUMN = 28
};

static const char introduction[] =
	"Usage: sockq [OPTION]... [state STATE]... [FILTER]\n"
	"Lists sockets as ss does, watches them live, and says why one is stuck or slow.\n";

static const char filters_and_examples[] =
	"\nFilters\n"
	"  state S, exclude S        established, listening, time-wait, ..., or a group:\n"
	"                            all, connected, synchronized, bucket, big\n"
	"  src, dst HOST[:PORT]      10.0.0.0/8, [::1]:80, example.org, unix:/run/*\n"
	"  sport, dport OP PORT      OP is = != < <= > >=, or eq ne lt le gt ge\n"
	"  :PORT, port, host         either end\n"
	"  FIELD OP VALUE            any of --list-fields; ~ matches a regular expression\n"
	"  and, or, not, ( )         and and or are equal, and group from the left\n"
	"\nExamples\n"
	"  sockq -tlnp                                   who listens\n"
	"  sockq -W :8080                                both ends' queues, live\n"
	"  sockq -ti 'rtt > 50ms and process = nginx'    any field in the filter\n"
	"  sockq -ta --group-by state,process            who holds what\n"
	"  sockq --why                                   what is stuck, and whose fault\n"
	"  sockq --record night.sockq                    later: --replay night.sockq -W\n"
	"\nThe manual is \"man sockq\".\n";

static void put_option(struct buf *out, const struct option_spec *spec)
{
	size_t start = out->len;

	if (spec->letter)
		buf_printf(out, "  -%c, --%s", spec->letter, spec->name);
	else
		buf_printf(out, "      --%s", spec->name);
	if (spec->value)
		buf_printf(out, spec->optional ? "[=%s]" : " %s", spec->value);
	buf_fill(out, ' ', HELP_COLUMN - MIN(out->len - start, HELP_COLUMN - 1));
	buf_printf(out, "%s\n", spec->help);
}

void options_put_help(struct buf *out)
{
	buf_puts(out, introduction);
	for (const struct option_spec *spec = option_table; spec < option_table + option_count;
	     spec++) {
		if (!spec->name)
			buf_printf(out, "\n%s\n", spec->help);
		else if (spec->help)
			put_option(out, spec);
	}
	buf_puts(out, filters_and_examples);
}

void options_put_version(struct buf *out)
{
	buf_puts(out, "sockq " SOCKQ_VERSION "\n");
}

static void put_options(struct buf *out)
{
	for (const struct option_spec *spec = option_table; spec < option_table + option_count;
	     spec++) {
		if (!spec->name || !spec->help)
			continue;

		const char *mark = spec->value && !spec->optional ? "=" : "";

		if (spec->letter)
			buf_printf(out, "-%c%s\t%s\n", spec->letter, mark, spec->help);
		buf_printf(out, "--%s%s\t%s\n", spec->name, mark, spec->help);
	}
}

static void put_list(struct buf *out, const char *const *words)
{
	for (; *words; words++)
		buf_printf(out, "%s\n", *words);
}

static void put_fields(struct buf *out)
{
	for (enum field_id id = 0; id < FIELD_COUNT; id++)
		buf_printf(out, "%s\t%s\n", fields[id]->name, fields[id]->help);
}

bool options_put_words(struct buf *out, const char *kind)
{
	if (strcmp(kind, "options") == 0)
		put_options(out);
	else if (strcmp(kind, "fields") == 0)
		put_fields(out);
	else if (strcmp(kind, "formats") == 0)
		put_list(out, format_names);
	else if (strcmp(kind, "colors") == 0)
		put_list(out, color_names);
	else if (strcmp(kind, "trace") == 0)
		put_list(out, trace_kind_names);
	else
		return query_put_words(out, kind);
	return true;
}
