// SPDX-License-Identifier: GPL-2.0
#include "cli/run/job.h"

#include <unistd.h>

#include "cli/run/command_words.h"
#include "cli/run/scope.h"
#include "cli/run/sysroot.h"
#include "lib/file.h"
#include "lib/jit/launch.h"
#include "lib/log.h"
#include "lib/probed.h"
#include "translator/build/build.h"

bool stdout_is_screen(void)
{
	return isatty(STDOUT_FILENO) && !streq(getenv("TERM") ?: "", "dumb");
}

static struct machine machine_of(const struct options *options)
{
	if (options->machine)
		return *options->machine;
	return options->vm ? guest_machine(cpu_native()) : local_machine();
}

static void start_from(struct job *job, struct arena *arena, const struct options *options)
{
	*job = (struct job){
		.arena = arena,
		.options = options,
		.machine = machine_of(options),
		.last_pass = options->last_pass,
		.script = options->script,
		.code = options->code,
		.translate = options->translate,
		.run = options->run,
		.untried = backends,
	};
	if (options->listing)
		job->last_pass = PASS_ELABORATE;
	if (options->question.show_script)
		job->last_pass = PASS_PARSE;
	job->translate.kernel = &job->machine.kernel;
	job->translate.name = options->module_name;
	job->run.machine = &job->machine;
	job->run.context = job;
	if (!options->run.gate)
		job->run.reporter.view.is_screen = stdout_is_screen();
}

static int find_kernel(struct job *job, const char *name, struct failure *why)
{
	struct machine *machine = &job->machine;

	if (job->last_pass == PASS_RUN && machine_check(job->arena, machine, why))
		return -1;
	if (machine_find_kernel(job->arena, machine, name, why))
		return -1;
	if (machine->ops->is_local && !machine->kernel.running && job->last_pass == PASS_RUN) {
		log_warning(
			"%s is not the running kernel, so the script is only built; --vm would run it",
			machine->kernel.release);
		job->last_pass = PASS_COMPILE;
	}
	return 0;
}

static void describe_target(struct job *job)
{
	struct target_facts *facts = &job->translate.target;
	const struct options *options = job->options;

	*facts = (struct target_facts){
		.preloads = probed_string(job->arena, ASK_VARIABLE, "LD_PRELOAD"),
		.library_path = probed_string(job->arena, ASK_VARIABLE, "LD_LIBRARY_PATH"),
		.is_watched = has_target(options) && !has_cgroup(options) &&
			      (job->last_pass == PASS_RUN || options->question.show_script),
	};
	if (options->run.pid)
		vec_push(job->arena, &facts->pids, options->run.pid);
	vec_each(pid, &options->run.other_pids)
		vec_push(job->arena, &facts->pids, pid);
	if (options->run.command && !has_cgroup(options))
		read_command_words(job->arena, options->run.command, facts);
}

unsigned int job_jit_kinds(const struct job *job)
{
	const struct target_facts *facts = &job->translate.target;
	unsigned int kinds;

	if (!job->run.walks_user_stacks || !job->run.command || !facts->program ||
	    job->machine.ops->is_disposable || *(getenv("SONDE_NO_JIT_FLAGS") ?: ""))
		return 0;
	kinds = jit_kind_of(facts->program);
	vec_each(program, &facts->likely_programs)
		kinds |= jit_kind_of(program);
	return kinds;
}

static int check_outputs(const struct job *job, struct failure *why)
{
	const char *program = job->translate.target.program;
	const char *recording = job->run.recording, *output = job->run.reporter.output;

	if (program && recording && same_file(recording, program))
		return fail(why, "--record would replace the program %s", program);
	if (program && output && same_file(output, program))
		return fail(why, "-o would replace the program %s", program);
	return 0;
}

static int enter_sysroot(struct job *job, struct failure *why)
{
	const struct habits *habits = &job->options->habits;

	if (!habits->sysroot && !habits->sysenv.n)
		return 0;
	if (job->last_pass < PASS_RUN)
		return sysroot_enter(job->arena, job->options, &job->machine.kernel, why);
	failure_set(why, "%s is for a script that is built here and run elsewhere",
		    habits->sysroot ? "--sysroot" : "--sysenv");
	return remedy(
		why, "add -p4 -m NAME; -x PID, --container and --remote find the files themselves");
}

int job_init(struct job *job, struct arena *arena, const struct options *options,
	     struct failure *why)
{
	start_from(job, arena, options);
	if (find_kernel(job, sysroot_kernel(arena, options), why) || enter_sysroot(job, why))
		return -1;
	describe_target(job);
	if (has_cgroup(options) && job_confine(job, why))
		return -1;
	job->translate.lacks_target = !has_target(options) && job->last_pass == PASS_RUN;
	job->translate.compile_headers = sysroot_build_headers;
	return check_outputs(job, why);
}

static int find_signer(struct job *job, struct failure *why)
{
	const struct options *options = job->options;

	if (!options->sign)
		return 0;
	return signer_find(job->arena, &job->machine.kernel, options->signing_key, &job->signer,
			   why);
}

/* Whether all that is needed to get as far as the last pass is here. */
static int check_usable(struct job *job, const struct backend *backend, struct failure *why)
{
	bool is_module = backend_can(backend, SONDE_CAN_LOAD_MODULE),
	     runs = job->last_pass == PASS_RUN;

	if (job->last_pass < PASS_COMPILE)
		return 0;
	if (backend_can(backend, SONDE_CAN_LOAD_BPF))
		return runs ? machine_check_bpf(&job->machine, why) : 0;
	if (runs && is_module && machine_check_modules(&job->machine, job->options->sign, why))
		return -1;
	if (build_check(job->arena, is_module ? &job->machine.kernel : NULL, why))
		return -1;
	return backend_can(backend, SONDE_CAN_SIGN) ? find_signer(job, why) : 0;
}

bool job_can_use(struct job *job, const struct backend *backend)
{
	struct failure ignored;

	return job_allows(job, backend) && !check_usable(job, backend, &ignored);
}

bool auto_may_take(const struct backend *backend)
{
	autofree char *names = xstrdup(getenv("SONDE_RUNTIMES") ?: "");
	char *rest = names;

	while (rest)
		if (streq(strsep(&rest, ","), backend->name))
			return true;
	return streq(getenv("SONDE_RUNTIMES") ?: "", "");
}

/* Without a key or -p4, --sign-module only says what to do if a module is loaded. */
bool job_allows(const struct job *job, const struct backend *backend)
{
	const struct options *options = job->options;
	uint64_t needs = 0;

	if (options->backend)
		return backend == options->backend;
	if (!auto_may_take(backend))
		return false;
	if (options->vm)
		needs |= SONDE_CAN_RUN_IN_GUEST;
	if (options->release && !options->machine)
		needs |= SONDE_CAN_BUILD_FOR_KERNEL;
	if (options->question.all_processes || has_cgroup(options) ||
	    options->run.reporter.view.grouping == BY_CONTAINER)
		needs |= SONDE_CAN_SEE_ALL_PROCESSES;
	if (options->module_name)
		needs |= SONDE_CAN_BUILD_FOR_KERNEL;
	if (options->signing_key || (options->sign && job->last_pass == PASS_COMPILE))
		needs |= SONDE_CAN_SIGN;
	return backend_can(backend, needs);
}

static bool has_untried(struct job *job)
{
	while (job->untried->name && !job_allows(job, job->untried))
		job->untried++;
	return job->untried->name;
}

static void pass_over(struct job *job, const struct failure *why)
{
	if (!job->translate.passed_over) {
		job->first_choice = job->translate.backend;
		job->passed_over = *why;
	}
	job->translate.passed_over = &job->passed_over;
}

int job_choose_backend(struct job *job, struct failure *why)
{
	failure_set(why, "no runtime can do all that the options ask for");
	while (has_untried(job)) {
		job->translate.backend = job->untried++;
		if (!check_usable(job, job->translate.backend, why))
			return 0;
		pass_over(job, why);
	}
	return -1;
}

bool job_give_way_for(struct job *job, uint64_t needs, struct failure *why)
{
	*why = (struct failure){};
	for (const struct backend *backend = job->untried; backend->name; backend++) {
		struct failure cause;

		if (!job_allows(job, backend) || !backend_can(backend, needs))
			continue;
		if (!check_usable(job, backend, &cause)) {
			job->untried = backend;
			return true;
		}
		failure_set(why, "nor can the %s runtime be used: %s", backend->name, cause.cause);
		failure_set_remedy(why, "%s", cause.remedy);
	}
	return false;
}

bool job_give_way(struct job *job, const struct failure *why)
{
	if (job->translate.backend >= job->untried || !has_untried(job))
		return false;
	pass_over(job, why);
	return job->gave_way = true;
}

int job_init_for_module(struct job *job, struct arena *arena, const struct options *options,
			struct failure *why)
{
	struct module module __cleanup(module_deinit) = {};

	start_from(job, arena, options);
	if (has_cgroup(options))
		return fail(why, "%s is built already, so it cannot be confined to a cgroup",
			    options->script);
	if (module_read(arena, options->script, &module, why))
		return -1;
	job->translate.backend = backend_of(module.runtime);
	if (options->vm ? !job_can(job, SONDE_CAN_RUN_IN_GUEST) :
			  options->sign && !job_can(job, SONDE_CAN_SIGN))
		return fail(why, "%s was built for the %s runtime, which needs no %s",
			    options->script, job->translate.backend->name,
			    options->vm ? "guest" : "signature");
	return find_kernel(job, options->vm ? options->release ?: module.release : NULL, why) ?:
		       find_signer(job, why);
}
