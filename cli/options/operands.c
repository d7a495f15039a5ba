// SPDX-License-Identifier: GPL-2.0
/* The words of a command line that are no options. */
#include <ctype.h>

#include "cli/options/values.h"

#define PLAIN_PUNCTUATION "%+,-./:=@_"

bool is_saved_script(const char *path)
{
	return path && (ends_with(path, ".ko") || ends_with(path, ".so") || ends_with(path, ".bo"));
}

static bool is_plain(const char *word)
{
	for (const char *at = word; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr(PLAIN_PUNCTUATION, *at))
			return false;
	return *word;
}

/* The command of -c that stands for just these words. It is simple, so no shell gets to see it. */
static const char *join_words(struct arena *arena, const struct strings *words)
{
	STRBUF(command);

	vec_each(word, words) {
		strbuf_adds(&command, word_index ? " " : "");
		if (is_plain(word) && (word_index || !strchr(word, '=')))
			strbuf_adds(&command, word);
		else
			add_shell_word(&command, word);
	}
	return strbuf_copy(&command, arena);
}

static int take_program(struct arena *arena, struct options *options, const struct strings *words,
			struct failure *why)
{
	if (has_target(options)) {
		failure_set(why, "%s and a program after '--' cannot be used together",
			    options->run.pid ? "-x" : "-c");
		return remedy(why, "put a further function before '--'");
	}
	options->run.command = join_words(arena, words);
	return 0;
}

/* The first names a command or a script, unless the options have. Returns whether it did. */
static bool take_first(struct options *options, const char *word, bool may_be_command)
{
	if (options->command != &script_command || options->code || options->listing ||
	    options->script)
		return false;
	if (may_be_command && command_find(word))
		options->command = command_find(word);
	else
		options->script = word;
	return true;
}

int operands_take(struct arena *arena, struct options *options, const struct strings *before,
		  const struct strings *after, struct failure *why)
{
	struct strings *args = &options->translate.args;

	vec_each(word, before)
		if (!take_first(options, word,
				options->habits.guise == AS_SONDE && !options->is_example))
			vec_push(arena, args, word);
	/* A function whose name starts with a dash needs '--' too. */
	if (after->n && options->command->kind == COMMAND_BUILTIN &&
	    (args->n || !options->command->takes_subject || !has_target(options)))
		return take_program(arena, options, after, why);
	vec_each(word, after)
		if (!take_first(options, word, false))
			vec_push(arena, args, word);
	return 0;
}

static int check_subjects(const struct options *options, struct failure *why)
{
	const struct command_row *command = options->command;
	const struct strings *subjects = &options->translate.args;

	if (command->takes_subject && !subjects->n && !options->question.show_script &&
	    !options->question.under.n) {
		failure_set(why, "sonde %s needs to be told what to measure", command->name);
		return remedy(why, "give a function, a glob or a probe point: sonde %s vfs_read",
			      command->name);
	}
	if (!command->takes_subject && subjects->n) {
		failure_set(why, "sonde %s takes no argument such as '%s'", command->name,
			    subjects->v[0]);
		return remedy(why, "put '--' before a program to run, or give a process with -x");
	}
	return 0;
}

static int check_count(const struct options *options, bool is_right, const char *wanted,
		       struct failure *why)
{
	if (is_right)
		return 0;
	failure_set(why, "sonde %s takes %s", options->command->name, wanted);
	return remedy(why, "--record FILE makes one; then, for example: sonde %s %s",
		      options->command->name, options->command->example);
}

int operands_check(const struct options *options, struct failure *why)
{
	const struct strings *args = &options->translate.args;

	switch (options->command->kind) {
	case COMMAND_SCRIPT:
		if (options->script || options->code || options->listing || options->is_example ||
		    options->habits.cleans_cache || options->flight.action ||
		    options->language_server)
			return 0;
		failure_set(why, "no script is given");
		return remedy(why,
			      "name a file, or try: sonde -e 'probe oneshot { println(\"hi\") }'");
	case COMMAND_BUILTIN:
		return check_subjects(options, why);
	case COMMAND_REPORT:
		return check_count(options, args->n, "at least one recording", why);
	case COMMAND_DIFF:
		return check_count(options, args->n == 2, "two recordings", why);
	case COMMAND_DOCTOR:
		return args->n ? fail(why, "sonde doctor takes no argument such as '%s'",
				      args->v[0]) :
				 0;
	case COMMAND_HELP:
		if (!args->n || command_find(args->v[0]))
			return 0;
		failure_set(why, "there is no command '%s'", args->v[0]);
		return remedy(why,
			      "`sonde help` lists them, and `sonde doc NAME` describes a function");
	default:
		return 0;
	}
}
