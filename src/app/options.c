/*
 * GNU-style parsing, but for one thing that getopt_long cannot do: ss's abbreviations come first.
 */
#include "app/trace.h"
#include "base/quantity.h"
#include "base/suggest.h"
#include "option_table.h"

struct arguments {
	char *const *rest;
	int count;
};

static const char *next_argument(struct arguments *arguments)
{
	if (arguments->count <= 0)
		return NULL;
	arguments->count--;
	return *arguments->rest++;
}

static bool starts(const struct option_spec *spec, struct str prefix)
{
	return spec->name && strncmp(spec->name, prefix.ptr, prefix.len) == 0;
}

static int refuse_name(struct str name, struct error *err)
{
	struct suggestion nearest = { .typed = name };
	AUTO_BUF candidates = { 0 };
	int shown = (int)MIN(name.len, 100);

	for (const struct option_spec *spec = option_table; spec < option_table + option_count;
	     spec++) {
		if (!spec->name || !spec->help)
			continue;
		if (starts(spec, name))
			buf_printf(&candidates, " --%s", spec->name);
		suggest_consider(&nearest, str_of(spec->name), spec->name);
	}
	if (candidates.len)
		return error_usage(err, "option --%.*s is ambiguous:%s", shown, name.ptr,
				   buf_cstr(&candidates));
	if (nearest.best)
		return error_usage(err, "unknown option --%.*s; did you mean --%s?", shown,
				   name.ptr, nearest.best);
	return error_usage(err, "unknown option --%.*s", shown, name.ptr);
}

static const struct option_spec *find_by_name(struct str name)
{
	const struct option_spec *last[2] = { NULL, NULL };
	size_t matches[2] = { 0, 0 };

	for (const struct option_spec *spec = option_table; spec < option_table + option_count;
	     spec++) {
		if (!starts(spec, name))
			continue;
		if (!spec->name[name.len])
			return spec;
		if (!spec->help)
			continue;
		last[spec->of_ss] = spec;
		matches[spec->of_ss]++;
	}

	bool of_ss = matches[true];

	return matches[of_ss] == 1 ? last[of_ss] : NULL;
}

static const struct option_spec *find_by_letter(char letter)
{
	/* ss takes -v too, without saying so. */
	if (letter == 'v')
		letter = 'V';
	for (const struct option_spec *spec = option_table; spec < option_table + option_count;
	     spec++)
		if (spec->letter == letter)
			return spec;
	return NULL;
}

/* "--wait 30s" would otherwise wait for ever for the filter "30s". */
static bool looks_like_value(const struct option_spec *spec, const char *word)
{
	struct error ignored;
	long double number;

	if (strcmp(spec->name, "trace") == 0)
		return *word && trace_parse_kinds(word, &ignored) > 0;
	return quantity_parse(word, QUANTITY_SECONDS, &number, &ignored) == 0;
}

static int parse_long(struct options *options, const char *text, struct arguments *arguments,
		      struct error *err)
{
	struct str name = { text, strcspn(text, "=") };
	const struct option_spec *spec = find_by_name(name);
	const char *value = text[name.len] ? text + name.len + 1 : NULL;

	if (!spec)
		return refuse_name(name, err);
	if (value && !spec->value)
		return error_usage(err, "--%s takes no value", spec->name);
	if (!value && spec->optional && arguments->count) {
		const char *next = arguments->rest[0];
		/* "--trace state established" is a filter. */
		bool state_word = strcmp(next, "state") == 0 && arguments->count > 1 &&
				  arguments->rest[1][0] != '-';

		if (!state_word && looks_like_value(spec, next))
			return error_usage(err, "write --%s=%s, with the =", spec->name, next);
	}
	if (!value && spec->value && !spec->optional && !(value = next_argument(arguments)))
		return error_usage(err, "--%s needs its %s", spec->name, spec->value);
	return spec->apply(options, spec, value, err);
}

static int parse_letters(struct options *options, const char *letters, struct arguments *arguments,
			 struct error *err)
{
	for (; *letters; letters++) {
		const struct option_spec *spec = find_by_letter(*letters);

		if (!spec)
			return error_usage(err, "unknown option -%c", *letters);
		if (spec->value) {
			const char *value = letters[1] ? letters + 1 : next_argument(arguments);

			return value ? spec->apply(options, spec, value, err)
				     : error_usage(err, "-%c needs its %s", *letters, spec->value);
		}

		int result = spec->apply(options, spec, NULL, err);

		if (result)
			return result;
	}
	return 0;
}

static void add_implied(struct options *options)
{
	struct ss_options *show = &options->show;

	show->contexts |= show->socket_contexts;
	show->processes |= show->threads || show->contexts;
	show->timers |= show->extended || show->packet_filter;
	show->bpf_maps |= options->bpf_map_count > 0;
}

int options_parse(struct options *options, int argc, char *const *argv, struct error *err)
{
	struct arguments arguments = { argv + 1, argc - 1 };
	bool words_end_options = getenv("POSIXLY_CORRECT");
	bool only_words = false;
	int result = 0;

	*options = (struct options){ .interval = USEC_PER_SEC, .wait_limit = -1 };
	for (const char *word; !result && (word = next_argument(&arguments));) {
		if (only_words || word[0] != '-' || !word[1]) {
			*VEC_PUSH(&options->words) = word;
			only_words |= words_end_options;
		} else if (word[1] != '-') {
			result = parse_letters(options, word + 1, &arguments, err);
		} else if (word[2]) {
			result = parse_long(options, word + 2, &arguments, err);
		} else {
			only_words = true;
		}
		if (options->help || options->version)
			return 0;
	}
	if (!result)
		result = options_check(options, err);
	add_implied(options);
	return result;
}

void options_free(struct options *options)
{
	free(options->words.items);
}
