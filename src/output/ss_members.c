#include "ss_members.h"

#include "model/rare.h"

void ss_put_members(struct buf *out, struct str bytes, const struct member *members,
		    enum zeros zeros)
{
	for (const struct member *member = members; member->label; member++) {
		if (bytes.len < (size_t)member->offset + member->size)
			continue;

		uint64_t number =
			payload_number((struct str){ bytes.ptr + member->offset, member->size });

		if (!number && zeros == ZEROS_HIDDEN)
			continue;
		buf_puts(out, member->label);
		if (member->style == MEMBER_HEX)
			BUF_FMT(out, fmt_hex, number);
		else
			buf_put_u64(out, number);
	}
}
