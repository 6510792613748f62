/*
 * Repeated dumps of a crowded and mostly idle TCP table. A BPF program tells which connections have
 * changed, and only those are fetched. Where that is not possible, or does not pay, it is a dump.
 */
#pragma once

#include "tables.h"

struct survey;

struct survey *survey_new(void);
void survey_free(struct survey *survey);

/* As inet_dump(), but for the sockets that the receiver lets stand: see struct recall. */
int survey_dump(struct survey *survey, const struct dump *dump, struct error *err);
