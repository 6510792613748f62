#include "survey_program.h"

#include <malloc.h>

#include "base/bpf.h"

#if SOCKQ_BPF
BPF_IMAGE(survey);

struct survey_program {
	struct libbpf libbpf;
	struct bpf_object *object;
	int program_fd, marks_fd;
	struct survey_mark marks[SURVEY_MARKS];
};

struct survey_program *survey_program_load(void)
{
	struct survey_program *program = MEM_NEW(struct survey_program);
	const struct libbpf *libbpf = &program->libbpf;
	struct error ignored;

	if (libbpf_load(&program->libbpf, &ignored) < 0 ||
	    libbpf_open(libbpf, survey_bpf, survey_bpf_size, NULL, 0, &program->object, &ignored) <
		    0 ||
	    libbpf->bpf_object__load(program->object) < 0) {
		survey_program_free(program);
		return NULL;
	}
	/* Loading has read the kernel's types into 10 MB, which a long run should not keep. */
	malloc_trim(0);
	program->program_fd = libbpf->bpf_program__fd(
		libbpf->bpf_object__find_program_by_name(program->object, "survey"));
	program->marks_fd =
		libbpf->bpf_map__fd(libbpf->bpf_object__find_map_by_name(program->object, ".bss"));
	return program;
}

void survey_program_free(struct survey_program *program)
{
	if (program && program->object)
		program->libbpf.bpf_object__close(program->object);
	free(program);
}

const struct survey_mark *survey_program_run(struct survey_program *program,
					     struct survey_progress *progress)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = progress, .ctx_size_in = sizeof(*progress));
	const struct libbpf *libbpf = &program->libbpf;
	const uint32_t only_key = 0;

	if (libbpf->bpf_prog_test_run_opts(program->program_fd, &run) < 0 ||
	    libbpf->bpf_map_lookup_elem(program->marks_fd, &only_key, program->marks) < 0)
		*progress = (struct survey_progress){ .outcome = SURVEY_FAILED };
	return program->marks;
}
#else
struct survey_program *survey_program_load(void)
{
	return NULL;
}

void survey_program_free(struct survey_program *program)
{
}

const struct survey_mark *survey_program_run(struct survey_program *program,
					     struct survey_progress *progress)
{
	*progress = (struct survey_progress){ .outcome = SURVEY_FAILED };
	return NULL;
}
#endif
