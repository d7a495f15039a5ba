// SPDX-License-Identifier: GPL-2.0
#include "translator/build/recipe.h"

#include <fnmatch.h>

#include "lib/file.h"
#include "translator/build/kbuild.h"

struct capture {
	struct arena *arena;
	const char *work, *kernel_build, *folder;
	struct failure *why;
};

struct commands {
	VEC_FIELDS(struct strings);
};

/* The first pattern that matches decides; other flags are kept. */
static const struct {
	const char *pattern;
	int dropped; /* how many words */
} flag_rules[] = {
	{ "-D__KERNEL__", 0 },
	{ "-Wa,-g*", 1 },
	{ "-Wa,*", 0 },
	/* Files, and what only the kernel's headers need. */
	{ "-o", 2 },
	{ "*.c", 1 },
	{ "-include", 2 },
	{ "-isystem", 2 },
	{ "-[ID]", 2 },
	{ "-[ID]*", 1 },
	{ "-f*-prefix-map=*", 1 },
	{ "-fplugin*", 1 },
	{ "-frandomize-layout-seed-file=*", 1 },
	/* Handlers must not be traced themselves. */
	{ "-pg", 1 },
	{ "-mfentry", 1 },
	{ "-m*-mcount", 1 },
	/* These only take time. */
	{ "-W*", 1 },
	{ "-g*", 1 },
};

static int words_to_drop(const char *flag)
{
	for (size_t i = 0; i < ARRAY_SIZE(flag_rules); i++)
		if (!fnmatch(flag_rules[i].pattern, flag, 0))
			return flag_rules[i].dropped;
	return 0;
}

/* All paths are plain, so only the values of -D are quoted, and those are dropped. */
static struct strings split_words(struct arena *arena, char *text)
{
	struct strings words = {};

	for (const char *word; (word = strsep(&text, " \t"));)
		if (*word)
			vec_push(arena, &words, arena_strdup(arena, word));
	return words;
}

/* kbuild starts .TARGET.cmd with the line "NAME := COMMAND; COMMAND...". */
static int read_commands(const struct capture *c, const char *target, struct commands *commands)
{
	STRBUF(text);
	char *rest;

	if (load_file(arena_printf(c->arena, "%s/.%s.cmd", c->work, target), &text, c->why))
		return -1;
	rest = strstr(strbuf_str(&text), ":=");
	if (rest) {
		rest += strlen(":=");
		rest[strcspn(rest, "\n")] = '\0';
	}
	for (char *command; (command = strsep(&rest, ";"));) {
		struct strings words = split_words(c->arena, command);

		if (words.n)
			vec_push(c->arena, commands, words);
	}
	if (commands->n)
		return 0;
	return fail_internally(c->why, "kbuild left no command for %s", target);
}

static int save_words(const struct capture *c, const char *name, const struct strings *words)
{
	STRBUF(text);

	vec_each(word, words)
		strbuf_addf(&text, "%s ", word);
	return save_file(path_in(c->arena, c->folder, name), &text, c->why);
}

static int capture_compile(const struct capture *c, const struct strings *command)
{
	struct strings flags = {};

	for (uint32_t i = 1; i < command->n;) {
		int dropped = words_to_drop(command->v[i]);

		if (!dropped)
			vec_push(c->arena, &flags, command->v[i]);
		i += dropped ?: 1;
	}
	return save_words(c, "compile", &flags);
}

static int capture_objtool(const struct capture *c, const struct commands *commands)
{
	struct strings flags = {};

	vec_each_ref(command, commands)
		if (!flags.n && command->n > 2 && ends_with(command->v[0], "/objtool"))
			words_add(c->arena, &flags, command->v + 1, command->n - 2);
	return save_words(c, "objtool", &flags);
}

/* Kernels differ in which of the two folders kbuild runs its commands in. */
static const char *locate(const struct capture *c, const char *path)
{
	const char *in_work = path_in(c->arena, c->work, path);

	if (path[0] == '/')
		return path;
	return file_exists(in_work) ? in_work : path_in(c->arena, c->kernel_build, path);
}

static int capture_link(const struct capture *c, const struct strings *command)
{
	struct strings words = {};

	for (uint32_t i = 1; i < command->n; i++) {
		const char *word = command->v[i];

		if (streq(word, "-o")) {
			i++;
			continue;
		}
		if (ends_with(word, ".o") || ends_with(word, ".lds")) {
			const char *path = locate(c, word);

			word = basename(path);
			if (copy_file(path, path_in(c->arena, c->folder, word), c->why))
				return -1;
		}
		vec_push(c->arena, &words, word);
	}
	return save_words(c, "link", &words);
}

int recipe_capture(struct arena *arena, const char *work, const char *kernel_build,
		   const char *folder, struct failure *why)
{
	const struct capture c = { arena, work, kernel_build, folder, why };
	struct commands compile = {}, link = {};

	/* objtool follows the compiler or, where it needs the whole module, the first link. */
	if (read_commands(&c, TEMPLATE ".o", &compile) ||
	    read_commands(&c, RUNTIME_NAME ".o", &compile) ||
	    read_commands(&c, RUNTIME_NAME ".ko", &link))
		return -1;
	if (capture_compile(&c, &compile.v[0]) || capture_objtool(&c, &compile))
		return -1;
	return capture_link(&c, &link.v[0]);
}

static int load_words(struct arena *arena, const char *folder, const char *name,
		      struct strings *words, struct failure *why)
{
	STRBUF(text);

	if (load_file(path_in(arena, folder, name), &text, why))
		return -1;
	*words = split_words(arena, strbuf_copy(&text, arena));
	return 0;
}

int recipe_load(struct arena *arena, const char *folder, struct recipe *recipe, struct failure *why)
{
	if (load_words(arena, folder, "compile", &recipe->compile, why) ||
	    load_words(arena, folder, "objtool", &recipe->objtool, why))
		return -1;
	return load_words(arena, folder, "link", &recipe->link, why);
}
