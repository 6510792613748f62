#include "option_table.h"

#include <strings.h>

#include "app/trace.h"
#include "base/quantity.h"

#define SHORTEST_INTERVAL (10 * USEC_PER_MSEC)
/* Leaves room to add a clock reading. */
#define LARGEST_QUANTITY (INT64_MAX / 4)

const char *const format_names[] = { "text", "json", "jsonl", "csv", "tsv", "prometheus", NULL };
const char *const color_names[] = { "auto", "always", "never", NULL };

static void *member(struct options *options, const struct option_spec *spec)
{
	return (char *)options + spec->offset;
}

static int set_flag(struct options *options, const struct option_spec *spec, const char *value,
		    struct error *err)
{
	*(bool *)member(options, spec) = true;
	return 0;
}

static int set_text(struct options *options, const struct option_spec *spec, const char *value,
		    struct error *err)
{
	const char **text = member(options, spec);

	if (*text && strcmp(*text, value) != 0)
		return error_usage(err, "--%s is given twice", spec->name);
	if (!*value)
		return error_usage(err, "--%s needs a %s, and it is empty", spec->name,
				   spec->value);
	*text = value;
	return 0;
}

static int set_filter_file(struct options *options, const struct option_spec *spec,
			   const char *value, struct error *err)
{
	if (options->filter_file)
		return error_usage(err, "only one -F file can be given");
	return set_text(options, spec, value, err);
}

static int add_table(struct options *options, const struct option_spec *spec, const char *value,
		     struct error *err)
{
	selection_add_table(&options->selection, spec->name);
	return 0;
}

static int add_family(struct options *options, const struct option_spec *spec, const char *value,
		      struct error *err)
{
	if (!value)
		value = spec->letter == '4'   ? "inet"
			: spec->letter == '6' ? "inet6"
			: spec->letter == '0' ? "link"
					      : spec->name;
	if (strcmp(value, "help") != 0)
		return selection_add_family(&options->selection, value, err);
	options->help = true;
	return 0;
}

static int add_query(struct options *options, const struct option_spec *spec, const char *value,
		     struct error *err)
{
	return selection_add_query(&options->selection, value, err);
}

static int set_states(struct options *options, const struct option_spec *spec, const char *value,
		      struct error *err)
{
	options->selection.states = spec->letter == 'a'	  ? STATES_ALL
				    : spec->letter == 'l' ? BIT(STATE_LISTEN) | BIT(STATE_CLOSE)
							  : BIT(STATE_BOUND_INACTIVE);
	return 0;
}

static int parse_amount(const struct option_spec *spec, const char *text, enum quantity_kind kind,
			int64_t least, int64_t *amount, struct error *err)
{
	long double number = 0;
	int result = quantity_parse(text, kind, &number, err);

	if (!result && number > LARGEST_QUANTITY)
		result = error_invalid(err, "\"%s\" is too large", text);
	if (!result) {
		*amount = (int64_t)(number + 0.5L);
		if (kind == QUANTITY_NUMBER && number != *amount)
			result = error_invalid(err, "\"%s\" is not a whole number", text);
		else if (*amount < least)
			result = error_invalid(err, "\"%s\" is too small; the least is %s", text,
					       least == SHORTEST_INTERVAL ? "10ms" : "1");
	}
	if (!result)
		return 0;
	err->usage = true;
	return error_prefix(err, result, "--%s", spec->name);
}

static int set_count(struct options *options, const struct option_spec *spec, const char *value,
		     struct error *err)
{
	return parse_amount(spec, value, QUANTITY_NUMBER, 1, member(options, spec), err);
}

static int set_size(struct options *options, const struct option_spec *spec, const char *value,
		    struct error *err)
{
	return parse_amount(spec, value, QUANTITY_BYTES, 1, member(options, spec), err);
}

static int set_time(struct options *options, const struct option_spec *spec, const char *value,
		    struct error *err)
{
	options->interval_given |= spec->letter == 'I';
	return parse_amount(spec, value, QUANTITY_SECONDS, SHORTEST_INTERVAL, member(options, spec),
			    err);
}

static int set_wait(struct options *options, const struct option_spec *spec, const char *value,
		    struct error *err)
{
	set_flag(options, spec, value, err);
	return value ? parse_amount(spec, value, QUANTITY_SECONDS, 0, &options->wait_limit, err)
		     : 0;
}

static int set_trace(struct options *options, const struct option_spec *spec, const char *value,
		     struct error *err)
{
	int kinds = trace_parse_kinds(value ? value : "", err);

	options->trace = true;
	options->trace_kinds |= (uint32_t)MAX(kinds, 0);
	return MIN(kinds, 0);
}

static int add_bpf_map(struct options *options, const struct option_spec *spec, const char *value,
		       struct error *err)
{
	int64_t id = 0;
	int result = parse_amount(spec, value, QUANTITY_NUMBER, 1, &id, err);

	if (result)
		return result;
	if (id > UINT32_MAX)
		return error_usage(err, "--bpf-map-id: \"%s\" is too large", value);
	for (size_t i = 0; i < options->bpf_map_count; i++)
		if (options->bpf_map_ids[i] == id)
			return 0;
	if (options->bpf_map_count == BPF_MAP_IDS_MAX)
		return error_usage(err, "--bpf-map-id takes at most %d maps", BPF_MAP_IDS_MAX);
	options->bpf_map_ids[options->bpf_map_count++] = (uint32_t)id;
	return 0;
}

/* Returns the word's position. */
static int choose(const struct option_spec *spec, const char *value, const char *const *words,
		  struct error *err)
{
	AUTO_BUF all = { 0 };

	for (int i = 0; words[i]; i++) {
		if (strcasecmp(words[i], value) == 0)
			return i;
		buf_printf(&all, "%s%s", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
	}
	return error_usage(err, "--%s: \"%s\" is none of %s", spec->name, value, buf_cstr(&all));
}

static int set_format(struct options *options, const struct option_spec *spec, const char *value,
		      struct error *err)
{
	int choice = value ? choose(spec, value, format_names, err) : FORMAT_JSON;

	options->format = (enum format)MAX(choice, 0);
	options->format_given = true;
	return MIN(choice, 0);
}

static int set_color(struct options *options, const struct option_spec *spec, const char *value,
		     struct error *err)
{
	int choice = choose(spec, value, color_names, err);

	options->color = (enum color_choice)MAX(choice, 0);
	return MIN(choice, 0);
}

#define HEADING(text)          \
	{                      \
		.help = (text) \
	}
#define INTO(function, field) function, offsetof(struct options, field)
#define FLAG(field) NULL, INTO(set_flag, field)
#define CALL(function) function, 0
#define SS(...)                            \
	{                                  \
		__VA_ARGS__, .of_ss = true \
	}

/* clang-format off */
const struct option_spec option_table[] = {
	HEADING("Which sockets"),
	SS("tcp", 't', NULL, CALL(add_table), "TCP sockets"),
	SS("udp", 'u', NULL, CALL(add_table), "UDP sockets"),
	SS("unix", 'x', NULL, CALL(add_family), "unix sockets"),
	SS("raw", 'w', NULL, CALL(add_table), "raw IP sockets"),
	SS("mptcp", 'M', NULL, CALL(add_table), "MPTCP sockets"),
	SS("sctp", 'S', NULL, CALL(add_table), "SCTP sockets"),
	SS("dccp", 'd', NULL, CALL(add_table), "DCCP sockets"),
	SS("packet", '0', NULL, CALL(add_family), "packet sockets"),
	SS("vsock", 0, NULL, CALL(add_family), "vsock sockets"),
	SS("tipc", 0, NULL, CALL(add_family), "TIPC sockets"),
	SS("xdp", 0, NULL, CALL(add_family), "XDP sockets"),
	SS("ipv4", '4', NULL, CALL(add_family), "IPv4 sockets"),
	SS("ipv6", '6', NULL, CALL(add_family), "IPv6 sockets"),
	SS("family", 'f', "FAMILY", CALL(add_family), "inet, inet6, link, unix, netlink, vsock, tipc, xdp"),
	SS("query", 'A', "TABLES", CALL(add_query), "these tables: all,!tcp or inet,unix_stream"),
	SS("socket", 0, "TABLES", CALL(add_query), "the same as --query"),
	SS("all", 'a', NULL, CALL(set_states), "in every state"),
	SS("listening", 'l', NULL, CALL(set_states), "listening and unconnected ones"),
	SS("bound-inactive", 'B', NULL, CALL(set_states), "TCP sockets that are only bound"),
	SS("filter", 'F', "FILE", INTO(set_filter_file, filter_file), "read more of the filter from FILE"),
	SS("net", 'N', "NETNS", INTO(set_text, netns), "in this namespace: a name, a pid or a path"),
	{ "all-netns", 0, FLAG(all_netns), "in every network namespace" },

	HEADING("What to show"),
	SS("numeric", 'n', FLAG(show.numeric), "no service names, and exact numbers"),
	SS("resolve", 'r', FLAG(show.resolve), "host names"),
	SS("processes", 'p', FLAG(show.processes), "the processes that hold each socket"),
	SS("threads", 'T', FLAG(show.threads), "their threads"),
	SS("context", 'Z', FLAG(show.contexts), "their SELinux contexts"),
	SS("contexts", 'z', FLAG(show.socket_contexts), "those and the sockets' contexts"),
	SS("options", 'o', FLAG(show.timers), "timers"),
	SS("extended", 'e', FLAG(show.extended), "user, inode, cookie, mark and cgroup"),
	SS("memory", 'm', FLAG(show.memory), "socket memory"),
	SS("info", 'i', FLAG(show.info), "protocol internals, such as tcp_info"),
	SS("tos", 0, FLAG(show.tos), "type of service and class"),
	SS("cgroup", 0, FLAG(show.cgroup), "cgroup"),
	SS("inet-sockopt", 0, FLAG(show.sockopt), "IP socket options"),
	SS("tipcinfo", 0, FLAG(show.tipc_info), "TIPC internals"),
	SS("bpf", 'b', FLAG(show.packet_filter), "the filters of packet sockets"),
	SS("bpf-maps", 0, FLAG(show.bpf_maps), "BPF socket storage"),
	SS("bpf-map-id", 0, "ID", CALL(add_bpf_map), "that of one map; may be repeated"),
	{ "show-secrets", 0, FLAG(show.secrets), "show TCP-MD5 keys; record command lines" },

	HEADING("How to show it"),
	SS("no-header", 'H', FLAG(show.no_header), "no heading line"),
	SS("no-queues", 'Q', FLAG(show.no_queues), "no Recv-Q and Send-Q"),
	SS("oneline", 'O', FLAG(show.oneline), "one line for each socket"),
	{ "columns", 'C', "FIELDS", INTO(set_text, columns), "these fields; +a,b adds to the usual ones" },
	{ "sort", 0, "FIELDS", INTO(set_text, sort), "sort; -FIELD is descending" },
	{ "top", 0, "N", INTO(set_count, top), "only the first N rows" },
	{ "group-by", 0, "FIELDS", INTO(set_text, group_by), "one row for each group, with its count" },
	{ "count", 0, FLAG(count), "only the number of matches" },
	{ "quiet", 'q', FLAG(quiet), "nothing; exit with 2 if nothing matches" },
	{ "format", 0, "FORMAT", CALL(set_format), "text, json, jsonl, csv, tsv or prometheus" },
	{ "json", 'j', NULL, CALL(set_format), "the same as --format json" },
	{ "color", 0, "WHEN", CALL(set_color), "auto, always or never" },

	HEADING("Over time"),
	{ "watch", 'W', FLAG(watch), "the live view; on a pipe, a stream of samples" },
	{ "interval", 'I', "TIME", INTO(set_time, interval), "between samples: 1s unless given, 10ms at least" },
	{ "samples", 'c', "N", INTO(set_count, samples), "stop after N samples" },
	{ "duration", 0, "TIME", INTO(set_time, duration), "stop after this long" },
	{ "changes", 0, FLAG(changes), "stream only what opened, changed or closed" },
	{ "wait", 0, "TIME", INTO(set_wait, wait), "block until something matches", .optional = true },
	{ "wait-gone", 0, "TIME", INTO(set_wait, wait_gone), "block until nothing does", .optional = true },
	SS("events", 'E', FLAG(events), "TCP and UDP sockets as they close"),
	{ "trace", 0, "KINDS", CALL(set_trace), "kernel events: state, retransmit, reset, cwnd, ack", .optional = true },

	HEADING("Finding the fault"),
	{ "why", 0, FLAG(why), "what is stuck or slow, and whose fault it is" },
	{ "record", 0, "FILE", INTO(set_text, record), "save samples; - is stdout" },
	{ "max-size", 0, "SIZE", INTO(set_size, max_size), "let the oldest samples give way" },
	{ "replay", 0, "FILE", INTO(set_text, replay), "read a recording instead of the kernel" },
	{ "at", 0, "TIME", INTO(set_text, at), "its sample at 14:02:11, or at +90s" },
	{ "diff", 0, "FILE", INTO(set_text, diff), "compare with a recording of normal times" },
	{ "report", 0, "FILE", INTO(set_text, report), "write an HTML page with findings and plots" },

	HEADING("Other"),
	SS("summary", 's', FLAG(summary), "counts of sockets"),
	SS("diag", 'D', "FILE", INTO(set_text, dump_file), "save the raw TCP dump, for TCPDIAG_FILE"),
	SS("kill", 'K', FLAG(kill), "close the IP sockets that match"),
	{ "dry-run", 0, FLAG(dry_run), "only show what -K would close" },
	{ "force", 0, FLAG(force), "allow a broad -K; overwrite a file" },
	{ "list-fields", 0, FLAG(list_fields), "every field, with its unit and meaning" },
	{ "complete", 0, "KIND", INTO(set_text, complete), NULL },
	SS("help", 'h', FLAG(help), "this text"),
	SS("version", 'V', FLAG(version), "the version"),
};
/* clang-format on */

const size_t option_count = ARRAY_LEN(option_table);
