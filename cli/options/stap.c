// SPDX-License-Identifier: GPL-2.0
/* What differs when Sonde is started as stap: its defaults, its file of options, its variables. */
#include "cli/options/values.h"
#include "lib/file.h"

#define MAX_RC_SIZE ((size_t)64 << 10)

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

static int read_rc(struct arena *arena, struct strings *words, struct failure *why)
{
	const char *folder = variable("SYSTEMTAP_DIR"), *home = variable("HOME");
	const char *path = folder ? arena_printf(arena, "%s/rc", folder) :
				    arena_printf(arena, "%s/.systemtap/rc", home ?: "");
	STRBUF(text);

	if (!file_exists(path))
		return 0;
	if (file_read(path, &text, MAX_RC_SIZE))
		return fail_errno(why, "cannot read the options in %s", path);
	for (char *lines = strbuf_copy(&text, arena), *line; (line = strsep(&lines, "\n"));)
		for (const char *word; (word = strsep(&line, " \t\r")) && *word != '#';)
			if (*word)
				vec_push(arena, words, word);
	return 0;
}

int stap_words(struct arena *arena, char **argv, struct strings *words, struct failure *why)
{
	if (read_rc(arena, words, why))
		return -1;
	while (*++argv)
		vec_push(arena, words, *argv);
	return 0;
}

void stap_finish(struct options *options)
{
	const struct backend *backend = options->backend;

	if (!options->release && (!backend || backend_can(backend, SONDE_CAN_BUILD_FOR_KERNEL)))
		options->release = variable("SYSTEMTAP_RELEASE");
	if (getenv("SYSTEMTAP_SIGN") && (!backend || backend_can(backend, SONDE_CAN_SIGN)))
		options->sign = true;
}
