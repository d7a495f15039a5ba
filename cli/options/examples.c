// SPDX-License-Identifier: GPL-2.0
/* --example: the scripts that come with Sonde, and those of SystemTap's package. */
#include "cli/options/values.h"
#include "lib/file.h"
#include "lib/paths.h"
#include "lib/suggest.h"
#include "translator/foreign_files.h"

#define SUFFIX ".stp"

static const char *our_folder(struct arena *arena)
{
	return arena_printf(arena, "%s/examples", data_folder());
}

/* Without their suffix. */
static struct strings our_names(struct arena *arena)
{
	struct strings files = {}, names = {};

	folder_list(arena, our_folder(arena), &files);
	vec_each(file, &files)
		if (ends_with(file, SUFFIX))
			vec_push(arena, &names,
				 arena_strndup(arena, file, strlen(file) - strlen(SUFFIX)));
	return names;
}

static const char *find_in(struct arena *arena, const char *folder, const char *file)
{
	const char *path = arena_printf(arena, "%s/%s", folder, file);

	return file_exists(path) ? path : NULL;
}

/* They lie in folders by subject, which the name may leave out. */
static const char *find_systemtaps(struct arena *arena, const char *file)
{
	struct strings folders = {};

	systemtap_folders(arena, "examples", &folders);
	vec_each(folder, &folders) {
		const char *path = find_in(arena, folder, file);
		struct strings subjects = {};

		folder_list(arena, folder, &subjects);
		vec_each(subject, &subjects)
			path = path  ?:
				       find_in(arena, folder,
					       arena_printf(arena, "%s/%s", subject, file));
		if (path)
			return path;
	}
	return NULL;
}

int example_find(struct arena *arena, struct options *options, struct failure *why)
{
	const char *name = options->script, *file, *ours, *theirs;
	struct suggestions near = {};
	struct strings names;

	if (options->code || options->listing || options->command != &script_command)
		return fail(why, "--example names the script, so there can be no other");
	if (!name)
		return 0;
	file = ends_with(name, SUFFIX) ? name : arena_printf(arena, "%s" SUFFIX, name);
	ours = find_in(arena, our_folder(arena), file);
	theirs = find_systemtaps(arena, file);
	options->script = options->habits.guise == AS_STAP ? theirs ?: ours : ours ?: theirs;
	if (options->script)
		return 0;
	near.wanted = arena_strndup(arena, file, strlen(file) - strlen(SUFFIX));
	names = our_names(arena);
	vec_each(known, &names)
		suggest(&near, known);
	failure_set(why, "there is no example '%s'", name);
	return remedy(why, "%s", suggestions_text(&near, arena) ?: "--example alone lists them");
}

/* The first comment starts with it, and it may take more than a line. */
static const char *question_of(struct arena *arena, const char *text)
{
	const char *line = strstr(text, "\n# ");
	STRBUF(question);

	while (line && starts_with(line, "\n# ")) {
		size_t len;

		line += strlen("\n# ");
		len = strcspn(line, "?\n");
		strbuf_addf(&question, "%s%.*s", question.len ? " " : "",
			    (int)len + (line[len] == '?'), line);
		line += len;
	}
	return strbuf_copy(&question, arena);
}

int list_examples(struct arena *arena)
{
	struct strings names = our_names(arena);
	struct failure why;
	int width = 0;

	if (!names.n) {
		failure_set(&why, "Sonde's examples are not in %s", our_folder(arena));
		failure_set_remedy(&why, "install Sonde again");
		failure_report(&why);
		return EXIT_FAILURE;
	}
	vec_each(name, &names)
		width = MAX(width, (int)strlen(name));
	vec_each(name, &names) {
		STRBUF(text);

		file_read(arena_printf(arena, "%s/%s" SUFFIX, our_folder(arena), name), &text,
			  MAX_SOURCE_SIZE);
		printf("%-*s  %s\n", width, name, question_of(arena, strbuf_str(&text)));
	}
	return EXIT_SUCCESS;
}
