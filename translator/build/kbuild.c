// SPDX-License-Identifier: GPL-2.0
#include "translator/build/kbuild.h"

#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"
#include "machine/linux/packages.h"
#include "translator/build/imports.h"
#include "translator/build/recipe.h"
#include "translator/build/requirements.h"
#include "translator/build/sources.h"

static const char *const parts[] = { "abi", "core", "kernel", "syscalls" };

/* Whenever a kernel is configured or built anew, one of these changes. */
static const char *const kernel_files[] = {
	"Makefile",
	"Module.symvers",
	"include/generated/autoconf.h",
	"include/generated/utsrelease.h",
};

static const char *const settings[] = {
	"CONFIG_DEBUG_INFO=",
	"CONFIG_DEBUG_INFO_BTF_MODULES=",
	/* sonde_script is missing. Other symbols are checked when a script is linked. */
	"KBUILD_MODPOST_WARN=1",
	/* A newer compiler's warning is no reason to stop. */
	"KCFLAGS=-pipe -Wno-error",
	"CONFIG_OBJTOOL_WERROR=",
	/* Or each script's link would optimize the whole runtime again. */
	"CC_FLAGS_LTO=",
	"SONDE_PRECOMPILE=1",
};

static const char top_kbuild[] =
	"include $(src)/runtime/kernel/Kbuild\n" RUNTIME_NAME "-y += " TEMPLATE ".o\n";

/* A module of one file, which has objtool run on that. Errors are placed where a macro is used. */
static const char embedded_kbuild[] =
	"obj-m := " EMBEDDED_OBJECT "\n"
	"include $(src)/runtime/embedded/Kbuild\n"
	"ccflags-y += -I$(src) -Wno-error $(call cc-option,-ftrack-macro-expansion=0)\n"
	"ccflags-remove-y := $(CC_FLAGS_FTRACE)\n";

/* Since 6.13, kbuild has to be told where a kernel was built if that was not among its sources. */
#define FORWARDING_MAKEFILE "KBUILD_OUTPUT := $(CURDIR)\ninclude %s/Makefile\n"

static bool lacks_modules(struct arena *arena, const struct kernel *kernel)
{
	if (kernel->config)
		return !*kernel_config(arena, kernel, "CONFIG_MODULES");
	return kernel->running && !file_exists("/proc/modules");
}

int kbuild_check_headers(struct arena *arena, const struct kernel *kernel, struct failure *why)
{
	const char *missing = NULL;

	if (kernel_check_release(kernel, why))
		return -1;
	if (lacks_modules(arena, kernel)) {
		failure_set(why, "kernel %s was built without modules", kernel->release);
		return remedy(why, "use --vm to run the script in a guest");
	}
	for (size_t i = 0; kernel->build && i < ARRAY_SIZE(kernel_files); i++)
		if (!file_exists(path_in(arena, kernel->build, kernel_files[i])))
			missing = kernel_files[i];
	if (!kernel->build)
		failure_set(why, "the headers of kernel %s are not installed", kernel->release);
	else if (missing)
		failure_set(why, "the headers in %s lack %s", kernel->build, missing);
	else
		return requirements_check_options(arena, kernel, why);
	return remedy(why, "install them: %s",
		      package_install_command(arena, "linux-headers-%s", kernel->release));
}

static bool is_set_anyway(const char *directive)
{
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (streq(directive, settings[i]))
			return true;
	return false;
}

/* A script is compiled and linked without make, so we too must know of another tool. */
int kbuild_direct(struct kbuild *kbuild, const struct strings *directives, struct failure *why)
{
	struct toolchain *tools = &kbuild->tools;
	struct arena *arena = kbuild->arena;

	vec_each(directive, directives) {
		const char *value = strchr(directive, '=') + 1;

		if (starts_with(directive, "CC=")) {
			tools->compiler = value;
		} else if (starts_with(directive, "LD=")) {
			tools->linker = value;
		} else if (starts_with(directive, "CROSS_COMPILE=") && *value) {
			tools->compiler = arena_printf(arena, "%sgcc", value);
			tools->linker = arena_printf(arena, "%sld", value);
		} else if (!is_set_anyway(directive)) {
			vec_push(arena, &kbuild->directives, directive);
		}
		if (!find_program(arena, tools->compiler) || !find_program(arena, tools->linker))
			return fail(why, "-B %s names a tool that is not installed", directive);
	}
	return 0;
}

int kbuild_add_to_key(const struct kbuild *kbuild, struct cache_key *key, struct failure *why)
{
	struct arena *arena = kbuild->arena;

	for (size_t i = 0; i < ARRAY_SIZE(kernel_files); i++)
		cache_key_add_file(key, path_in(arena, kbuild->kernel->build, kernel_files[i]));
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		cache_key_add_string(key, settings[i]);
	vec_each(directive, &kbuild->directives)
		cache_key_add_string(key, directive);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (sources_add_to_key(arena, parts[i], key, why))
			return -1;
	return 0;
}

static int write_text(const char *path, const char *text, struct failure *why)
{
	if (file_write(path, text, strlen(text), 0600))
		return fail_errno(why, "cannot write %s", path);
	return 0;
}

/*
 * A kernel that was built apart from its sources has a Makefile that only includes theirs. Returns
 * that folder, or NULL. In a package that was unpacked and not installed, it lies beside this one.
 */
static const char *separate_sources(struct arena *arena, const char *build)
{
	static const char start[] = "\ninclude ", end[] = "/Makefile";
	const char *line, *folder, *beside;
	struct failure ignored;
	STRBUF(text);

	strbuf_addc(&text, '\n');
	if (file_exists(path_in(arena, build, "Kconfig")) ||
	    load_file(path_in(arena, build, "Makefile"), &text, &ignored))
		return NULL;
	line = strstr(text.data, start);
	if (!line)
		return NULL;
	line += strlen(start);
	line = arena_strndup(arena, line, strcspn(line, "\n"));
	if (!ends_with(line, end))
		return NULL;
	folder = arena_strndup(arena, line, strlen(line) - strlen(end));
	beside = arena_printf(arena, "%s/../%s", build, basename(folder));
	if (file_exists(path_in(arena, beside, "Makefile")))
		return beside;
	return folder[0] == '/' ? folder : path_in(arena, build, folder);
}

static int mirror_folder(struct arena *arena, const char *from, const char *to, struct failure *why)
{
	struct strings names = {};

	if (folder_list(arena, from, &names)) {
		failure_set_errno(why, "cannot read the kernel's headers in %s", from);
		return remedy(why, "install them again");
	}
	if (mkdir(to, 0700))
		return fail_errno(why, "cannot make %s", to);
	vec_each(name, &names)
		if (symlink(path_in(arena, from, name), path_in(arena, to, name)))
			return fail_errno(why, "cannot write in %s", to);
	return 0;
}

/*
 * kbuild takes no path with a space in it, and sees through a link to its top folders. So it gets
 * real folders with plain paths, full of links.
 */
static int mirror_kernel(struct arena *arena, const char *build, const char *mirror,
			 struct failure *why)
{
	const char *sources = separate_sources(arena, build);
	const char *mirrored_sources = arena_printf(arena, "%s-sources", mirror);
	const char *makefile = path_in(arena, mirror, "Makefile");

	if (mirror_folder(arena, build, mirror, why))
		return -1;
	if (!sources)
		return 0;
	if (mirror_folder(arena, sources, mirrored_sources, why))
		return -1;
	if (unlink(makefile))
		return fail_errno(why, "cannot replace %s", makefile);
	return write_text(makefile, arena_printf(arena, FORWARDING_MAKEFILE, mirrored_sources),
			  why);
}

/* Returns the number of files to compile. */
static int lay_out_module(struct arena *arena, const char *work, struct failure *why)
{
	int total = 1;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int count = sources_copy(arena, parts[i], work, why);

		if (count < 0)
			return -1;
		total += count;
	}
	if (write_text(path_in(arena, work, "Kbuild"), top_kbuild, why) ||
	    write_text(path_in(arena, work, TEMPLATE ".c"), "", why))
		return -1;
	return total;
}

static void show_progress(void *context, const char *output)
{
	int total = *(int *)context, started = 0;

	while (started < total && (output = strstr(output + 1, "CC [M]")))
		started++;
	fprintf(stderr, "\r  %d of %d files", started, total);
}

static int usable_cpus(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
}

/* A folder in which kbuild can build a module. */
struct build_tree {
	const char *scratch, *mirror, *work;
};

static void build_tree_close(struct build_tree *tree)
{
	if (tree->scratch)
		tree_remove(tree->scratch);
}

static int build_tree_open(const struct kbuild *kbuild, struct build_tree *tree,
			   struct failure *why)
{
	struct arena *arena = kbuild->arena;

	tree->scratch = scratch_create(arena, why);
	if (!tree->scratch)
		return -1;
	if (!path_is_plain(tree->scratch)) {
		failure_set(why, "the kernel's makefiles cannot work in %s", tree->scratch);
		return remedy(why, "set TMPDIR to a folder without spaces or punctuation");
	}
	tree->mirror = path_in(arena, tree->scratch, "linux");
	tree->work = path_in(arena, tree->scratch, "module");
	return mirror_kernel(arena, kbuild->kernel->build, tree->mirror, why);
}

static struct tool_call make_job(const struct kbuild *kbuild, const struct build_tree *tree,
				 const char *target)
{
	struct arena *arena = kbuild->arena;
	struct tool_call call = { .arena = arena, .temporary = tree->work };

	WORDS_ADD(arena, &call.argv, "make", "-C", tree->mirror,
		  arena_printf(arena, "M=%s", tree->work),
		  arena_printf(arena, "-j%d", usable_cpus()),
		  arena_printf(arena, "CC=%s", kbuild->tools.compiler),
		  arena_printf(arena, "LD=%s", kbuild->tools.linker), target);
	words_add(arena, &call.argv, settings, ARRAY_SIZE(settings));
	words_add(arena, &call.argv, kbuild->directives.v, kbuild->directives.n);
	return call;
}

static int make_runtime(const struct kbuild *kbuild, const struct build_tree *tree, int n_files,
			struct failure *why)
{
	struct tool_call call = make_job(kbuild, tree, "modules");
	STRBUF(log);
	int result;

	call.log = &log;
	call.subject =
		arena_printf(kbuild->arena, "the runtime for kernel %s", kbuild->kernel->release);
	call.watch = isatty(STDERR_FILENO) ? show_progress : NULL;
	call.context = &n_files;
	log_progress("compiling %s, which is done only once", call.subject);
	result = tool_run(&call, why);
	if (call.watch)
		fputs("\r\033[K", stderr);
	if (result && strstr(why->cause, call.subject))
		return requirements_explain(kbuild, strbuf_str(&log), why);
	return result;
}

static int check_runtime(const struct kbuild *kbuild, const struct build_tree *tree,
			 struct failure *why)
{
	STRBUF(module);

	return load_object(path_in(kbuild->arena, tree->work, RUNTIME_NAME ".ko"), &module, why) ?:
		       imports_check(kbuild->arena, &module, kbuild->kernel, why);
}

int kbuild_runtime(const char *folder, void *context, struct failure *why)
{
	const struct kbuild *kbuild = context;
	struct build_tree tree __cleanup(build_tree_close) = {};
	int n_files;

	if (build_tree_open(kbuild, &tree, why))
		return -1;
	n_files = lay_out_module(kbuild->arena, tree.work, why);
	if (n_files < 0 || make_runtime(kbuild, &tree, n_files, why) ||
	    check_runtime(kbuild, &tree, why))
		return -1;
	return recipe_capture(kbuild->arena, tree.work, tree.mirror, folder, why);
}

int kbuild_embedded(const struct kbuild *kbuild, const struct strbuf *code, const char *flags,
		    const char *folder, struct strbuf *log, struct failure *why)
{
	struct arena *arena = kbuild->arena;
	struct build_tree tree __cleanup(build_tree_close) = {};
	struct tool_call call;

	if (build_tree_open(kbuild, &tree, why) || sources_copy(arena, "abi", tree.work, why) < 0 ||
	    sources_copy(arena, "embedded", tree.work, why) < 0 ||
	    write_text(path_in(arena, tree.work, "Kbuild"),
		       arena_printf(arena, "%sccflags-y += %s\n", embedded_kbuild, flags), why) ||
	    save_file(path_in(arena, tree.work, EMBEDDED_SOURCE), code, why))
		return -1;
	call = make_job(kbuild, &tree, EMBEDDED_OBJECT);
	call.subject = "the embedded C";
	call.code = code;
	call.log = log;
	if (tool_run(&call, why))
		return -1;
	return copy_file(path_in(arena, tree.work, EMBEDDED_OBJECT),
			 path_in(arena, folder, EMBEDDED_OBJECT), why);
}
