// SPDX-License-Identifier: GPL-2.0
/* A map file or a jitdump, which comes in two pieces. */
#include "debuginfo/jit/readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_with(jit_read_fn *read, struct bytes file)
{
	struct code_history history __cleanup(history_deinit) = {};
	struct jit_reader reader __cleanup(jit_reader_deinit) = {};

	read(&reader, bytes_part(file, 0, file.size / 2), (struct period){ 0, 1 }, &history);
	bytes_skip(&file, file.size / 2);
	read(&reader, file, (struct period){ 1, NEVER }, &history);
	for (const struct generated_code *code = history.code; code; code = code->next) {
		history_find(&history, code->start, (struct period){ 0, NEVER });
		code_line_at(code, code->start + code->size / 2);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_with(perf_map_read, (struct bytes){ (const char *)data, size });
	read_with(jitdump_read, (struct bytes){ (const char *)data, size });
	return 0;
}
