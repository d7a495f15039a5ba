// SPDX-License-Identifier: GPL-2.0
#include "lib/paths.h"

#include <libgen.h>

#include "lib/file.h"

static const char *data, *helpers;

/* A build tree is known by the link to its sources that make leaves at its top. */
static bool find_build_tree(struct arena *arena, const char *start)
{
	char *folder = arena_strdup(arena, start);

	for (; !streq(folder, "/") && !streq(folder, "."); folder = dirname(folder)) {
		char *sources = realpath(arena_printf(arena, "%s/.sonde-source", folder), NULL);

		if (sources) {
			data = sources;
			helpers = folder;
			return true;
		}
	}
	return false;
}

/* Prefers the place relative to the program, so that an installed tree can be moved. */
static const char *installed(struct arena *arena, const char *bin, const char *relative,
			     const char *configured)
{
	return realpath(arena_printf(arena, "%s/../%s", bin, relative), NULL) ?: configured;
}

static void locate(void)
{
	static struct arena arena;
	char *self, *bin;

	if (data)
		return;
	self = realpath("/proc/self/exe", NULL);
	bin = dirname(arena_strdup(&arena, self ?: CONFIGURED_BINDIR "/sonde"));
	free(self);
	if (ends_with(bin, "/libexec/sonde"))
		bin = dirname(bin);
	else if (!ends_with(bin, "/bin") && find_build_tree(&arena, bin))
		return;
	data = installed(&arena, bin, "share/sonde", CONFIGURED_DATADIR);
	helpers = installed(&arena, bin, "libexec/sonde", CONFIGURED_LIBEXECDIR);
}

const char *data_folder(void)
{
	locate();
	return data;
}

const char *helper_folder(void)
{
	locate();
	return helpers;
}
