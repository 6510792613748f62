#include "record/squeeze.h"

#include <zstd.h>

#include "base/dynlib.h"

/* clang-format off */
#define ZSTD_CALLS(X) \
	X(ZSTD_createCCtx) X(ZSTD_freeCCtx) X(ZSTD_CCtx_setParameter) X(ZSTD_compress2) \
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

void squeezer_pack(struct squeezer *squeezer, struct buf *out, struct str raw)
{
	size_t room = ZSTD_COMPRESSBOUND(raw.len);
	size_t len = squeezer->zstd.ZSTD_compress2(squeezer->packer, buf_reserve(out, room), room,
						   raw.ptr, raw.len);

	/* With that much room, nothing else can fail. */
	if (len > room)
		mem_exhausted();
	out->len += len;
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
