// SPDX-License-Identifier: GPL-2.0
#include "cli/options/options.h"

#include <getopt.h>

#include "cli/options/values.h"
#include "lib/file.h"
#include "runtime/abi/control.h"
#include "lib/log.h"
#include "lib/suggest.h"
#include "translator/build/build.h"

#define HEADING(text)
#define SHORT(letter, argument, help)

static const struct option long_options[] = {
#define LONG(name, spelling, has_arg, ...) { spelling, has_arg, NULL, OPTION_##name },
#include "cli/options/options.def"
#undef LONG
	{},
};

#undef SHORT

static const struct {
	char letter;
	const char *argument;
} short_options[] = {
#define SHORT(letter, argument, help) { letter, argument },
#define LONG(...)
#include "cli/options/options.def"
};

const char *option_spelling(struct arena *arena, int option)
{
	return option > LAST_LETTER ? long_options[option - LAST_LETTER - 1].name :
				      arena_printf(arena, "%c", option);
}

static int parse_output_limits(struct arena *arena, const char *text, struct output_limits *limits,
			       struct failure *why)
{
	const char *comma = strchrnul(text, ',');
	long size = parse_count("-S", arena_strndup(arena, text, comma - text), INT_MAX, why);
	long count = *comma && size > 0 ? parse_count("-S", comma + 1, INT_MAX, why) : 0;

	*limits = (struct output_limits){ (uint64_t)size << 20, count };
	return size < 0 || count < 0 ? -1 : 0;
}

static int set_once(const char **field, const char *option, const char *value, struct failure *why)
{
	if (*field)
		return fail(why, "%s can be given only once", option);
	*field = value;
	return 0;
}

/* What is no limit is a macro for embedded C, or one of SystemTap's that means nothing here. */
static int define(struct arena *arena, struct options *options, const char *text,
		  struct failure *why)
{
	int result = limits_define(arena, &options->translate.limits, text, why);

	if (result > 0)
		vec_push(arena, &options->habits.macros, text);
	return MIN(result, 0);
}

const char *describe_idle_macro(struct arena *arena, const char *macro)
{
	struct failure why;

	limits_define(arena, &(struct limits){}, macro, &why);
	return arena_printf(arena, "%s, and has no effect; %s", why.cause, why.remedy);
}

static int add_pid(struct arena *arena, struct run_options *run, const char *option,
		   const char *value, struct failure *why)
{
	long pid = parse_count(option, value, INT_MAX, why);
	bool is_known = pid == run->pid;

	vec_each(other, &run->other_pids)
		is_known |= other == pid;
	if (pid < 0 || is_known)
		return pid < 0 ? -1 : 0;
	if (run->other_pids.n == SONDE_MAX_TARGETS - 1)
		return fail(why, "-x can be given %d times at most", SONDE_MAX_TARGETS);
	if (run->pid)
		vec_push(arena, &run->other_pids, (pid_t)pid);
	else
		run->pid = (pid_t)pid;
	return 0;
}

static int add_pids(struct arena *arena, struct run_options *run, const char *list,
		    struct failure *why)
{
	char *rest = arena_strdup(arena, list);

	while (rest)
		if (add_pid(arena, run, "--pid", strsep(&rest, ", \n"), why))
			return -1;
	return 0;
}

static int choose_backend(struct arena *arena, struct options *options, const char *name,
			  struct failure *why)
{
	struct strings names = {};

	if (streq(name, "dyninst"))
		name = "user";
	vec_push(arena, &names, "auto");
	each_backend(backend)
		vec_push(arena, &names, backend->name);
	vec_push(arena, &names, NULL);
	options->backend = backend_find(name);
	return parse_choice("--runtime", name, names.v, why) < 0 ? -1 : 0;
}

static int take_value(struct arena *arena, struct options *options, int option, const char *value,
		      struct failure *why)
{
	struct reporter_options *reporter = &options->run.reporter;
	long number = 0;

	switch (option) {
	case 'e':
		return set_once(&options->code, "-e", value, why);
	case OPTION_EXAMPLE:
		return set_once(&options->script, "--example", value, why);
	case 'E':
		vec_push(arena, &options->extra_code, value);
		break;
	case 'I':
		if (!is_folder(value))
			return fail(why, "-I %s is not a folder", value);
		vec_push(arena, &options->translate.tapset_folders, value);
		break;
	case 'd':
		vec_push(arena, &options->run.objects, value);
		break;
	case 'G':
		if (!strchr(value, '='))
			return fail(why, "-G takes NAME=VALUE, not '%s'", value);
		vec_push(arena, &options->run.settings, value);
		break;
	case 'D':
		return define(arena, options, value, why);
	case 'c':
		if (!value[strspn(value, " \t\n")])
			return fail(why, "-c takes a command");
		return set_once(&options->run.command, "-c", value, why);
	case 'x':
		return add_pid(arena, &options->run, "-x", value, why);
	case OPTION_PID:
		return add_pids(arena, &options->run, value, why);
	case OPTION_RECORD:
		if (!*value || *value == '-')
			return fail(why, "--record takes the name of a file, not '%s'", value);
		return set_once(&options->run.recording, "--record", value, why);
	case OPTION_CGROUP:
		return set_once(&options->cgroup, "--cgroup", value, why);
	case OPTION_CONTAINER:
		return set_once(&options->container, "--container", value, why);
	case OPTION_REMOTE:
		return addresses_add(arena, &options->remotes, value, why);
	case OPTION_SERVE:
		if (parse_count("the port of --serve",
				strchr(value, ':') ? strrchr(value, ':') + 1 : value, UINT16_MAX,
				why) < 0)
			return -1;
		return set_once(&reporter->serve, "--serve", value, why);
	case OPTION_NAMESPACES:
		options->run.namespaces = number =
			parse_count("--target-namespaces", value, INT_MAX, why);
		break;
	case 'T':
		return parse_seconds("-T", value, &options->run.timeout_ns, why);
	case 'o':
		reporter->output = value;
		break;
	case 'S':
		return parse_output_limits(arena, value, &reporter->output_limits, why);
	case 's':
		number = parse_count("-s", value, MAX_RING_MIB, why);
		options->run.ring_size = (uint32_t)number << 20;
		break;
	case 'p':
		options->last_pass = number = parse_count("-p", value, PASS_RUN, why);
		if (number < 0)
			failure_set_remedy(why,
					   "that is the pass to stop after; --pid names a process");
		break;
	case 'l':
	case 'L':
		options->list_variables = option == 'L';
		return set_once(&options->listing, "-l or -L", value, why);
	case 'r':
	case OPTION_VM:
		if (options->release && !streq(options->release, value))
			return fail(why, "two kernels are named: %s and %s", options->release,
				    value);
		options->release = value;
		break;
	case 'm':
		options->module_name = arena_strndup(
			arena, value,
			strlen(value) -
				(ends_with(value, ".ko") || ends_with(value, ".bo") ? 3 : 0));
		return build_check_name(options->module_name, why);
	case OPTION_SIGN_MODULE:
		if (!*value)
			return fail(why, "--sign-module= takes a key, or the folder of one");
		return set_once(&options->signing_key, "--sign-module=KEY", value, why);
	case OPTION_COMPATIBLE:
		options->translate.compatible = value;
		break;
	case OPTION_RUNTIME:
		return choose_backend(arena, options, value, why);
	case OPTION_FORMAT:
		reporter->view.format = number = parse_choice("--format", value, format_names, why);
		reporter->view.has_format = true;
		break;
	default:
		break;
	}
	return number < 0 ? -1 : 0;
}

static bool *find_switch(struct options *options, int option)
{
	switch (option) {
	case 'g':
		return &options->translate.guru;
	case 'k':
		return &options->keep;
	case 't':
		return &options->translate.timing;
	case 'u':
		return &options->translate.unoptimized;
	case 'w':
		return &log_hide_warnings;
	case 'W':
		return &options->run.warnings_fail;
	case 'h':
	case OPTION_HELP:
		return &options->help;
	case 'V':
	case OPTION_VERSION:
		return &options->version;
	case OPTION_LANGUAGE_SERVER:
		return &options->language_server;
	case OPTION_EXAMPLE:
		return &options->is_example;
	case OPTION_MARKDOWN:
		return &options->markdown;
	case OPTION_VM:
		return &options->vm;
	case OPTION_SUDO:
		return &options->uses_sudo;
	case OPTION_MERGE:
		return &options->run.reporter.view.merges;
	case OPTION_SIGN_MODULE:
		return &options->sign;
	case OPTION_DISABLE_CACHE:
		return &options->bypass_cache;
	case OPTION_NO_DISPLAY:
		return &options->translate.no_global_display;
	case OPTION_SKIP_BADVARS:
		return &options->translate.skip_bad_variables;
	case OPTION_SUPPRESS_ERRORS:
		return &options->translate.suppress_errors;
	case OPTION_SUPPRESS_TIME_LIMITS:
		return &options->translate.suppress_time_limits;
	default:
		return NULL;
	}
}

static int explain_unknown(struct arena *arena, const char *word, struct failure *why)
{
	struct suggestions near = { .wanted = arena_strndup(arena, word, strcspn(word, "=")) };

	if (optopt > LAST_LETTER)
		return fail(why, "%s takes no value", near.wanted);
	if (refuse_lacking(optopt ? arena_printf(arena, "-%c", optopt) : near.wanted, why))
		return -1;
	if (optopt) {
		failure_set(why, "unknown option -%c", optopt);
		return remedy(why,
			      "--help lists the options; a script's arguments can follow '--'");
	}
	for (const struct option *option = long_options; option->name; option++)
		suggest(&near, arena_printf(arena, "--%s", option->name));
	failure_set(why, "unknown option %s", near.wanted);
	return remedy(why, "%s", suggestions_text(&near, arena) ?: "--help lists the options");
}

static int check_backend(struct arena *arena, const struct options *options, struct failure *why)
{
	const struct backend *backend = options->backend;

	if (!backend)
		return 0;
	if ((options->vm && !backend_can(backend, SONDE_CAN_RUN_IN_GUEST)) ||
	    (options->release && !options->remotes.n &&
	     !backend_can(backend, SONDE_CAN_BUILD_FOR_KERNEL)))
		return fail(why, "--runtime=%s runs on this machine, without --vm or -r",
			    backend->name);
	if (options->sign && !backend_can(backend, SONDE_CAN_SIGN))
		return fail(why, "--runtime=%s loads no kernel module for --sign-module to sign",
			    backend->name);
	if (options->question.all_processes && !backend_can(backend, SONDE_CAN_SEE_ALL_PROCESSES))
		return fail(why, "--all-processes needs the %s runtime",
			    backends_that_can(arena, SONDE_CAN_SEE_ALL_PROCESSES));
	return 0;
}

static bool is_one_file(const char *a, const char *b)
{
	return a && b && (streq(a, b) || same_file(a, b));
}

static int check_files(const struct options *options, struct failure *why)
{
	const struct run_options *run = &options->run;
	enum command_kind kind = options->command->kind;

	if (run->reporter.output_limits.size && !run->reporter.output)
		return fail(why, "-S limits the files of -o, which is not given");
	if (run->recording && (options->last_pass != PASS_RUN || options->listing ||
			       (kind != COMMAND_SCRIPT && kind != COMMAND_BUILTIN)))
		return fail(why, "--record keeps a run, and nothing is to be run");
	if (is_one_file(run->recording, run->reporter.output))
		return fail(why, "-o and --record name the same file");
	if (is_one_file(run->recording, options->script))
		return fail(why, "--record would replace the script");
	vec_each(path, &options->translate.args)
		if ((kind == COMMAND_REPORT || kind == COMMAND_DIFF) &&
		    is_one_file(path, run->reporter.output))
			return fail(why, "-o would replace the recording %s", path);
	return 0;
}

static int check_together(struct arena *arena, const struct options *options, struct failure *why)
{
	if (flight_options_check(arena, options, why))
		return -1;
	if (question_check(options, why) || check_backend(arena, options, why) ||
	    operands_check(options, why) || fleet_options_check(arena, options, why) ||
	    check_files(options, why))
		return -1;
	if (options->markdown && options->command->kind != COMMAND_DOC)
		return fail(why, "--markdown is for 'sonde doc'");
	if (options->code && options->listing)
		return fail(why, "-e and -l cannot be used together");
	if (options->run.command && options->run.pid)
		return fail(why, "-c and -x cannot be used together");
	if (options->vm && options->run.pid) {
		failure_set(why, "-x names a process on this machine, which a guest cannot see");
		return remedy(why, "start the program in the guest with -c");
	}
	if (options->translate.suppress_time_limits && !options->translate.guru) {
		failure_set(why, "--suppress-time-limits lets a script hang the machine");
		return remedy(why, "add -g if that is what you want");
	}
	return 0;
}

/* Whether an option has a say in what is built. */
static bool is_in_recipe(int option)
{
	switch (option) {
	case 'B':
	case 'D':
	case 'E':
	case 'g':
	case 'I':
	case 't':
	case 'u':
	case OPTION_COMPATIBLE:
	case OPTION_MODINFO:
	case OPTION_NO_DISPLAY:
	case OPTION_SKIP_BADVARS:
	case OPTION_SUPPRESS_ERRORS:
	case OPTION_SUPPRESS_TIME_LIMITS:
		return true;
	default:
		return false;
	}
}

static int take_option(struct arena *arena, struct options *options, int option, const char *value,
		       struct failure *why)
{
	bool *flag = find_switch(options, option);
	const char *spelling;

	/* A built-in command has its script, so -e can mean what it does to perf. */
	if (option == 'e' && options->command->kind == COMMAND_BUILTIN)
		option = OPTION_EVENT;
	spelling = option_spelling(arena, option);
	vec_push(arena, &options->given, spelling);
	if (is_in_recipe(option))
		vec_push(arena, &options->translate.recipe,
			 arena_printf(arena, "%s%s", spelling[1] ? "--" : "-", spelling));
	if (is_in_recipe(option) && value)
		vec_push(arena, &options->translate.recipe, value);
	if (flag)
		*flag = true;
	log_verbosity += option == 'v';
	if (question_take(arena, options, option, value, why) ||
	    habits_take(arena, options, option, value, why) ||
	    flight_options_take(&options->flight, option, value, why))
		return -1;
	return value ? take_value(arena, options, option, value, why) : 0;
}

/* After those of -I: $SONDE_TAPSET_PATH, which is like PATH, and then the user's own folder. */
static void add_tapset_folders(struct arena *arena, struct strings *folders)
{
	char *path = arena_strdup(arena, getenv("SONDE_TAPSET_PATH") ?: "");
	const char *config = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME"), *folder;

	while ((folder = strsep(&path, ":")))
		if (*folder)
			vec_push(arena, folders, folder);
	if (config && *config)
		vec_push(arena, folders, arena_printf(arena, "%s/sonde/tapset", config));
	else if (home && *home)
		vec_push(arena, folders, arena_printf(arena, "%s/.config/sonde/tapset", home));
}

static void hint_at_habits(struct arena *arena, struct options *options)
{
	const struct command_row *command = options->command;

	vec_each(macro, &options->habits.macros)
		if (!options->translate.guru)
			vec_push(arena, &options->warnings, describe_idle_macro(arena, macro));
	if (options->translate.guru && command_samples_stacks(command))
		vec_push(
			arena, &options->warnings,
			"-g is guru mode here, not perf's option; each sample has its whole stack "
			"anyway, and `sonde profile --call-graph` or `-o cpu.svg` shows the callers");
}

static int parse_words(struct arena *arena, int argc, char **argv, struct options *options,
		       struct failure *why)
{
	struct strings before = {}, after = {};
	STRBUF(letters);
	int option;

	if (argc > 1 && options->habits.guise == AS_SONDE && command_find(argv[1])) {
		options->command = command_find(argv[1]);
		optind = 2;
	}
	/* The dash has the other words come in their order, as option 1, up to "--". */
	strbuf_adds(&letters, "-:");
	for (size_t i = 0; i < ARRAY_SIZE(short_options); i++)
		strbuf_addf(&letters, "%c%s", short_options[i].letter,
			    short_options[i].argument ? ":" : "");
	while ((option = getopt_long(argc, argv, letters.data, long_options, NULL)) != -1) {
		if (option == '?')
			return explain_unknown(arena, argv[optind - 1], why);
		if (option == ':')
			return fail(why, "%s needs a value", argv[optind - 1]);
		if (option == 1)
			vec_push(arena, &before, optarg);
		else if (take_option(arena, options, option, optarg, why))
			return -1;
	}
	while (optind < argc)
		vec_push(arena, &after, argv[optind++]);
	return operands_take(arena, options, &before, &after, why);
}

/* Under SystemTap's names there are no commands, and the output is just what a script prints. */
static int parse_in_guise(struct arena *arena, int argc, char **argv, struct options *options,
			  struct failure *why)
{
	bool is_stap = options->habits.guise == AS_STAP;
	struct strings words = {};

	options->habits.color = COLOR_AUTO;
	options->run.reporter.view.has_format = true;
	options->run.reporter.line_prefix = PREFIX_NONE;
	vec_push(arena, &words, argv[0]);
	if (is_stap ? stap_words(arena, argv, &words, why) :
		      staprun_words(arena, argc, argv, options, &words, why))
		return -1;
	vec_push(arena, &words, NULL);
	optind = 0;
	if (parse_words(arena, (int)words.n - 1, (char **)words.v, options, why))
		return -1;
	if (is_stap)
		stap_finish(options);
	return 0;
}

int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
		  struct failure *why)
{
	const char *name = argc ? basename(argv[0]) : "";
	enum guise guise = streq(name, "stap")	  ? AS_STAP :
			   streq(name, "staprun") ? AS_STAPRUN :
						    AS_SONDE;

	*options = (struct options){ .command = &script_command,
				     .last_pass = PASS_RUN,
				     .habits.guise = guise };
	if ((guise == AS_SONDE ? parse_words : parse_in_guise)(arena, argc, argv, options, why) ||
	    habits_finish(arena, options, why) ||
	    (options->is_example && example_find(arena, options, why)))
		return -1;
	add_tapset_folders(arena, &options->translate.tapset_folders);
	hint_at_habits(arena, options);
	return options->help || options->version ? 0 : check_together(arena, options, why);
}
