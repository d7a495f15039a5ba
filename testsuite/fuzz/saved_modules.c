// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for saved modules. One that is accepted has all its texts read. */
#include <sys/mman.h>
#include <unistd.h>

#include "lib/file.h"
#include "console/live/problems.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void use(const struct module *module)
{
	size_t size = sizeof(struct sonde_problem_record) + 8;
	autofree struct sonde_problem_record *problem = xzalloc(size);
	STRBUF(out);

	problem->header.size = size;
	problem->error = 1;
	for (u32 i = 0; i < MAX(module->sites.n, module->places.n); i++) {
		problem->site = i < module->sites.n ? i : SONDE_NO_SITE;
		problem->place = MIN(i + 1, module->places.n);
		if (problem_record_ok(module, problem))
			describe_error(&out, module, problem);
	}
	for (u32 i = 0; i < module->formats.n; i++)
		strbuf_adds(&out, module_text(module, module->formats.v[i].text));
	for (u32 i = 0; i < module->globals.n; i++)
		strbuf_adds(&out, module_text(module, module->globals.v[i].name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena __cleanup(arena_deinit) = {};
	autoclose int fd = memfd_create("module", 0);
	struct module module __cleanup(module_deinit) = {};
	struct failure why;

	if (write_all(fd, data, size))
		abort();
	if (!module_read(&arena, arena_printf(&arena, "/proc/self/fd/%d", fd), &module, &why))
		use(&module);
	return 0;
}
