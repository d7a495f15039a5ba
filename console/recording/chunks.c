// SPDX-License-Identifier: GPL-2.0
#include "console/recording/chunks.h"

#include <endian.h>
#include <inttypes.h>
#include <poll.h>

#include "console/recording/layout.h"

static int cannot_read(const struct chunks *chunks, struct failure *why)
{
	return fail_errno(why, "cannot read %s", chunks->path);
}

int chunks_open(struct chunks *chunks, const char *path, FILE *stream, struct failure *why)
{
	struct recording_header header = {};
	size_t len;

	*chunks = (struct chunks){ .path = path,
				   .zstd = ZSTD_createDCtx(),
				   .is_live = stream,
				   .next_offset = sizeof(header) };
	chunks->file = stream ? stream : streq(path, "-") ? stdin : fopen(path, "re");
	if (!chunks->file || !chunks->zstd)
		return cannot_read(chunks, why);
	len = fread(&header, 1, sizeof(header), chunks->file);
	if (ferror(chunks->file))
		return cannot_read(chunks, why);
	if (len < sizeof(header) ||
	    memcmp(header.magic, RECORDING_MAGIC, sizeof(header.magic)) != 0) {
		failure_set(why, "%s is not a Sonde recording%s", path, len ? "" : ": it is empty");
		return remedy(why, "--record FILE makes one, with any command or script");
	}
	if (!header.version)
		return chunks_damaged(chunks, "its header has no version", why);
	if (le32toh(header.version) > RECORDING_VERSION) {
		failure_set(
			why,
			"%s was made by a newer Sonde, or is damaged: its format is %u, and this one's is %u",
			path, le32toh(header.version), RECORDING_VERSION);
		return remedy(why, "read it with the Sonde that made it, or a later one");
	}
	return 0;
}

void chunks_close(struct chunks *chunks)
{
	if (chunks->file && chunks->file != stdin && !chunks->is_live)
		fclose(chunks->file);
	ZSTD_freeDCtx(chunks->zstd);
	strbuf_deinit(&chunks->packed);
	strbuf_deinit(&chunks->plain);
}

int chunks_damaged(const struct chunks *chunks, const char *what, struct failure *why)
{
	failure_set(why, "%s is damaged at byte %" PRIu64 ": %s", chunks->path, chunks->offset,
		    what);
	return remedy(why,
		      "copy it again; or cut it there with `head -c %" PRIu64
		      "`, to read what comes before",
		      chunks->offset);
}

static bool is_padding(const char *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return !size;
}

static bool unpack(struct chunks *chunks, const char *packed, size_t size)
{
	unsigned long long plain_size = ZSTD_getFrameContentSize(packed, size);
	size_t frame_size = ZSTD_findFrameCompressedSize(packed, size);
	char *plain;

	if (ZSTD_isError(frame_size) || !is_padding(packed + frame_size, size - frame_size) ||
	    !plain_size || plain_size > MIN(MAX_CHUNK_SIZE, size * MAX_CHUNK_RATIO))
		return false;
	chunks->plain.len = 0;
	plain = strbuf_reserve(&chunks->plain, plain_size);
	if (ZSTD_decompressDCtx(chunks->zstd, plain, plain_size, packed, frame_size) != plain_size)
		return false;
	strbuf_set_len(&chunks->plain, plain_size);
	return true;
}

bool chunks_are_awaited(const struct chunks *chunks)
{
	return chunks->is_live &&
	       poll(&(struct pollfd){ fileno(chunks->file), .events = POLLIN }, 1, 0) <= 0;
}

int chunks_next(struct chunks *chunks, struct failure *why)
{
	struct chunk_header header;
	char *packed;
	size_t size;

	chunks->offset = chunks->next_offset;
	if (!fread(&header, sizeof(header), 1, chunks->file))
		return ferror(chunks->file) ? cannot_read(chunks, why) : 0;
	size = le32toh(header.size);
	if (header.inverse != ~header.size || !size || size > ZSTD_compressBound(MAX_CHUNK_SIZE))
		return chunks_damaged(chunks, "no chunk starts there", why);
	packed = strbuf_reserve(&chunks->packed, size);
	if (!fread(packed, size, 1, chunks->file))
		return ferror(chunks->file) ? cannot_read(chunks, why) : 0;
	chunks->next_offset += sizeof(header) + size;
	return unpack(chunks, packed, size) ?
		       1 :
		       chunks_damaged(chunks, "a chunk does not unpack to what was written", why);
}

int chunks_expect_end(struct chunks *chunks, struct failure *why)
{
	chunks->offset = chunks->next_offset;
	if (chunks->is_live || getc(chunks->file) == EOF)
		return ferror(chunks->file) ? cannot_read(chunks, why) : 0;
	failure_set(why, "%s goes on after its end, at byte %" PRIu64, chunks->path,
		    chunks->offset);
	return remedy(why, "recordings cannot be joined in one file; name each of them");
}
