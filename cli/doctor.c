// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/doctor_user.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/packages.h"
#include "lib/paths.h"
#include "lib/subprocess.h"
#include "runtime/console/console.h"
#include "runtime/guest/cpu.h"
#include "runtime/guest/guest.h"
#include "translator/build/build.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"
#define MIB (1024.0 * 1024)

struct machine {
	struct arena arena;
	struct kernel kernel;	 /* the running one */
	struct cache_info cache; /* filled in by check_cache() */
};

/* Returns a few words on what it found, or NULL. */
typedef const char *check_fn(struct machine *m, struct failure *why);

/* The ways to run a script. */
enum way {
	USER = 1 << 0,
	KERNEL = 1 << 1,
	GUEST = 1 << 2,
	COMMAND = 1 << 3,
	PROCESS = 1 << 4,
	ALL_WAYS = USER | KERNEL | GUEST | COMMAND | PROCESS,
};

static const char *own_file(struct machine *m, const char *folder, const char *name,
			    struct failure *why)
{
	const char *path = arena_printf(&m->arena, "%s/%s", folder, name);

	if (!access(path, R_OK | X_OK))
		return path;
	failure_set_errno(why, "cannot use %s", path);
	failure_set_remedy(why, "build or install Sonde again");
	return NULL;
}

static const char *check_tapsets(struct machine *m, struct failure *why)
{
	return own_file(m, data_folder(), "tapset", why);
}

static const char *check_agent(struct machine *m, struct failure *why)
{
	return own_file(m, helper_folder(), "sonde-agent", why);
}

static const char *check_cache(struct machine *m, struct failure *why)
{
	if (cache_inspect(&m->arena, &m->cache, why))
		return NULL;
	return arena_printf(&m->arena, "%s (%.0f of %.0f MiB)", m->cache.folder,
			    (double)m->cache.size / MIB, (double)m->cache.bound / MIB);
}

static const char *check_compiler(struct machine *m, struct failure *why)
{
	return build_compiler(&m->arena, NULL, why);
}

static const char *check_shared_memory(struct machine *m __maybe_unused, struct failure *why)
{
	return try_shared_memory(why) ? NULL : "System V shared memory can be had";
}

static const char *check_ptrace(struct machine *m __maybe_unused, struct failure *why)
{
	return try_tracing(why) ? NULL : "a command of our own can be traced and patched";
}

static const char *check_attach(struct machine *m __maybe_unused, struct failure *why)
{
	return try_attaching(why) ? NULL : "so can a running process of this user";
}

static const char *check_modules(struct machine *m, struct failure *why)
{
	if (console_check_modules(why))
		return NULL;
	return arena_printf(&m->arena, "can be loaded into Linux %s", m->kernel.release);
}

static const char *check_headers(struct machine *m, struct failure *why)
{
	const char *compiler = build_compiler(&m->arena, &m->kernel, why);

	return compiler ? arena_printf(&m->arena, "%s, with %s", m->kernel.build, compiler) : NULL;
}

static const char *check_btf(struct machine *m __maybe_unused, struct failure *why)
{
	if (!access(KERNEL_BTF, R_OK))
		return KERNEL_BTF;
	failure_set_errno(why, "this kernel's types are unknown: " KERNEL_BTF);
	failure_set_remedy(why, "boot a kernel with CONFIG_DEBUG_INFO_BTF, or use --vm");
	return NULL;
}

static const char *check_guest(struct machine *m, struct failure *why)
{
	if (guest_check(&m->arena, why))
		return NULL;
	if (!find_program(&m->arena, "make")) {
		failure_set(why, "'make' is needed to build for a guest, but is not installed");
		failure_set_remedy(why, "install it: %s",
				   package_install_command(&m->arena, "make"));
		return NULL;
	}
	return cpu_has_kvm() ? "QEMU with KVM" : "QEMU, emulating because KVM cannot be used";
}

static const char *check_guest_kernels(struct machine *m, struct failure *why)
{
	struct strings releases = {};
	STRBUF(text);

	vec_each(entry, &m->cache.entries)
		folder_list(&m->arena, arena_printf(&m->arena, "%s/lib/modules", entry), &releases);
	vec_sort(&releases, compare_strings);
	vec_each(release, &releases)
		strbuf_addf(&text, "%s%s", text.len ? ", " : "", release);
	if (text.len)
		return strbuf_copy(&text, &m->arena);
	if (find_program(&m->arena, "apt-get"))
		return "none in the cache; the first --vm downloads one";
	failure_set(why, "none is in the cache, and none can be fetched without Debian's apt");
	failure_set_remedy(why, "give --vm an installed release or a kernel build folder");
	return NULL;
}

static const struct check {
	const char *name;
	check_fn *run;
	unsigned int needed_by; /* enum way */
} checks[] = {
	{ "tapsets", check_tapsets, ALL_WAYS },
	{ "agent", check_agent, ALL_WAYS },
	{ "cache", check_cache, 0 },
	{ "compiler", check_compiler, ALL_WAYS },
	{ "memory", check_shared_memory, USER | COMMAND | PROCESS },
	{ "ptrace", check_ptrace, COMMAND | PROCESS },
	{ "attach", check_attach, PROCESS },
	{ "modules", check_modules, KERNEL },
	{ "headers", check_headers, KERNEL },
	{ "BTF", check_btf, 0 },
	{ "guest", check_guest, GUEST },
	{ "kernels", check_guest_kernels, 0 },
};

static const struct {
	enum way way;
	const char *text;
} ways[] = {
	{ KERNEL, "in this kernel (--runtime=kernel)" },
	{ GUEST, "in a guest's kernel (--vm)" },
	{ USER, "in user space (--runtime=user)" },
	{ COMMAND, "inside a command (--runtime=user -c)" },
	{ PROCESS, "inside a running process (--runtime=user -x)" },
};

void doctor_print_row(const char *verdict, const char *name, const char *text)
{
	printf("%-4s%-10s%s\n", verdict, name, text);
}

static bool run_check(struct machine *m, const struct check *check)
{
	struct failure why = {};
	const char *found = check->run(m, &why);

	doctor_print_row(found ? "ok" : "no", check->name, found ?: why.cause);
	if (!found && why.remedy[0])
		doctor_print_row("", "", arena_printf(&m->arena, "help: %s", why.remedy));
	return found;
}

int doctor(void)
{
	unsigned int working = ALL_WAYS;
	struct machine m = {};
	struct failure why;

	kernel_find(&m.arena, NULL, &m.kernel, &why);
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (!run_check(&m, &checks[i]))
			working &= ~checks[i].needed_by;
	putchar('\n');
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		printf("Scripts %s run %s.\n", working & ways[i].way ? "can" : "cannot",
		       ways[i].text);
	puts("`sonde doctor --measure` checks that the commands' numbers make sense here.");
	arena_deinit(&m.arena);
	return working ? EXIT_SUCCESS : EXIT_FAILURE;
}
