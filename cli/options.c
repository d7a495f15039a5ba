// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"

#include <getopt.h>

#include "cli/commands/builtin.h"
#include "cli/option_values.h"
#include "lib/file.h"
#include "runtime/abi/control.h"
#include "lib/log.h"
#include "lib/suggest.h"
#include "translator/build/build.h"

#define MAX_RING_MIB 1024

#define SHORT(letter, argument, help)

static const struct option long_options[] = {
#define LONG(name, spelling, has_arg, ...) { spelling, has_arg, NULL, OPTION_##name },
#include "cli/options.def"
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
#include "cli/options.def"
};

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

/* Scripts that were tuned for SystemTap pass it macros that mean nothing here. */
static int define(struct arena *arena, struct options *options, const char *text,
		  struct failure *why)
{
	int result = limits_define(arena, &options->translate.limits, text, why);

	if (result > 0)
		vec_push(arena, &options->warnings,
			 arena_printf(arena, "%s, and has no effect; %s", why->cause, why->remedy));
	return MIN(result, 0);
}

static int add_pid(struct arena *arena, struct run_options *run, const char *value,
		   struct failure *why)
{
	long pid = parse_count("-x", value, INT_MAX, why);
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

static int take_value(struct arena *arena, struct options *options, int option, const char *value,
		      struct failure *why)
{
	static const char *const runtimes[] = { "auto", "kernel", "user", NULL };
	long number = 0;

	switch (option) {
	case 'e':
		return set_once(&options->code, "-e", value, why);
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
		return add_pid(arena, &options->run, value, why);
	case OPTION_NAMESPACES:
		options->run.namespaces = number =
			parse_count("--target-namespaces", value, INT_MAX, why);
		break;
	case 'T':
		return parse_seconds("-T", value, &options->run.timeout_ns, why);
	case 'o':
		options->run.output = value;
		break;
	case 'S':
		return parse_output_limits(arena, value, &options->run.output_limits, why);
	case 's':
		number = parse_count("-s", value, MAX_RING_MIB, why);
		options->run.ring_size = (uint32_t)number << 20;
		break;
	case 'p':
		options->last_pass = number = parse_count("-p", value, PASS_RUN, why);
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
			arena, value, strlen(value) - (ends_with(value, ".ko") ? 3 : 0));
		return build_check_name(options->module_name, why);
	case OPTION_SIGN_MODULE:
		if (!*value)
			return fail(why, "--sign-module= takes a key, or the folder of one");
		return set_once(&options->signing_key, "--sign-module=KEY", value, why);
	case OPTION_COMPATIBLE:
		options->translate.compatible = value;
		break;
	case OPTION_RUNTIME:
		options->runtime = number = parse_choice("--runtime", value, runtimes, why);
		break;
	case OPTION_FORMAT:
		options->run.format = number = parse_choice("--format", value, format_names, why);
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
	case OPTION_MARKDOWN:
		return &options->markdown;
	case OPTION_VM:
		return &options->vm;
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

static int check_together(const struct options *options, struct failure *why)
{
	if (question_check(options, why))
		return -1;
	if (options->command == COMMAND_DOC)
		return 0;
	if (options->markdown)
		return fail(why, "--markdown is for 'sonde doc'");
	if (options->command == COMMAND_DOCTOR && options->translate.args.n)
		return fail(why, "sonde doctor takes no argument such as '%s'",
			    options->translate.args.v[0]);
	if (options->command == COMMAND_RUN && !options->script && !options->code &&
	    !options->listing) {
		failure_set(why, "no script is given");
		return remedy(why,
			      "name a file, or try: sonde -e 'probe oneshot { println(\"hi\") }'");
	}
	if (options->code && options->listing)
		return fail(why, "-e and -l cannot be used together");
	if (options->run.command && options->run.pid)
		return fail(why, "-c and -x cannot be used together");
	if (options->run.output_limits.size && !options->run.output)
		return fail(why, "-S limits the files of -o, which is not given");
	if (options->vm && options->run.pid) {
		failure_set(why, "-x names a process on this machine, which a guest cannot see");
		return remedy(why, "start the program in the guest with -c");
	}
	if (options->runtime == RUNTIME_USER && (options->vm || options->release))
		return fail(why, "--runtime=user runs on this machine, without --vm or -r");
	if (options->runtime == RUNTIME_USER && options->sign)
		return fail(why, "--runtime=user loads no kernel module for --sign-module to sign");
	if (options->translate.suppress_time_limits && !options->translate.guru) {
		failure_set(why, "--suppress-time-limits lets a script hang the machine");
		return remedy(why, "add -g if that is what you want");
	}
	return 0;
}

static bool take_command(struct options *options, const char *word)
{
	options->builtin = builtin_find(word);
	if (options->builtin)
		options->command = COMMAND_BUILTIN;
	else if (streq(word, "doc"))
		options->command = COMMAND_DOC;
	else if (streq(word, "doctor"))
		options->command = COMMAND_DOCTOR;
	return options->command != COMMAND_RUN;
}

int options_parse(struct arena *arena, int argc, char **argv, struct options *options,
		  struct failure *why)
{
	STRBUF(letters);
	int option;

	*options = (struct options){ .last_pass = PASS_RUN };
	if (argc > 1 && take_command(options, argv[1]))
		optind = 2;
	strbuf_addc(&letters, ':');
	for (size_t i = 0; i < ARRAY_SIZE(short_options); i++)
		strbuf_addf(&letters, "%c%s", short_options[i].letter,
			    short_options[i].argument ? ":" : "");
	while ((option = getopt_long(argc, argv, letters.data, long_options, NULL)) != -1) {
		bool *flag = find_switch(options, option);

		if (option == '?')
			return explain_unknown(arena, argv[optind - 1], why);
		if (option == ':')
			return fail(why, "%s needs a value", argv[optind - 1]);
		if (flag)
			*flag = true;
		log_verbosity += option == 'v';
		/* A built-in command has its script, so -e can mean what it does to perf. */
		if (option == 'e' && options->builtin)
			option = OPTION_EVENT;
		if (question_take(arena, &options->question, option, optarg, why) ||
		    (optarg && take_value(arena, options, option, optarg, why)))
			return -1;
	}
	if (options->command == COMMAND_RUN && !options->code && !options->listing &&
	    optind < argc && !take_command(options, argv[optind++]))
		options->script = argv[optind - 1];
	while (optind < argc)
		vec_push(arena, &options->translate.args, argv[optind++]);
	return options->help || options->version ? 0 : check_together(options, why);
}
