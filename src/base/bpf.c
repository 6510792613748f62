#include "base/bpf.h"

#if SOCKQ_BPF

int libbpf_load(struct libbpf *libbpf, struct error *err)
{
	int result = dynlib_load("libbpf.so.1", LIBBPF_CALLS(DYNLIB_NAME), libbpf, err);

	/* With this variable, which is libbpf's own, it shows why the kernel refuses a program. */
	if (!result && !getenv("LIBBPF_LOG_LEVEL"))
		libbpf->libbpf_set_print(NULL);
	return result;
}

int libbpf_open(const struct libbpf *libbpf, const void *image, size_t image_size,
		const void *settings, size_t settings_size, struct bpf_object **object,
		struct error *err)
{
	*object = libbpf->bpf_object__open_mem(image, image_size, NULL);
	if (!*object)
		return error_set(err, errno, "cannot open the BPF program");
	if (!settings)
		return 0;

	struct bpf_map *constants = libbpf->bpf_object__find_map_by_name(*object, ".rodata");
	int result =
		constants ? libbpf->bpf_map__set_initial_value(constants, settings, settings_size)
			  : -ENOENT;

	if (!result)
		return 0;
	libbpf->bpf_object__close(*object);
	*object = NULL;
	return error_set(err, -result, "cannot configure the BPF program");
}

#endif
