// SPDX-License-Identifier: GPL-2.0
#include "runtime/guest/decompress.h"

#include <lzma.h>
#include <zstd.h>

#define STEP ((size_t)1 << 20)

static int from_xz(const void *data, size_t size, struct strbuf *out)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret result = lzma_stream_decoder(&stream, UINT64_MAX, 0);

	while (result == LZMA_OK) {
		stream.next_out = (uint8_t *)strbuf_reserve(out, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		strbuf_set_len(out, out->len + STEP - stream.avail_out);
	}
	lzma_end(&stream);
	return result == LZMA_STREAM_END ? 0 : -1;
}

static int from_zstd(const void *data, size_t size, struct strbuf *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	ZSTD_inBuffer in = { .src = data, .size = size };
	ZSTD_outBuffer part;
	size_t left;

	do {
		part = (ZSTD_outBuffer){ .dst = strbuf_reserve(out, STEP), .size = STEP };
		left = ZSTD_decompressStream(stream, &part, &in);
		strbuf_set_len(out, out->len + part.pos);
	} while (left && !ZSTD_isError(left) && (in.pos < size || part.pos));
	ZSTD_freeDStream(stream);
	return left ? -1 : 0;
}

int decompress(const void *data, size_t size, struct strbuf *out)
{
	if (size >= 5 && !memcmp(data,
				 "\xfd"
				 "7zXZ",
				 5))
		return from_xz(data, size, out);
	return from_zstd(data, size, out);
}
