#include "record/squeeze.h"

#include <zstd.h>

#include "base/dynlib.h"

/* clang-format off */
#define ZSTD_CALLS(X) \
	X(ZSTD_createCCtx) X(ZSTD_freeCCtx) X(ZSTD_CCtx_setParameter) X(ZSTD_compressStream2) \
	X(ZSTD_CCtx_setPledgedSrcSize) \
	X(ZSTD_createDCtx) X(ZSTD_freeDCtx) X(ZSTD_getFrameContentSize) X(ZSTD_decompressDCtx)
/* clang-format on */

enum {
	LEVEL = 1
};

struct squeezer {
	struct {
		ZSTD_CALLS(DYNLIB_POINTER)
	} zstd;
	ZSTD_CCtx *packer;
	ZSTD_DCtx *unpacker;
};

struct squeezer *squeezer_new(struct error *err)
{
	struct squeezer *squeezer = MEM_NEW(struct squeezer);

	if (dynlib_load("libzstd.so.1", ZSTD_CALLS(DYNLIB_NAME), &squeezer->zstd, err)) {
		free(squeezer);
		return NULL;
	}
	squeezer->packer = squeezer->zstd.ZSTD_createCCtx();
	squeezer->unpacker = squeezer->zstd.ZSTD_createDCtx();
	if (!squeezer->packer || !squeezer->unpacker)
		mem_exhausted();
	squeezer->zstd.ZSTD_CCtx_setParameter(squeezer->packer, ZSTD_c_compressionLevel, LEVEL);
	squeezer->zstd.ZSTD_CCtx_setParameter(squeezer->packer, ZSTD_c_checksumFlag, 1);
	return squeezer;
}

void squeezer_free(struct squeezer *squeezer)
{
	squeezer->zstd.ZSTD_freeCCtx(squeezer->packer);
	squeezer->zstd.ZSTD_freeDCtx(squeezer->unpacker);
	free(squeezer);
}

static void pack_piece(struct squeezer *squeezer, ZSTD_outBuffer *to, struct str piece,
		       ZSTD_EndDirective directive)
{
	ZSTD_inBuffer from = { piece.ptr, piece.len };
	size_t left = squeezer->zstd.ZSTD_compressStream2(squeezer->packer, to, &from, directive);

	/* With room for the worst case, nothing else can fail. */
	if (from.pos < from.size || (directive == ZSTD_e_end && left))
		mem_exhausted();
}

void squeezer_pack(struct squeezer *squeezer, struct buf *out, struct pieces raw)
{
	size_t room = ZSTD_COMPRESSBOUND(raw.len);
	ZSTD_outBuffer to = { buf_reserve(out, room), room };

	squeezer->zstd.ZSTD_CCtx_setPledgedSrcSize(squeezer->packer, raw.len);
	for (size_t i = 0; i < raw.count; i++)
		pack_piece(squeezer, &to, raw.items[i], ZSTD_e_continue);
	pack_piece(squeezer, &to, (struct str){ 0 }, ZSTD_e_end);
	out->len += to.pos;
}

bool squeezer_unpack(struct squeezer *squeezer, struct buf *out, struct str packed, size_t raw_size)
{
	out->len = 0;
	if (squeezer->zstd.ZSTD_getFrameContentSize(packed.ptr, packed.len) != raw_size ||
	    squeezer->zstd.ZSTD_decompressDCtx(squeezer->unpacker, buf_reserve(out, raw_size),
					       raw_size, packed.ptr, packed.len) != raw_size)
		return false;
	out->len = raw_size;
	return true;
}
