/*
 * libbpf, loaded on demand, and the programs of src/bpf. All of it exists only if SOCKQ_BPF is 1.
 */
#pragma once

#include "base/dynlib.h"

#if SOCKQ_BPF
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

/* clang-format off */
#define LIBBPF_CALLS(X) \
	X(libbpf_set_print) X(bpf_object__open_mem) X(bpf_object__load) X(bpf_object__close) \
	X(bpf_object__find_map_by_name) X(bpf_object__find_program_by_name) \
	X(bpf_map__set_initial_value) X(bpf_map__fd) X(bpf_map_lookup_elem) \
	X(bpf_program__set_autoload) X(bpf_program__attach) X(bpf_program__attach_iter) \
	X(bpf_program__fd) X(bpf_prog_test_run_opts) \
	X(bpf_link__fd) X(bpf_link__destroy) X(bpf_iter_create) \
	X(ring_buffer__new) X(ring_buffer__consume) X(ring_buffer__free) \
	X(bpf_map_get_next_id) X(bpf_map_get_fd_by_id) X(bpf_obj_get_info_by_fd) \
	X(btf__load_from_kernel_by_id) X(btf__free) \
	X(btf_dump__new) X(btf_dump__free) X(btf_dump__dump_type_data)
/* clang-format on */

struct libbpf {
	LIBBPF_CALLS(DYNLIB_POINTER)
};

/* Also silences the library's own messages. */
int libbpf_load(struct libbpf *libbpf, struct error *err);

/* What the build makes of src/bpf/NAME.bpf.c: BPF_IMAGE(NAME) declares NAME_bpf and its size. */
#define BPF_IMAGE(name)                          \
	extern const unsigned char name##_bpf[]; \
	extern const size_t name##_bpf_size

/*
 * Opens an image, ready for bpf_object__load. settings, unless NULL, becomes its .rodata, which
 * must be one `const volatile` structure of that size.
 */
int libbpf_open(const struct libbpf *libbpf, const void *image, size_t image_size,
		const void *settings, size_t settings_size, struct bpf_object **object,
		struct error *err);
#endif
