/* The input is a command line with a NUL between its arguments. */
#include "app/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *line = mem_dup(data, size);
	VEC(char *) argv = { 0 };
	struct options options;
	struct error err = { 0 };

	*VEC_PUSH(&argv) = "sockq";
	for (char *at = line; at < line + size; at += strlen(at) + 1)
		*VEC_PUSH(&argv) = at;
	if (options_parse(&options, (int)argv.len, argv.items, &err) < 0 && !err.text[0])
		abort();
	options_free(&options);
	free(argv.items);
	return 0;
}
