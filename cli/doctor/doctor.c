// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/doctor.h"

#include <linux/capability.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/doctor/trial.h"
#include "cli/doctor/user.h"
#include "cli/run/job.h"
#include "cli/run/signing.h"
#include "lib/cache.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/subprocess.h"
#include "machine/guest/guest.h"
#include "machine/linux/loadable.h"
#include "machine/linux/packages.h"
#include "machine/machine.h"
#include "translator/build/build.h"

#define MIB (1024.0 * 1024)

struct checkup {
	struct arena arena;
	const struct options *options;
	struct machine here;
	struct cache_info cache; /* filled in by check_cache() */
	bool lacks_key;		 /* by check_key() */
};

/* Returns a few words on what it found, or NULL. */
typedef const char *check_fn(struct checkup *m, struct failure *why);

/* The ways to run a script. */
enum way {
	USER = 1 << 0,
	KERNEL = 1 << 1,
	GUEST = 1 << 2,
	COMMAND = 1 << 3,
	PROCESS = 1 << 4,
	BPF = 1 << 5,
	COMPILED_WAYS = USER | KERNEL | GUEST | COMMAND | PROCESS,
	ALL_WAYS = COMPILED_WAYS | BPF,
};

static const char *own_file(struct checkup *m, const char *folder, const char *name,
			    struct failure *why)
{
	const char *path = arena_printf(&m->arena, "%s/%s", folder, name);

	if (!access(path, R_OK | X_OK))
		return path;
	failure_set_errno(why, "cannot use %s", path);
	failure_set_remedy(why, "build or install Sonde again");
	return NULL;
}

static const char *check_tapsets(struct checkup *m, struct failure *why)
{
	return own_file(m, data_folder(), "tapset", why);
}

static const char *check_agent(struct checkup *m, struct failure *why)
{
	return own_file(m, helper_folder(), "sonde-agent", why);
}

static const char *check_cache(struct checkup *m, struct failure *why)
{
	if (cache_inspect(&m->arena, &m->cache, why))
		return NULL;
	return arena_printf(&m->arena, "%s (%.0f of %.0f MiB)", m->cache.folder,
			    (double)m->cache.size / MIB, (double)m->cache.bound / MIB);
}

static const char *check_compiler(struct checkup *m, struct failure *why)
{
	return build_compiler(&m->arena, NULL, why);
}

static const char *check_shared_memory(struct checkup *m __maybe_unused, struct failure *why)
{
	return try_shared_memory(why) ? NULL : "shared memory can be had";
}

static const char *check_ptrace(struct checkup *m __maybe_unused, struct failure *why)
{
	return try_tracing(why) ? NULL : "a command of our own can be traced and patched";
}

static const char *check_attach(struct checkup *m __maybe_unused, struct failure *why)
{
	return try_attaching(why) ? NULL : "so can a running process of this user";
}

static const char *check_modules(struct checkup *m, struct failure *why)
{
	if (machine_check_modules(&m->here, true, why))
		return NULL;
	return arena_printf(&m->arena, "this user may load %s into Linux %s",
			    signatures_enforced() ? "signed ones" : "them", m->here.kernel.release);
}

static bool needs_key(const struct checkup *m)
{
	return m->options->sign || signatures_enforced();
}

static const char *check_key(struct checkup *m, struct failure *why)
{
	struct signer signer = {};

	if (!signer_find(&m->arena, &m->here.kernel, m->options->signing_key, &signer, why))
		return arena_printf(&m->arena, "%s, for --sign-module", signer.key.private_key);
	m->lacks_key = !signer.key.private_key && !m->options->signing_key;
	if (m->lacks_key)
		failure_set_remedy(why, "name one with --sign-module=KEY, or make and enrol one:");
	return NULL;
}

static const char *check_headers(struct checkup *m, struct failure *why)
{
	const char *compiler = build_compiler(&m->arena, &m->here.kernel, why);

	return compiler ? arena_printf(&m->arena, "%s, with %s", m->here.kernel.build, compiler) :
			  NULL;
}

static const char *check_btf(struct checkup *m __maybe_unused, struct failure *why)
{
	if (!access(KERNEL_BTF, R_OK))
		return KERNEL_BTF;
	failure_set_errno(why, "this kernel's types are unknown: " KERNEL_BTF);
	failure_set_remedy(why, "boot a kernel with CONFIG_DEBUG_INFO_BTF, or use --vm");
	return NULL;
}

static const char *check_bpf(struct checkup *m, struct failure *why)
{
	if (machine_check_bpf(&m->here, why))
		return NULL;
	return has_capability(CAP_SYS_ADMIN) ?
		       "this user may load it" :
		       "this user may load it; kprobes, uprobes and perf events may also take CAP_SYS_ADMIN";
}

static const char *check_guest(struct checkup *m, struct failure *why)
{
	const struct machine guest = guest_machine(m->here.cpu);

	if (machine_check(&m->arena, &guest, why))
		return NULL;
	if (!find_program(&m->arena, "make")) {
		failure_set(why, "'make' is needed to build for a guest, but is not installed");
		failure_set_remedy(why, "install it: %s",
				   package_install_command(&m->arena, "make"));
		return NULL;
	}
	return guest_has_kvm(guest.cpu) ?
		       "QEMU is installed, and may use KVM" :
		       "QEMU is installed, and must emulate because KVM cannot be used";
}

static const char *check_guest_kernels(struct checkup *m, struct failure *why)
{
	struct strings releases = {};
	struct machine guest = guest_machine(m->here.cpu);
	STRBUF(text);

	vec_each(entry, &m->cache.entries)
		folder_list(&m->arena, arena_printf(&m->arena, "%s/lib/modules", entry), &releases);
	vec_sort(&releases, compare_strings);
	vec_each(release, &releases)
		strbuf_addf(&text, "%s%s", text.len ? ", " : "", release);
	if (text.len)
		return strbuf_copy(&text, &m->arena);
	if (find_program(&m->arena, "apt-cache"))
		return "none in the cache; the first --vm asks apt for one";
	if (machine_find_kernel(&m->arena, &guest, NULL, why))
		return NULL;
	return arena_printf(&m->arena, "%s, which is installed", guest.kernel.release);
}

static const struct check {
	const char *name;
	check_fn *run;
	unsigned int needed_by; /* enum way */
} checks[] = {
	{ "tapsets", check_tapsets, ALL_WAYS },
	{ "agent", check_agent, ALL_WAYS },
	{ "cache", check_cache, 0 },
	{ "compiler", check_compiler, COMPILED_WAYS },
	{ "memory", check_shared_memory, USER | COMMAND | PROCESS },
	{ "ptrace", check_ptrace, COMMAND | PROCESS },
	{ "attach", check_attach, PROCESS },
	{ "modules", check_modules, KERNEL },
	{ "headers", check_headers, KERNEL },
	{ "key", check_key, KERNEL },
	{ "BTF", check_btf, BPF },
	{ "BPF", check_bpf, BPF },
	{ "guest", check_guest, GUEST },
	{ "kernels", check_guest_kernels, 0 },
};

static const struct attempt {
	enum way way;
	uint64_t needs; /* of the back end */
	const char *text;
	doctor_trial_fn *run;
} attempts[] = {
	{ KERNEL, SONDE_CAN_LOAD_MODULE, "in this kernel (--runtime=kernel)",
	  try_script_in_kernel },
	{ BPF, SONDE_CAN_LOAD_BPF, "as BPF in this kernel (--runtime=bpf)", try_script_as_bpf },
	{ GUEST, SONDE_CAN_RUN_IN_GUEST, "in a guest's kernel (--vm)", try_script_in_guest },
	{ USER, SONDE_CAN_PATCH_JUMPS, "in user space (--runtime=user)", try_script_in_user_space },
	{ COMMAND, SONDE_CAN_PATCH_JUMPS, "inside a command (--runtime=user -c)",
	  try_script_in_command },
	{ PROCESS, SONDE_CAN_PATCH_JUMPS, "inside a running process (--runtime=user -x)",
	  try_script_in_process },
};

void doctor_print_row(const char *verdict, const char *name, const char *text)
{
	printf("%-4s%-10s%s\n", verdict, name, text);
}

static bool run_check(struct checkup *m, const struct check *check)
{
	struct failure why = {};
	const char *found = check->run(m, &why);

	doctor_print_row(found ? "ok" : "no", check->name, found ?: why.cause);
	if (!found && why.remedy[0])
		doctor_print_row("", "", arena_printf(&m->arena, "help: %s", why.remedy));
	for (const char *const *step = enrolment_steps; m->lacks_key && *step; step++)
		doctor_print_row("", "", arena_printf(&m->arena, "  %s", *step));
	m->lacks_key = false;
	return found;
}

/* A download, a boot and the use of the owner's key each wait for the option that asks for them. */
static const char *option_wanted(struct checkup *m, const struct attempt *attempt)
{
	const struct backend *backend = first_backend_that_can(attempt->needs);
	enum way way = attempt->way;

	if (way == GUEST)
		return m->options->vm ? NULL : "--vm";
	if (m->options->backend ? m->options->backend != backend : !auto_may_take(backend))
		return arena_printf(&m->arena, "--runtime=%s", backend->name);
	if (way == KERNEL && !m->options->sign && signatures_enforced())
		return "--sign-module";
	return NULL;
}

/* Returns whether a script has run. */
static bool run_attempt(struct checkup *m, const struct attempt *attempt, bool is_possible)
{
	const char *option = option_wanted(m, attempt);
	struct failure why = {};

	if (is_possible && option) {
		printf("No script was tried %s; `sonde doctor %s` tries one.\n", attempt->text,
		       option);
		return false;
	}
	fflush(stdout);
	if (is_possible && !attempt->run(&m->arena, m->options, &why)) {
		printf("Scripts can run %s.\n", attempt->text);
		return true;
	}
	printf("Scripts cannot run %s%s%s.\n", attempt->text, is_possible ? ": " : "", why.cause);
	if (why.remedy[0])
		printf("  help: %s\n", why.remedy);
	return false;
}

int doctor(const struct options *options)
{
	struct checkup m = { .options = options, .here = local_machine() };
	unsigned int possible = ALL_WAYS;
	bool has_run = false;
	struct failure why;

	machine_find_kernel(&m.arena, &m.here, NULL, &why);
	for (const struct check *check = checks; check < checks + ARRAY_SIZE(checks); check++)
		if ((check->run != check_key || needs_key(&m)) && !run_check(&m, check))
			possible &= ~check->needed_by;
	putchar('\n');
	for (size_t i = 0; i < ARRAY_SIZE(attempts); i++)
		has_run |= run_attempt(&m, &attempts[i], possible & attempts[i].way);
	puts("`sonde doctor --measure` checks that the commands' numbers make sense here.");
	arena_deinit(&m.arena);
	return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
