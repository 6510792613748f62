/*
 * Shared libraries loaded on first use. Linking one costs every start about 0.1 ms, which is a
 * tenth of a small listing.
 */
#pragma once

#include "base/error.h"

/*
 * With a list such as #define ZSTD_CALLS(X) X(ZSTD_compress) X(ZSTD_isError), these give
 * struct { ZSTD_CALLS(DYNLIB_POINTER) } and the names to load into it, ZSTD_CALLS(DYNLIB_NAME).
 */
#define DYNLIB_POINTER(function) \
	__typeof__(function) *function; /* NOLINT(bugprone-macro-parentheses) */
#define DYNLIB_NAME(function) #function "\0"

/* Fills a structure of function pointers. The library stays loaded, so a second call is cheap. */
int dynlib_load(const char *soname, const char *names, void *pointers, struct error *err);
