// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for recordings. Checksums would stop nearly every change to a file, so an
 * input is also tried as the entries of a chunk that is whole. Its last byte chooses the view.
 */
#include <endian.h>
#include <sys/mman.h>
#include <unistd.h>

#include "console/recording/layout.h"
#include "console/recording/replay.h"
#include "console/report/diff.h"
#include "lib/file.h"
#include "lib/log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void pack(const uint8_t *entries, size_t size, struct strbuf *file)
{
	const struct recording_header header = { RECORDING_MAGIC, htole32(RECORDING_VERSION) };
	size_t room = ZSTD_compressBound(size);
	autofree char *packed = xzalloc(room);
	u32 padded = MAX(ZSTD_compress(packed, room, entries, size, 1), size / MAX_CHUNK_RATIO + 1);

	strbuf_add(file, &header, sizeof(header));
	strbuf_add(file, &(struct chunk_header){ htole32(padded), ~htole32(padded) },
		   sizeof(struct chunk_header));
	strbuf_add(file, packed, padded);
}

static void report(const char *path, const struct reporter_options *options)
{
	struct replay replay;
	struct failure why;

	if (!replay_open(&replay, (const char *[]){ path, path }, 2, options, &why) &&
	    !reporter_open(&replay.reporter, &why))
		replay_run(&replay, &why);
	replay_close(&replay, &why);
}

static void compare(const char *path, struct reporter_options options)
{
	struct replay before = {}, after = {};
	struct failure why;
	STRBUF(out);

	options.view.is_whole = true;
	if (!replay_open(&before, &path, 1, &options, &why) && !replay_run(&before, &why) &&
	    !replay_open(&after, &path, 1, &options, &why) && !replay_run(&after, &why))
		reports_compare(before.reporter.report, after.reporter.report, &options.view, &out,
				&why);
	replay_close(&before, &why);
	replay_close(&after, &why);
}

static void read_file(const void *bytes, size_t size, uint8_t choice)
{
	autoclose int fd = memfd_create("recording", MFD_CLOEXEC);
	autofree char *path = xasprintf("/proc/self/fd/%d", fd);
	struct reporter_options options = {
		.view = { .has_format = true,
			  .format = choice % (OUTPUT_TRACE_EVENT + 1),
			  .has_grouping = choice >= 128,
			  .grouping = choice / 8 % (BY_COMMAND + 1) },
		.output = "/dev/null",
		.is_quiet = true,
	};

	if (write_all(fd, bytes, size))
		abort();
	report(path, &options);
	if (options.view.format <= OUTPUT_SVG)
		compare(path, options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	STRBUF(file);

	if (!size)
		return 0;
	log_hide_warnings = true;
	read_file(data, size - 1, data[size - 1]);
	pack(data, size - 1, &file);
	read_file(file.data, file.len, data[size - 1]);
	return 0;
}
