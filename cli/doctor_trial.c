// SPDX-License-Identifier: GPL-2.0
#include "cli/doctor_trial.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands/trial.h"

#define HIT "the probe was hit"
#define PROBE(point) "probe " point " { println(\"" HIT "\") exit() }"
#define PATIENCE "-T30"

/* The workload opens its libraries. */
#define KERNEL_SCRIPT PROBE("syscall.openat")

static int try_script(struct arena *arena, const struct options *options, const char *script,
		      const char *target, struct failure *why)
{
	const char *words[] = { "--disable-cache", PATIENCE, "-e", script, target, NULL };
	STRBUF(output);

	if (trial_run_sonde(arena, options, words, &output, why))
		return -1;
	return strstr(strbuf_str(&output), HIT) ? 0 : fail(why, "its probe was never hit");
}

static const char *workload_option(struct arena *arena)
{
	return arena_printf(arena, "-c%s", trial_command(arena, "touch"));
}

int try_script_in_kernel(struct arena *arena, const struct options *options, struct failure *why)
{
	struct options here = *options;

	here.vm = false;
	here.runtime = RUNTIME_KERNEL;
	return try_script(arena, &here, KERNEL_SCRIPT, workload_option(arena), why);
}

int try_script_in_guest(struct arena *arena, const struct options *options, struct failure *why)
{
	const struct options guest = { .vm = true, .release = options->release };

	return try_script(arena, &guest, KERNEL_SCRIPT, workload_option(arena), why);
}

static const struct options user_runtime = { .runtime = RUNTIME_USER };

int try_script_in_user_space(struct arena *arena, const struct options *options __maybe_unused,
			     struct failure *why)
{
	return try_script(arena, &user_runtime, PROBE("timer.ms(1)"), NULL, why);
}

int try_script_in_command(struct arena *arena, const struct options *options __maybe_unused,
			  struct failure *why)
{
	return try_script(arena, &user_runtime, PROBE("process.function(\"main\")"),
			  workload_option(arena), why);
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
	result = try_script(arena, &user_runtime, PROBE("process.begin"),
			    arena_printf(arena, "-x%d", target), why);
	kill(target, SIGKILL);
	waitpid(target, NULL, 0);
	return result;
}
