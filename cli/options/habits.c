// SPDX-License-Identifier: GPL-2.0
/* The options that are there because SystemTap has them. */
#include <ctype.h>
#include <errno.h>

#include "cli/options/values.h"
#include "lib/file.h"

static const char *const whens[] = {
	[COLOR_NEVER] = "never", [COLOR_ALWAYS] = "always", [COLOR_AUTO] = "auto", NULL
};

static int take_verbosity(struct habits *habits, const char *digits, struct failure *why)
{
	size_t len = strspn(digits, "0123456789");

	if (!len || len > PASS_RUN || digits[len])
		return fail(why, "--vp takes a digit for each of up to %d passes, not '%s'",
			    PASS_RUN, digits);
	for (size_t i = 0; i < len; i++)
		habits->verbosity[PASS_PARSE + i] += digits[i] - '0';
	return 0;
}

static int take_inventory(struct options *options, enum inventory inventory, struct failure *why)
{
	if (options->listing || options->code)
		return fail(why, "only one of -e, -l, -L and the --dump options can be given");
	options->listing = "**";
	options->habits.inventory = inventory;
	return 0;
}

static int take_download(struct habits *habits, const char *how, struct failure *why)
{
	habits->downloads = !streq(how, "no");
	habits->download_seconds = 0;
	if (streq(how, "yes") || streq(how, "no"))
		return 0;
	habits->download_seconds = parse_count("--download-debuginfo", how, INT_MAX, why);
	if (habits->download_seconds > 0)
		return 0;
	failure_set(why, "--download-debuginfo=%s is not supported", how);
	return remedy(why, "give yes, no, or the seconds that a download may take");
}

static int take_limit(struct arena *arena, struct habits *habits, int option, int resource,
		      const char *text, struct failure *why)
{
	struct resource_limit limit = { option_spelling(arena, option), .resource = resource };
	char *end;

	errno = 0;
	limit.value = strtoull(text, &end, 0);
	if (errno || !isdigit((unsigned char)*text) || *end)
		return fail(why, "--%s takes a number, not '%s'", limit.option, text);
	vec_push(arena, &habits->limits, limit);
	return 0;
}

static int take_setting(struct arena *arena, struct strings *settings, const char *option,
			const char *text, struct failure *why)
{
	if (!strchr(text, '=') || *text == '=')
		return fail(why, "%s takes NAME=VALUE, not '%s'", option, text);
	vec_push(arena, settings, text);
	return 0;
}

static int check_cpu(const char *name, struct failure *why)
{
	const struct cpu *cpu = cpu_native();

	if (streq(name, cpu->name) || streq(name, cpu->debian_name) ||
	    streq(name, cpu->kernel->kbuild_name))
		return 0;
	failure_set(why, "-a %s is not supported: this Sonde builds only for %s", name, cpu->name);
	return remedy(why, "give -a %s, or leave it out", cpu->name);
}

static int take_for_build(struct arena *arena, struct options *options, int option,
			  const char *value, struct failure *why)
{
	struct habits *habits = &options->habits;

	switch (option) {
	case 'a':
		return check_cpu(value, why);
	case 'B':
		if (*value != '-')
			return take_setting(arena, &habits->build.directives, "-B", value, why);
		vec_push(arena, &habits->build.flags, value);
		return 0;
	case OPTION_MODINFO:
		if (starts_with(value, "name="))
			return fail(why, "--modinfo cannot name the module; -m does");
		return take_setting(arena, &habits->build.modinfo, "--modinfo", value, why);
	case OPTION_DEBUG:
		options->keep = habits->build.has_dwarf = true;
		return 0;
	case OPTION_POISON_CACHE:
		options->bypass_cache = true;
		return 0;
	case OPTION_SYSROOT:
		if (!is_folder(value))
			return fail(why, "--sysroot=%s is not a folder", value);
		habits->sysroot = same_file(value, "/") ? NULL : value;
		return 0;
	case OPTION_SYSENV:
		return take_setting(arena, &habits->sysenv, "--sysenv", value, why);
	case OPTION_DOWNLOAD:
		return take_download(habits, value ?: "yes", why);
	case OPTION_PROLOGUES:
		return MIN(parse_choice("--prologue-searching", value ?: "always", whens, why), 0);
	case OPTION_CHECK_VERSION:
		vec_push(
			arena, &options->warnings,
			"--check-version checks nothing, as Sonde has one version of the language");
		return 0;
	case OPTION_PRIVILEGE:
		return value && streq(value, "stapdev") ? 0 : refuse_lacking("--privilege", why);
	case OPTION_SERVER_ON_ERROR:
		return value && streq(value, "no") ? 0 :
						     refuse_lacking("--use-server-on-error", why);
	default:
		return 0;
	}
}

int habits_take(struct arena *arena, struct options *options, int option, const char *value,
		struct failure *why)
{
	struct habits *habits = &options->habits;
	int choice;

	switch (option) {
	case OPTION_BPF:
	case OPTION_DYNINST:
		options->backend = backend_find(option == OPTION_BPF ? "bpf" : "user");
		return 0;
	case 'b':
		habits->is_bulk = true;
		return 0;
	case OPTION_REMOTE_PREFIX:
		options->run.reporter.line_prefix = PREFIX_NUMBER;
		return 0;
	case OPTION_VP:
		return take_verbosity(habits, value, why);
	case OPTION_COLOR:
	case OPTION_COLOUR:
		choice = parse_choice("--color", value ?: "always", whens, why);
		habits->color = MAX(choice, 0);
		return MIN(choice, 0);
	case OPTION_DUMP_TYPES:
		return take_inventory(options, INVENTORY_PROBE_TYPES, why);
	case OPTION_DUMP_ALIASES:
		return take_inventory(options, INVENTORY_ALIASES, why);
	case OPTION_DUMP_FUNCTIONS:
		return take_inventory(options, INVENTORY_FUNCTIONS, why);
	case OPTION_CLEAN_CACHE:
		habits->cleans_cache = true;
		return 0;
	case OPTION_RLIMIT_AS:
		return take_limit(arena, habits, option, RLIMIT_AS, value, why);
	case OPTION_RLIMIT_CPU:
		return take_limit(arena, habits, option, RLIMIT_CPU, value, why);
	case OPTION_RLIMIT_NPROC:
		return take_limit(arena, habits, option, RLIMIT_NPROC, value, why);
	case OPTION_RLIMIT_STACK:
		return take_limit(arena, habits, option, RLIMIT_STACK, value, why);
	case OPTION_RLIMIT_FSIZE:
		return take_limit(arena, habits, option, RLIMIT_FSIZE, value, why);
	default:
		return take_for_build(arena, options, option, value, why);
	}
}

/* The output is in order already, so all of it goes where the first CPU's would. */
static void name_bulk_file(struct arena *arena, struct options *options)
{
	const char **output = &options->run.reporter.output;

	if (options->last_pass == PASS_COMPILE)
		vec_push(arena, &options->warnings,
			 "-b is not kept in a module, whose output will need no stap-merge");
	if (!*output)
		*output = "stpd_cpu0";
	else if (!starts_with(*output, "/dev/"))
		*output = arena_printf(arena, "%s_%s0", *output,
				       options->flight.detaches ? "cpu" : "");
}

int habits_finish(struct arena *arena, struct options *options, struct failure *why)
{
	struct habits *habits = &options->habits;

	if (habits->inventory && options->translate.args.n)
		return fail(why, "the --dump options take no script or argument such as '%s'",
			    options->translate.args.v[0]);
	if (habits->is_bulk)
		name_bulk_file(arena, options);
	if (options->remotes.n && (habits->sysroot || habits->sysenv.n)) {
		vec_push(
			arena, &options->warnings,
			"--sysroot and --sysenv have no effect: --remote reads each machine's own");
		habits->sysroot = NULL;
		habits->sysenv.n = 0;
	}
	return 0;
}
