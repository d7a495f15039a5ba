// SPDX-License-Identifier: GPL-2.0
#include "translator/build/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "lib/elf/buffer.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"
#include "machine/linux/packages.h"

#define MAX_FILE_SIZE ((size_t)1 << 30)
#define READ_SIZE 4096
/* Kconfig writes version 12.2.0 as 120200. */
#define MAJOR_VERSION_UNIT 10000

void words_add(struct arena *arena, struct strings *words, const char *const *more, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push(arena, words, more[i]);
}

static const char *versioned(struct arena *arena, const char *name, const char *version)
{
	return arena_printf(arena, "%s-%ld", name, strtol(version, NULL, 10) / MAJOR_VERSION_UNIT);
}

/* The compilers that may do, the best first: for a kernel, the one that built it. */
static struct strings compilers_for(struct arena *arena, const struct kernel *kernel)
{
	struct strings names = {};
	const char *version;

	if (!kernel) {
		WORDS_ADD(arena, &names, "gcc", "cc", "clang");
		return names;
	}
	version = kernel_config(arena, kernel, "CONFIG_GCC_VERSION");
	if (streq(version, "0")) {
		version = kernel_config(arena, kernel, "CONFIG_CLANG_VERSION");
		WORDS_ADD(arena, &names, versioned(arena, "clang", version), "clang");
		return names;
	}
	if (*version)
		vec_push(arena, &names, versioned(arena, "gcc", version));
	WORDS_ADD(arena, &names, "gcc", "cc");
	return names;
}

static const char *lld_for(struct arena *arena, const struct kernel *kernel)
{
	const char *version = kernel_config(arena, kernel, "CONFIG_LLD_VERSION");
	const char *same = versioned(arena, "ld.lld", version);

	return find_program(arena, same) ? same : "ld.lld";
}

static int need(struct arena *arena, const char *program, const char *package, struct failure *why)
{
	if (find_program(arena, program))
		return 0;
	failure_set(why, "'%s' is needed to build a script, but is not installed", program);
	return remedy(why, "install it: %s", package_install_command(arena, "%s", package));
}

int toolchain_find(struct arena *arena, const struct kernel *kernel, struct toolchain *tools,
		   struct failure *why)
{
	struct strings compilers = compilers_for(arena, kernel);
	bool lld = kernel && *kernel_config(arena, kernel, "CONFIG_LD_IS_LLD");

	*tools = (struct toolchain){ .linker = lld ? lld_for(arena, kernel) : "ld",
				     .best_compiler = compilers.v[0] };
	vec_each(name, &compilers)
		if (!tools->compiler && find_program(arena, name))
			tools->compiler = name;
	if (!tools->compiler) {
		failure_set(why, "a C compiler is needed to build a script, but none is installed");
		return remedy(why, "install one: %s",
			      package_install_command(arena, "%s", compilers.v[0]));
	}
	if (need(arena, "as", "binutils", why) ||
	    need(arena, tools->linker, lld ? "lld" : "binutils", why))
		return -1;
	return kernel ? need(arena, "make", "make", why) : 0;
}

void toolchain_add_to_key(struct arena *arena, const struct toolchain *tools, struct cache_key *key)
{
	const char *names[] = { tools->compiler, tools->linker, "as" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		autofree char *path = realpath(find_program(arena, names[i]), NULL);

		cache_key_add_file(key, path);
	}
}

int load_file(const char *path, struct strbuf *contents, struct failure *why)
{
	return file_read(path, contents, MAX_FILE_SIZE) ? fail_errno(why, "cannot read %s", path) :
							  0;
}

int save_file(const char *path, const struct strbuf *contents, struct failure *why)
{
	if (!file_write(path, contents->data, contents->len, 0644))
		return 0;
	failure_set_errno(why, "cannot write %s", path);
	return remedy(why, "make room there");
}

int copy_file(const char *from, const char *to, struct failure *why)
{
	STRBUF(contents);

	return load_file(from, &contents, why) ?: save_file(to, &contents, why);
}

void failure_set_internal(struct failure *why, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	autofree char *text = xvasprintf(format, args);
	va_end(args);
	failure_set(why, "internal error: %s", text);
	failure_set_remedy(why, "this is a fault in Sonde, not in the script; please report it");
}

/*
 * Too many variables sway make and the compiler to list them, so all go but those that find
 * tools.
 */
static const char *const *clean_environment(const struct tool_call *call)
{
	struct arena *arena = call->arena;
	struct strings changes = {};

	for (char **setting = environ; *setting; setting++)
		if (!starts_with(*setting, "PATH=") && !starts_with(*setting, "LD_LIBRARY_PATH="))
			vec_push(arena, &changes,
				 arena_strndup(arena, *setting, strcspn(*setting, "=")));
	if (!getenv("PATH"))
		vec_push(arena, &changes, "PATH=" USUAL_PATH);
	WORDS_ADD(arena, &changes, "LC_ALL=C", "CCACHE_DISABLE=1",
		  arena_printf(arena, "TMPDIR=%s", call->temporary), call->setting, NULL);
	return changes.v;
}

struct failed_job {
	const struct tool_call *call;
	const struct strbuf *log;
};

static int save_failed_job(const char *folder, void *context, struct failure *why)
{
	const struct failed_job *failure = context;
	const struct tool_call *call = failure->call;

	if (call->code && save_file(path_in(call->arena, folder, "script.c"), call->code, why))
		return -1;
	return save_file(path_in(call->arena, folder, "log"), failure->log, why);
}

static int explain_failure(const struct tool_call *call, int status, const struct strbuf *log,
			   struct failure *why)
{
	struct cache_key *key = cache_key_create(call->arena, "failure");
	struct failed_job failure = { call, log };
	const char *folder;

	if (strstr(log->data, "No space left on device") || strstr(log->data, "quota exceeded")) {
		failure_set(why, "the disk filled up while building in %s", call->temporary);
		return remedy(why, "make room there");
	}
	if (status == 128 + SIGINT || status == 128 + SIGTERM)
		return fail(why, "%s was interrupted", call->argv.v[0]);
	if (status == 128 + SIGKILL || strstr(log->data, "Killed signal") ||
	    strstr(log->data, "out of memory")) {
		failure_set(why, "%s was killed or ran out of memory", call->argv.v[0]);
		return remedy(why, "free some memory, and try again");
	}
	cache_key_add(key, log->data, log->len);
	if (call->code)
		cache_key_add(key, call->code->data, call->code->len);
	folder = cache_get(key, save_failed_job, &failure, why);
	if (!folder)
		return -1;
	if (call->subject) {
		failure_set(why, "cannot compile %s", call->subject);
		return remedy(why, "the log is %s/log", folder);
	}
	failure_set_internal(why, "%s failed on the code made from this script", call->argv.v[0]);
	return remedy(why, "%s, with %s/log", why->remedy, folder);
}

static void collect_output(const struct tool_call *call, int fd, struct strbuf *log)
{
	ssize_t got;

	while ((got = TEMP_FAILURE_RETRY(read(fd, strbuf_reserve(log, READ_SIZE), READ_SIZE))) >
	       0) {
		strbuf_set_len(log, log->len + got);
		if (call->watch)
			call->watch(call->context, log->data);
	}
}

/*
 * make's children would outlive it, and go on writing. So the kernel is to kill the whole group
 * when their input, which only we can write, closes with our death.
 */
static void tie_to_us(pid_t group, int input)
{
	fcntl(input, F_SETOWN, -group);
	fcntl(input, F_SETSIG, SIGKILL);
	fcntl(input, F_SETFL, O_ASYNC | O_NONBLOCK);
	scratch_set_writers(group);
}

static pid_t start_job(const struct tool_call *call, int input, int output, struct failure *why)
{
	struct command command = {
		.env = clean_environment(call),
		.folder = call->folder ?: call->temporary,
		.fds = { input, output, output },
		.n_fds = 3,
		.own_group = true,
	};
	struct strings argv = {};

	words_add(call->arena, &argv, call->argv.v, call->argv.n);
	vec_push(call->arena, &argv, NULL);
	command.argv = argv.v;
	return subprocess_start(&command, why);
}

static void close_pipe(int (*ends)[2])
{
	close_fd(&(*ends)[0]);
	close_fd(&(*ends)[1]);
}

/* Returns the tool's status. */
static int run_logged(const struct tool_call *call, struct strbuf *log, struct failure *why)
{
	int input[2] __cleanup(close_pipe) = { -1, -1 };
	int output[2] __cleanup(close_pipe) = { -1, -1 };
	pid_t pid;

	if (pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		return fail_errno(why, "cannot run %s", call->argv.v[0]);
	pid = start_job(call, input[0], output[1], why);
	if (pid < 0)
		return -1;
	tie_to_us(pid, input[0]);
	close_fd(&input[0]);
	close_fd(&output[1]);
	collect_output(call, output[0], log);
	scratch_set_writers(0);
	return subprocess_wait(pid);
}

int tool_run(const struct tool_call *call, struct failure *why)
{
	uint64_t start = monotonic_ns();
	STRBUF(log);
	int status;

	vec_each(word, &call->argv)
		strbuf_addf(&log, "%s%c", word, word_index + 1 < call->argv.n ? ' ' : '\n');
	status = run_logged(call, &log, why);
	if (status < 0)
		return -1;
	log_verbose(2, "%s(status %d after %.1f ms)", log.data, status,
		    (double)(monotonic_ns() - start) / 1e6);
	if (status && call->log)
		strbuf_add(call->log, log.data, log.len);
	return status ? explain_failure(call, status, &log, why) : 0;
}

int load_object(const char *path, struct strbuf *object, struct failure *why)
{
	if (load_file(path, object, why))
		return -1;
	if (is_whole_elf64(strbuf_bytes(object)))
		return 0;
	failure_set(why, "%s is damaged", path);
	return remedy(why, "remove it, and try again");
}
