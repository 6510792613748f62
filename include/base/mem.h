/* Allocation that never returns NULL, scope-bound cleanup, and a growable array. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1U << (n))
#define CONTAINER_OF(ptr, type, member) ((type *)(void *)((char *)(ptr)-offsetof(type, member)))
#define PRINTF_LIKE(format_at, args_at) __attribute__((format(printf, format_at, args_at)))

/* The program supplies this: it reports that memory ran out, and exits. */
_Noreturn void mem_exhausted(void);

void *mem_alloc(size_t count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *mem_resize(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy with a NUL after its last byte. */
void *mem_dup(const void *bytes, size_t len) __attribute__((returns_nonnull));
char *mem_strdup(const char *text) __attribute__((returns_nonnull));

#define MEM_NEW(type) ((type *)mem_alloc(1, sizeof(type)))

static inline void mem_cleanup(void *pointer)
{
	free(*(void **)pointer);
}

static inline void fd_cleanup(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FREE __attribute__((cleanup(mem_cleanup)))
#define AUTO_CLOSE __attribute__((cleanup(fd_cleanup)))

/* Zeroed is empty; free(items) releases it. */
#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t len, cap; \
	}

void *vec_grow(void *items, size_t *cap, size_t size) __attribute__((returns_nonnull));

/* Appends a slot that the caller fills, and yields its address: *VEC_PUSH(&v) = item. */
#define VEC_PUSH(vec)                                                             \
	({                                                                        \
		__auto_type vec_ = (vec);                                         \
		if (vec_->len == vec_->cap)                                       \
			vec_->items = vec_grow(vec_->items, &vec_->cap,           \
					       sizeof(__typeof__(*vec_->items))); \
		&vec_->items[vec_->len++];                                        \
	})

/* Netlink aligns to four bytes only, so wider members are read through these. */
static inline uint16_t load_u16(const void *at)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint32_t load_u32(const void *at)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}

static inline uint64_t load_u64(const void *at)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return value;
}
