/* Loading and running src/bpf/survey.bpf.c. */
#pragma once

#include "source/survey_abi.h"

struct survey_program;

/* NULL if the build, the kernel or our privileges do not allow it. */
struct survey_program *survey_program_load(void);
/* Takes NULL too. */
void survey_program_free(struct survey_program *program);

/* Returns progress->marks marks, which last until the next run. */
const struct survey_mark *survey_program_run(struct survey_program *program,
					     struct survey_progress *progress);
