// SPDX-License-Identifier: GPL-2.0
#include "translator/build/headers.h"

#include "lib/scratch.h"
#include "translator/build/kbuild.h"

#define ALL_TYPES "-fno-eliminate-unused-debug-types"

/* Many headers take these for granted. The result is read as a module, which needs a name. */
#define KERNEL_PROLOGUE                                         \
	"#include <linux/kernel.h>\n#include <linux/types.h>\n" \
	"static const char sonde_name[] __used __section(\".modinfo\") = \"name=headers\";\n"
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

struct headers {
	struct kbuild kbuild;
	const char *list, *file;
	const struct strbuf *source;
};

static int fail_to_compile(const struct headers *headers, const struct strbuf *log,
			   struct failure *why)
{
	const char *error = strstr(strbuf_str(log), "error: ");

	if (!error)
		return -1;
	error += strlen("error: ");
	failure_set(why, "cannot compile %s: %.*s", headers->list, (int)strcspn(error, "\n"),
		    error);
	return remedy(why,
		      "name the headers that it needs before it, and check that all are installed");
}

static int compile_for_kernel(const char *folder, void *context, struct failure *why)
{
	const struct headers *headers = context;
	struct arena *arena = headers->kbuild.arena;
	STRBUF(log);

	if (kbuild_embedded(&headers->kbuild, headers->source, "-g " ALL_TYPES, folder, &log, why))
		return fail_to_compile(headers, &log, why);
	return copy_file(path_in(arena, folder, EMBEDDED_OBJECT),
			 path_in(arena, folder, headers->file), why);
}

static const char *build_for_kernel(struct headers *headers, struct failure *why)
{
	struct arena *arena = headers->kbuild.arena;
	struct cache_key *key = cache_key_create(arena, "headers");
	const char *folder;

	cache_key_add_string(key, strbuf_str(headers->source));
	if (kbuild_add_to_key(&headers->kbuild, key, why))
		return NULL;
	headers->file = arena_printf(arena, "headers_%.12s.ko", cache_key_digest(key));
	folder = cache_get(key, compile_for_kernel, headers, why);
	return folder ? path_in(arena, folder, headers->file) : NULL;
}

/* These change without notice, and compile quickly, so nothing is kept. */
static const char *build_for_programs(const struct headers *headers, struct failure *why)
{
	struct arena *arena = headers->kbuild.arena;
	STRBUF(log);
	struct tool_call call = { .arena = arena, .subject = headers->list, .log = &log };

	call.temporary = scratch_create(arena, why);
	if (!call.temporary ||
	    save_file(path_in(arena, call.temporary, "headers.c"), headers->source, why))
		return NULL;
	WORDS_ADD(arena, &call.argv, headers->kbuild.tools.compiler, "-g", ALL_TYPES, "-w",
		  "-D_GNU_SOURCE", "-fPIC", "-shared", "-o", "headers.so", "headers.c");
	if (!tool_run(&call, why))
		return path_in(arena, call.temporary, "headers.so");
	fail_to_compile(headers, &log, why);
	return NULL;
}

const char *build_headers(struct arena *arena, const struct kernel *kernel, const char *list,
			  struct failure *why)
{
	STRBUF(source);
	struct headers headers = { .kbuild = { .arena = arena, .kernel = kernel },
				   .list = list,
				   .source = &source };

	if (kernel)
		strbuf_adds(&source, KERNEL_PROLOGUE);
	if (write_source(list, &source, why) ||
	    (kernel && kbuild_check_headers(arena, kernel, why)) ||
	    toolchain_find(arena, kernel, &headers.kbuild.tools, why))
		return NULL;
	return kernel ? build_for_kernel(&headers, why) : build_for_programs(&headers, why);
}
