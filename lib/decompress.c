// SPDX-License-Identifier: GPL-2.0
#include "lib/decompress.h"

#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#define CHUNK (256 << 10)
#define MAX_UNPACKED (2UL << 30)
#define GZIP_WINDOW (16 + MAX_WBITS)

static int unpack_xz(const void *data, size_t size, struct strbuf *out)
{
	lzma_stream stream = { .next_in = data, .avail_in = size };
	lzma_ret status = lzma_stream_decoder(&stream, MAX_UNPACKED, 0);

	while (status == LZMA_OK && out->len < MAX_UNPACKED) {
		stream.next_out = (uint8_t *)strbuf_reserve(out, CHUNK);
		stream.avail_out = CHUNK;
		status = lzma_code(&stream, LZMA_FINISH);
		strbuf_set_len(out, out->len + CHUNK - stream.avail_out);
	}
	lzma_end(&stream);
	return status == LZMA_STREAM_END ? 0 : -1;
}

static int unpack_zstd_frame(ZSTD_inBuffer *in, struct strbuf *out)
{
	ZSTD_DStream *stream = ZSTD_createDStream();
	size_t status = 1;

	while (stream && status && !ZSTD_isError(status) && out->len < MAX_UNPACKED) {
		ZSTD_outBuffer chunk = { strbuf_reserve(out, CHUNK), CHUNK, 0 };

		status = ZSTD_decompressStream(stream, &chunk, in);
		strbuf_set_len(out, out->len + chunk.pos);
		if (!chunk.pos && in->pos == in->size)
			break;
	}
	ZSTD_freeDStream(stream);
	return status ? -1 : 0;
}

static int unpack_zstd(const void *data, size_t size, struct strbuf *out)
{
	return unpack_zstd_frame(&(ZSTD_inBuffer){ data, size, 0 }, out);
}

int decompress_zstd_frames(const void *data, size_t size, struct strbuf *out)
{
	ZSTD_inBuffer in = { data, size, 0 };

	while (in.pos < size)
		if (unpack_zstd_frame(&in, out))
			return -1;
	return 0;
}

static int unpack_gzip(const void *data, size_t size, struct strbuf *out)
{
	z_stream stream = { .next_in = (Bytef *)data, .avail_in = size };
	int status = inflateInit2(&stream, GZIP_WINDOW);

	while (status == Z_OK && out->len < MAX_UNPACKED) {
		stream.next_out = (Bytef *)strbuf_reserve(out, CHUNK);
		stream.avail_out = CHUNK;
		status = inflate(&stream, Z_NO_FLUSH);
		strbuf_set_len(out, out->len + CHUNK - stream.avail_out);
	}
	inflateEnd(&stream);
	return status == Z_STREAM_END ? 0 : -1;
}

static const struct packer {
	const char *magic;
	int (*unpack)(const void *data, size_t size, struct strbuf *out);
} packers[] = {
	{ "\3757zXZ", unpack_xz },
	{ "\x28\xb5\x2f\xfd", unpack_zstd },
	{ "\x1f\x8b\x08", unpack_gzip },
};

static const struct packer *find_packer(const void *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(packers); i++) {
		size_t len = strlen(packers[i].magic);

		if (size >= len && !memcmp(data, packers[i].magic, len))
			return &packers[i];
	}
	return NULL;
}

bool is_compressed(const void *data, size_t size)
{
	return find_packer(data, size) != NULL;
}

int decompress(const void *data, size_t size, struct strbuf *out)
{
	const struct packer *packer = find_packer(data, size);

	return packer ? packer->unpack(data, size, out) : -1;
}
