// SPDX-License-Identifier: GPL-2.0
#include "cli/run/settings.h"

#include <unistd.h>

#include "lib/color.h"
#include "lib/file.h"
#include "lib/log.h"

/* Where a distribution names its debuginfod servers. Only a login shell reads these by itself. */
#define SERVERS_FOLDER "/etc/debuginfod"
#define MAX_SERVERS_SIZE ((size_t)64 << 10)

void choose_colors(const struct options *options)
{
	enum color_choice color = options->habits.color;

	if (color == COLOR_ALWAYS || (color == COLOR_AUTO && isatty(STDERR_FILENO) &&
				      !streq(getenv("TERM") ?: "dumb", "dumb")))
		color_enable();
}

static int set_limit(const struct resource_limit *wanted, struct failure *why)
{
	struct rlimit limit;

	getrlimit(wanted->resource, &limit);
	limit.rlim_cur = MIN(wanted->value, limit.rlim_max);
	if (setrlimit(wanted->resource, &limit))
		return fail_errno(why, "cannot set --%s", wanted->option);
	return 0;
}

static void choose_servers(struct arena *arena)
{
	struct strings names = {};
	STRBUF(servers);

	if (*(getenv("DEBUGINFOD_URLS") ?: ""))
		return;
	folder_list(arena, SERVERS_FOLDER, &names);
	vec_each(name, &names)
		if (ends_with(name, ".urls") &&
		    !file_read(arena_printf(arena, SERVERS_FOLDER "/%s", name), &servers,
			       MAX_SERVERS_SIZE))
			strbuf_addc(&servers, ' ');
	for (size_t i = 0; i < servers.len; i++)
		if (servers.data[i] == '\n')
			servers.data[i] = ' ';
	if (strspn(strbuf_str(&servers), " ") < servers.len)
		setenv("DEBUGINFOD_URLS", servers.data, true);
	else
		log_warning("--download-debuginfo knows no server, as " SERVERS_FOLDER
			    " names none; set $DEBUGINFOD_URLS");
}

/* Its relative folders are those beside each file, where Sonde looks anyway. */
static void adopt_debuginfo_path(struct arena *arena)
{
	char *rest = arena_strdup(arena, getenv("SYSTEMTAP_DEBUGINFO_PATH") ?: "");

	for (const char *folder; (folder = strsep(&rest, ":"));) {
		folder += strspn(folder, "+-");
		if (*folder == '/')
			setenv("SONDE_DEBUGINFO_PATH",
			       arena_printf(arena, "%s:%s", getenv("SONDE_DEBUGINFO_PATH") ?: "",
					    folder),
			       true);
	}
}

int apply_settings(struct arena *arena, const struct options *options, struct failure *why)
{
	const struct habits *habits = &options->habits;

	if (habits->downloads)
		choose_servers(arena);
	if (habits->download_seconds)
		setenv("DEBUGINFOD_MAXTIME", arena_printf(arena, "%ld", habits->download_seconds),
		       true);
	if (habits->guise != AS_SONDE)
		adopt_debuginfo_path(arena);
	vec_each_ref(limit, &habits->limits)
		if (set_limit(limit, why))
			return -1;
	return 0;
}
