// SPDX-License-Identifier: GPL-2.0
#include "cli/run/command_words.h"

#include <unistd.h>
#include <wordexp.h>

#include "debuginfo/names.h"
#include "debuginfo/program/program.h"
#include "lib/probed.h"

#define BETWEEN_WORDS " \t\r\n;|&()<>\"'`"
#define MAX_SCRIPT_SIZE (64 << 10)
#define MAX_PROGRAMS 32

struct reader {
	struct arena *arena;
	struct target_facts *target;
	struct strings programs;
};

/* A command with shell syntax starts with its program too. */
static const char *first_program(struct arena *arena, const char *command)
{
	const char *program = NULL;
	wordexp_t words;

	if (wordexp(arena_strndup(arena, command, strcspn(command, "|&;<>(){}\n")), &words,
		    WRDE_NOCMD) &&
	    wordexp(command, &words, WRDE_NOCMD))
		return NULL;
	for (size_t i = 0; i < words.we_wordc && !program; i++) {
		const char *word = arena_strdup(arena, words.we_wordv[i]);

		/* One that does not exist keeps its name, for the error to give. */
		program = probed_string(arena, ASK_PROGRAM, word) ?:
				  strchr(word, '=')		  ? NULL :
								    word;
	}
	wordfree(&words);
	return program;
}

static bool read_script(const char *path, struct strbuf *text)
{
	return !probed_read(path, text, MAX_SCRIPT_SIZE) && starts_with(strbuf_str(text), "#!");
}

static void take_setting(struct arena *arena, const char *word, const char *name, const char **list)
{
	if (starts_with(word, name))
		*list = arena_printf(arena, "%s%s%s", word + strlen(name), *list ? ":" : "",
				     *list ?: "");
}

static void take_program(struct reader *reader, const char *path)
{
	vec_each(known, &reader->programs)
		if (probed_same_file(known, path))
			return;
	if (reader->programs.n < MAX_PROGRAMS && !probed_same_file(path, reader->target->program))
		vec_push(reader->arena, &reader->programs, path);
}

/* A script often finds a program in its own folder, by some path that it works out. */
static void take_words(struct reader *reader, const char *text, const char *script)
{
	char *rest = arena_strdup(reader->arena, text);

	for (const char *word; (word = strsep(&rest, BETWEEN_WORDS));) {
		const char *path = *word ? probed_string(reader->arena, ASK_PROGRAM, word) : NULL;

		take_setting(reader->arena, word, "LD_PRELOAD=", &reader->target->preloads);
		take_setting(reader->arena, word,
			     "LD_LIBRARY_PATH=", &reader->target->library_path);
		if (!path && script && strchr(word, '/'))
			path = probed_string(reader->arena, ASK_PROGRAM,
					     arena_printf(reader->arena, "%.*s/%s",
							  folder_length(script), script,
							  basename(word)));
		if (path)
			take_program(reader, path);
	}
}

static bool is_shell(const char *program)
{
	const char *shell;
	bool found = false;

	while (!found && (shell = getusershell()))
		found = probed_same_file(shell, program);
	endusershell();
	return found;
}

static bool imports_one_like(const char *path, const char *start)
{
	struct arena arena __cleanup(arena_deinit) = {};
	struct debuginfo *debuginfo = debuginfo_create(&arena, NULL);
	struct strings imports = {};
	struct failure ignored;
	struct object *program = debuginfo_program(debuginfo, path, 0, &ignored);
	bool found = false;

	if (program)
		find_imports(program, &imports);
	vec_each(name, &imports)
		found |= starts_with(name, start);
	debuginfo_destroy(debuginfo);
	return found;
}

static bool can_start_programs(const char *path)
{
	return imports_one_like(path, "exec") || imports_one_like(path, "posix_spawn");
}

void read_command_words(struct arena *arena, const char *command, struct target_facts *target)
{
	struct reader reader = { .arena = arena, .target = target };
	STRBUF(script);

	target->program = first_program(arena, command);
	/* It starts with one of the shell's own commands, such as cd. */
	if (strpbrk(command, ";|&\n") && (!target->program || !probed_exists(target->program)))
		target->program = probed_string(arena, ASK_PROGRAM, "sh");
	if (!target->program)
		return;
	take_words(&reader, command, NULL);
	if (read_script(target->program, &script)) {
		take_words(&reader, script.data, target->program);
		target->is_wrapper = true;
	}
	target->is_wrapper |= is_shell(target->program) ||
			      (reader.programs.n &&
			       (strpbrk(command, ";|&\n") || can_start_programs(target->program)));
	if (target->is_wrapper)
		target->likely_programs = reader.programs;
}
