/* Tokens that are just members of one of the kernel's structures. */
#pragma once

#include "base/buf.h"

enum member_style {
	MEMBER_DECIMAL,
	MEMBER_HEX,
};

/* A list of these ends with a NULL label. */
struct member {
	const char *label;
	uint16_t offset;
	uint8_t size;
	uint8_t style; /* enum member_style */
};

#define MEMBER(label, type, member, ...)                                                  \
	{                                                                                 \
		(label), offsetof(type, member), sizeof(((type *)0)->member), __VA_ARGS__ \
	}

enum zeros {
	ZEROS_SHOWN,
	ZEROS_HIDDEN,
};

/* Members that lie beyond the bytes are left out. */
void ss_put_members(struct buf *out, struct str bytes, const struct member *members,
		    enum zeros zeros);
