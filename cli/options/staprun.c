// SPDX-License-Identifier: GPL-2.0
/* staprun's command line, whose letters mean other things than stap's, in Sonde's words. */
#include <getopt.h>
#include <sys/utsname.h>

#include "cli/options/values.h"
#include "lib/file.h"

static const struct staprun_option {
	char letter;
	const char *argument; /* or NULL */
	const char *ours;     /* is followed by the argument; NULL if it needs no option of ours */
	long most;	      /* if the argument is a number */
	const char *help;
} staprun_options[] = {
	{ 'c', "COMMAND", "-c", 0, "start a command as target(), and stop when it ends" },
	{ 'x', "PID", "-x", 0, "make a running process target()" },
	{ 'N', "PID", "--target-namespaces=", INT_MAX, "see ids as this process does" },
	{ 'o', "FILE", "-o", 0, "write the output there" },
	{ 'S', "MIB[,N]", "-S", 0, "with -o: write files of this size, and keep the last N" },
	{ 'b', "MIB", "-s", MAX_RING_MIB, "buffer this much output for each CPU" },
	{ 'L', NULL, "-F", 0, "go on in the background, as a flight recorder" },
	{ 'D', NULL, "-F", 0, "the same; with -o, print its process id" },
	{ 'A', NULL, NULL, 0, "attach to the recorder that runs MODULE" },
	{ 'd', NULL, NULL, 0, "remove that recorder, or all for '*'" },
	{ 'r', "N:URI", NULL, 0, "what remote_id() and remote_uri() give" },
	{ 'C', "WHEN", "--color=", 0, "colour errors and warnings: always, never or auto" },
	{ 'v', NULL, "-v", 0, "say more" },
	{ 'w', NULL, "-w", 0, "hide warnings" },
	{ 'R', NULL, NULL, 0, "not needed: a module is renamed if its name is taken" },
	{ 'T', "MS", NULL, INT_MAX, "not needed: output is written as it comes" },
	{ 'u', NULL, NULL, 0, "not needed: uprobes are part of the kernel" },
	{ 'h', NULL, "-h", 0, "show this text" },
	{ 'V', NULL, "-V", 0, "show the version" },
};

#define each_staprun_option(row)                                 \
	for (const struct staprun_option *row = staprun_options; \
	     row < staprun_options + ARRAY_SIZE(staprun_options); row++)

void print_staprun_help(void)
{
	puts("Usage: staprun [OPTIONS] MODULE [NAME=VALUE]...\n"
	     "Runs a module that stap -p4 has built, with these values for its globals. MODULE is a\n"
	     "file, or the name of one in /lib/modules/RELEASE/systemtap.\n");
	each_staprun_option(row)
		printf("  -%c %-10s%s\n", row->letter, row->argument ?: "", row->help);
}

static int take_remote(struct arena *arena, struct run_options *run, const char *text,
		       struct failure *why)
{
	int len = (int)strspn(text, "0123456789");

	if (!len || len > 9 || text[len] != ':')
		return fail(why, "-r takes N:URI, not '%s'", text);
	vec_push(arena, &run->facts,
		 arena_printf(arena, "__remote_id=%ld", strtol(text, NULL, 10)));
	vec_push(arena, &run->facts, arena_printf(arena, "__remote_uri=%s", text + len + 1));
	return 0;
}

static int translate_option(struct arena *arena, const struct staprun_option *row,
			    struct strings *words, struct failure *why)
{
	if (row->most &&
	    parse_count(arena_printf(arena, "-%c", row->letter), optarg, row->most, why) < 0)
		return -1;
	if (!row->ours)
		return 0;
	if (ends_with(row->ours, "=")) {
		vec_push(arena, words, arena_printf(arena, "%s%s", row->ours, optarg));
		return 0;
	}
	vec_push(arena, words, row->ours);
	if (row->argument)
		vec_push(arena, words, optarg);
	return 0;
}

static int explain_unknown(const char *word, struct failure *why)
{
	if (optopt == 'M')
		return refuse_lacking("-M", why);
	failure_set(why, "unknown option %s", optopt ? (char[]){ '-', (char)optopt, '\0' } : word);
	return remedy(why, "staprun -h lists the options");
}

static const char *find_module(struct arena *arena, const char *name, struct failure *why)
{
	struct utsname system;
	const char *path;

	if (is_saved_script(name))
		return name;
	uname(&system);
	path = arena_printf(arena, "/lib/modules/%s/systemtap/%s.ko", system.release, name);
	if (!strchr(name, '/') && file_exists(path))
		return path;
	if (strchr(name, '/'))
		failure_set(why, "%s is not a module: its name must end in .ko, .so or .bo", name);
	else
		failure_set(why, "there is no module %s", path);
	failure_set_remedy(why, "stap -p4 -m NAME builds one, and stap runs a script");
	return NULL;
}

static int translate_operands(struct arena *arena, char **operands, const char *action,
			      struct strings *words, struct failure *why)
{
	const char *module;

	if (!*operands) {
		failure_set(why, "no module is given");
		return remedy(why, "staprun -h shows the usage");
	}
	if (action && operands[1])
		return fail(why, "-A and -d take one module, and no '%s'", operands[1]);
	if (action) {
		vec_push(arena, words, arena_printf(arena, "--%s=%s", action, *operands));
		return 0;
	}
	module = find_module(arena, *operands, why);
	if (!module)
		return -1;
	vec_push(arena, words, "--");
	vec_push(arena, words, module);
	while (*++operands)
		vec_push(arena, words, *operands);
	return 0;
}

int staprun_words(struct arena *arena, int argc, char **argv, struct options *options,
		  struct strings *words, struct failure *why)
{
	static const struct option long_options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{},
	};
	const char *action = NULL; /* on a flight recorder */
	unsigned int n_modes = 0;
	bool needs_module = true;
	STRBUF(letters);
	int letter;

	strbuf_addc(&letters, ':');
	each_staprun_option(row)
		strbuf_addf(&letters, "%c%s", row->letter, row->argument ? ":" : "");
	while ((letter = getopt_long(argc, argv, letters.data, long_options, NULL)) != -1) {
		if (letter == '?')
			return explain_unknown(argv[optind - 1], why);
		if (letter == ':')
			return fail(why, "-%c needs a value", optopt);
		if (letter == 'r' && take_remote(arena, &options->run, optarg, why))
			return -1;
		each_staprun_option(row) if (row->letter == letter &&
					     translate_option(arena, row, words, why)) return -1;
		if (letter == 'A' || letter == 'd')
			action = letter == 'A' ? "attach" : "remove";
		n_modes += letter == 'A' || letter == 'd' || letter == 'L' || letter == 'D';
		needs_module &= letter != 'h' && letter != 'V';
	}
	if (action && n_modes > 1)
		return fail(why, "give only one of -A, -d, -L and -D");
	return needs_module ? translate_operands(arena, argv + optind, action, words, why) : 0;
}
