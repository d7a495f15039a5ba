// SPDX-License-Identifier: GPL-2.0
#include "translator/build/headers.h"

#include "lib/file.h"
#include "lib/scratch.h"
#include "translator/build/tools.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./ "

static int write_source(const char *headers, struct strbuf *source, struct failure *why)
{
	for (const char *at = headers; *at;) {
		size_t len = *at == '<' ? strspn(at + 1, NAME_CHARACTERS) : 0;

		if (!len || at[1 + len] != '>') {
			failure_set(why, "'%s' is not a list of headers", headers);
			return remedy(why, "write them as in \"<sys/types.h><sys/stat.h>\"");
		}
		strbuf_addf(source, "#include %.*s\n", (int)len + 2, at);
		at += len + 2;
	}
	return 0;
}

/* Headers change without notice, so nothing is kept. */
const char *build_headers(struct arena *arena, const struct kernel *kernel, const char *headers,
			  struct failure *why)
{
	struct job job = { .arena = arena, .subject = headers };
	struct toolchain tools;
	STRBUF(source);

	if (write_source(headers, &source, why) || toolchain_find(arena, kernel, &tools, why))
		return NULL;
	job.temporary = scratch_create(arena, why);
	if (!job.temporary || save_file(path_in(arena, job.temporary, "headers.c"), &source, why))
		return NULL;
	WORDS_ADD(arena, &job.argv, tools.compiler, "-g", "-fno-eliminate-unused-debug-types", "-w",
		  "-D_GNU_SOURCE", "-fPIC", "-shared", "-o", "headers.so", "headers.c");
	return job_run(&job, why) ? NULL : path_in(arena, job.temporary, "headers.so");
}
