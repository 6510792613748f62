#include "base/mem.h"

static void *checked(void *memory)
{
	if (!memory)
		mem_exhausted();
	return memory;
}

void *mem_alloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *mem_resize(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, MAX(count, 1), MAX(size, 1)));
}

void *mem_dup(const void *bytes, size_t len)
{
	char *copy = checked(malloc(len + 1));

	if (len)
		memcpy(copy, bytes, len);
	copy[len] = '\0';
	return copy;
}

char *mem_strdup(const char *text)
{
	return mem_dup(text, strlen(text));
}

void *vec_grow(void *items, size_t *cap, size_t size)
{
	*cap = *cap ? *cap * 2 : 16;
	return mem_resize(items, *cap, size);
}
