// SPDX-License-Identifier: GPL-2.0
#include "cli/lsp/settings.h"

#include <getopt.h>

#include "cli/run/command_words.h"
#include "cli/run/job.h"

#define BLANKS " \t"

/* Quotes keep blanks within a word. Nothing is expanded. */
static int split_words(struct arena *arena, const char *text, struct strings *words,
		       struct failure *why)
{
	while (*(text += strspn(text, BLANKS))) {
		char quote = 0;
		STRBUF(word);

		for (; *text && (quote || !strchr(BLANKS, *text)); text++) {
			if (quote ? *text == quote : *text == '"' || *text == '\'')
				quote ^= *text;
			else
				strbuf_addc(&word, *text);
		}
		if (quote)
			return fail(why, "a %c is never closed", quote);
		vec_push(arena, words, strbuf_copy(&word, arena));
	}
	return 0;
}

static void add_folders(struct arena *arena, struct strings *folders, const struct strings *first)
{
	struct strings all = *first;

	vec_each(folder, folders)
		vec_push(arena, &all, folder);
	*folders = all;
}

/* A file that is merely opened must not get to choose a kernel to download, or the like. */
static void take_options(struct arena *arena, const struct options *options,
			 struct settings *settings)
{
	const struct translate_options *given = &options->translate;
	struct translate_options *translate = &settings->translate;

	translate->guru |= given->guru;
	translate->unoptimized |= given->unoptimized;
	translate->skip_bad_variables |= given->skip_bad_variables;
	translate->compatible = given->compatible ?: translate->compatible;
	if (memchr(given->limits.given, true, sizeof(given->limits.given)))
		translate->limits = given->limits;
	add_folders(arena, &translate->tapset_folders, &given->tapset_folders);
	if (options->backend) {
		settings->backends.n = 0;
		vec_push(arena, &settings->backends, options->backend);
	}
	if (options->run.command)
		read_command_words(arena, options->run.command, &translate->target);
}

static int read_options(struct arena *arena, const char *text, struct settings *settings,
			struct failure *why)
{
	struct strings words = {};
	struct options options;

	vec_push(arena, &words, "sonde");
	vec_push(arena, &words, "--language-server");
	if (split_words(arena, text, &words, why))
		return -1;
	vec_push(arena, &words, NULL);
	optind = 0;
	if (options_parse(arena, words.n - 1, (char **)words.v, &options, why))
		return -1;
	take_options(arena, &options, settings);
	return 0;
}

/* What follows the program in a #! line, if that is ours; or "". */
static const char *after_interpreter(struct arena *arena, const char *text)
{
	while (*(text += strspn(text, BLANKS))) {
		const char *word = arena_strndup(arena, text, strcspn(text, BLANKS));

		text += strlen(word);
		if (streq(basename(word), "sonde") || streq(basename(word), "stap"))
			break;
	}
	return text;
}

static int read_line(struct arena *arena, const char *line, struct settings *settings,
		     struct failure *why)
{
	if (starts_with(line, "#!"))
		return read_options(arena, after_interpreter(arena, line + 2), settings, why);
	line += strspn(line, "#/" BLANKS);
	if (starts_with(line, "options: -"))
		return read_options(arena, line + strlen("options:"), settings, why);
	if (starts_with(line, "args:"))
		return split_words(arena, line + strlen("args:"), &settings->translate.args, why);
	return 0;
}

void settings_read(struct arena *arena, const struct job *job, struct source *source,
		   struct settings *settings)
{
	const char *at = source->text;

	*settings = (struct settings){ .translate = job->translate,
				       .warnings_fail = job->run.warnings_fail };
	each_backend(backend)
		if (job_allows(job, backend))
			vec_push(arena, &settings->backends, backend);
	for (; *at == '#' || starts_with(at, "//"); at += strspn(at, "\n")) {
		struct loc line = { source, at - source->text, strcspn(at, "\n") };
		struct failure why;

		if (read_line(arena, arena_strndup(arena, at, line.len), settings, &why)) {
			settings->fault = line;
			settings->why = why;
		}
		at += line.len;
	}
	settings->translate.backend = settings->backends.v[0];
}
