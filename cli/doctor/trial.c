// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor/trial.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/run/trial.h"
#include "lib/scratch.h"

#define PROBE(point) "probe " point " { @row(\"hit\") exit() }"
#define PATIENCE "-T30"

/* The workload opens its libraries. */
#define KERNEL_SCRIPT PROBE("syscall.openat")

static int try_script(struct arena *arena, const struct options *options, const char *script,
		      const char *target, struct failure *why)
{
	const char *folder = scratch_create(arena, why);
	const char *recording = arena_printf(arena, "%s/recording", folder ?: "");
	const char *words[] = {
		"--disable-cache", PATIENCE, "--record", recording, "-e", script, target, NULL
	};
	STRBUF(output);

	if (!folder || trial_run_sonde(arena, options, words, &output, why))
		return -1;
	return trial_figure(recording, NULL, "rows") > 0 ? 0 : fail(why, "its probe was never hit");
}

static const char *workload_option(struct arena *arena)
{
	return arena_printf(arena, "-c%s", trial_command(arena, "touch"));
}

int try_script_in_kernel(struct arena *arena, const struct options *options, struct failure *why)
{
	struct options here = *options;

	here.vm = false;
	here.backend = first_backend_that_can(SONDE_CAN_LOAD_MODULE);
	return try_script(arena, &here, KERNEL_SCRIPT, workload_option(arena), why);
}

int try_script_as_bpf(struct arena *arena, const struct options *options __maybe_unused,
		      struct failure *why)
{
	const struct options here = { .backend = first_backend_that_can(SONDE_CAN_LOAD_BPF) };

	return try_script(arena, &here, KERNEL_SCRIPT, workload_option(arena), why);
}

int try_script_in_guest(struct arena *arena, const struct options *options, struct failure *why)
{
	const struct options guest = {
		.vm = true,
		.release = options->release,
		.backend =
			options->backend && backend_can(options->backend, SONDE_CAN_RUN_IN_GUEST) ?
				options->backend :
				NULL
	};

	return try_script(arena, &guest, KERNEL_SCRIPT, workload_option(arena), why);
}

static int try_user_script(struct arena *arena, const char *script, const char *target,
			   struct failure *why)
{
	const struct options options = { .backend = first_backend_that_can(SONDE_CAN_PATCH_JUMPS) };

	return try_script(arena, &options, script, target, why);
}

int try_script_in_user_space(struct arena *arena, const struct options *options __maybe_unused,
			     struct failure *why)
{
	return try_user_script(arena, PROBE("timer.ms(1)"), NULL, why);
}

int try_script_in_command(struct arena *arena, const struct options *options __maybe_unused,
			  struct failure *why)
{
	return try_user_script(arena, PROBE("process.function(\"main\")"), workload_option(arena),
			       why);
}

int try_script_in_process(struct arena *arena, const struct options *options __maybe_unused,
			  struct failure *why)
{
	pid_t parent = getpid(), target = fork();
	int result;

	if (target < 0)
		return fail_errno(why, "cannot start a process");
	if (!target) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		while (getppid() == parent)
			pause();
		_exit(0);
	}
	result = try_user_script(arena, PROBE("process.begin"), arena_printf(arena, "-x%d", target),
				 why);
	kill(target, SIGKILL);
	waitpid(target, NULL, 0);
	return result;
}
