// SPDX-License-Identifier: GPL-2.0
#include "cli/target.h"

#include "cli/command_words.h"
#include "lib/loadable.h"
#include "lib/log.h"
#include "runtime/guest/guest.h"
#include "translator/build/build.h"
#include "translator/build/headers.h"

static pid_t launch_in_guest(void *kernel, const char *const *argv, const int fds[4],
			     struct failure *why)
{
	return guest_start(kernel, argv, fds, why);
}

static int use_guest(struct arena *arena, struct options *options, const char *version,
		     struct target *target, struct failure *why)
{
	if (options->last_pass == PASS_RUN && guest_check(arena, why))
		return -1;
	options->run.launch = launch_in_guest;
	options->run.in_guest = true;
	options->run.launch_failed = GUEST_FAILED;
	options->run.kernel = &target->kernel;
	options->run.launch_context = &target->kernel;
	return guest_kernel_find(arena, version, &target->kernel, why);
}

static int find_kernel(struct arena *arena, struct options *options, struct target *target,
		       struct failure *why)
{
	if (options->vm)
		return use_guest(arena, options, options->release, target, why);
	if (kernel_find(arena, options->release, &target->kernel, why) &&
	    guest_kernel_find(arena, options->release, &target->kernel, why))
		return -1;
	if (!target->kernel.running && options->last_pass == PASS_RUN) {
		log_warning(
			"%s is not the running kernel, so the script is only built; --vm would run it",
			target->kernel.release);
		options->last_pass = PASS_COMPILE;
	}
	return 0;
}

static int find_signer(struct arena *arena, const struct options *options, struct target *target,
		       struct failure *why)
{
	if (!options->sign)
		return 0;
	return signer_find(arena, &target->kernel, options->signing_key, &target->signer, why);
}

/* Whether all that is needed to get as far as the last pass with the kernel runtime is here. */
static int check_kernel_runtime(struct arena *arena, const struct options *options,
				struct target *target, struct failure *why)
{
	if (options->last_pass < PASS_COMPILE)
		return 0;
	if (options->last_pass == PASS_RUN && !options->vm && modules_loadable(options->sign, why))
		return -1;
	return build_check(arena, &target->kernel, why) ?: find_signer(arena, options, target, why);
}

/* Whether the options ask for what only the kernel runtime can give. */
static bool insists_on_kernel(const struct options *options)
{
	return options->runtime == RUNTIME_KERNEL || options->vm || options->release ||
	       options->module_name || options->signing_key ||
	       (options->sign && options->last_pass == PASS_COMPILE);
}

static void describe_target(struct arena *arena, struct options *options)
{
	struct target_facts *facts = &options->translate.target;
	const struct run_options *run = &options->run;

	*facts = (struct target_facts){
		.preloads = getenv("LD_PRELOAD"),
		.library_path = getenv("LD_LIBRARY_PATH"),
		.is_watched = (run->command || run->pid) && !options->listing &&
			      (options->last_pass == PASS_RUN || options->question.show_script),
	};
	if (run->pid)
		vec_push(arena, &facts->pids, run->pid);
	vec_each(pid, &run->other_pids)
		vec_push(arena, &facts->pids, pid);
	if (run->command)
		read_command_words(arena, run->command, facts);
}

int target_choose(struct arena *arena, struct options *options, struct target *target,
		  struct failure *why)
{
	struct translate_options *translate = &options->translate;

	if (find_kernel(arena, options, target, why))
		return -1;
	translate->kernel = &target->kernel;
	options->run.kernel = &target->kernel;
	describe_target(arena, options);
	translate->lacks_target = !options->run.command && !options->run.pid && !options->listing &&
				  options->last_pass == PASS_RUN;
	translate->compile_headers = build_headers;
	translate->runtime = SONDE_RUNTIME_USER;
	if (options->runtime == RUNTIME_USER)
		return 0;
	if (!target->no_kernel.cause[0] &&
	    !check_kernel_runtime(arena, options, target, &target->no_kernel)) {
		target->no_kernel.cause[0] = '\0';
		target->may_give_way = !insists_on_kernel(options);
		translate->runtime = SONDE_RUNTIME_KERNEL;
		return 0;
	}
	*why = target->no_kernel;
	translate->no_kernel = &target->no_kernel;
	return insists_on_kernel(options) ? -1 : 0;
}

int target_for_module(struct arena *arena, struct options *options, struct target *target,
		      struct failure *why)
{
	const char *release = console_module_release(arena, options->script, why);

	if (!release)
		return -1;
	if (!*release && (options->vm || options->sign))
		return fail(why, "%s was built for the user runtime, which needs no %s",
			    options->script, options->vm ? "guest" : "signature");
	options->run.kernel = &target->kernel;
	if (options->vm ? use_guest(arena, options, options->release ?: release, target, why) :
			  kernel_find(arena, NULL, &target->kernel, why))
		return -1;
	return find_signer(arena, options, target, why);
}
