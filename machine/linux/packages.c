// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/packages.h"

#include <fnmatch.h>

#include "lib/file.h"
#include "lib/subprocess.h"

#define MAX_TEXT_SIZE ((size_t)1 << 20)
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

static const struct system {
	const char *id, *installer;
} systems[] = {
#define SYSTEM(id, installer, unasked) { id, installer },
#define PACKAGE(...)
#include "machine/linux/packages.def"
#undef SYSTEM
#undef PACKAGE
};

static const char *const packages[][ARRAY_SIZE(systems)] = {
#define SYSTEM(...)
#define PACKAGE(...) { __VA_ARGS__ },
#include "machine/linux/packages.def"
};

const char *os_release(struct arena *arena, const char *variable)
{
	const char *path = getenv("SONDE_OS_RELEASE"), *value;
	STRBUF(text);

	if (!path || !*path)
		path = file_exists("/etc/os-release") ? "/etc/os-release" : "/usr/lib/os-release";
	strbuf_addc(&text, '\n');
	if (file_read(path, &text, MAX_TEXT_SIZE))
		return "";
	value = strstr(text.data, arena_printf(arena, "\n%s=", variable));
	if (!value)
		return "";
	value = strchr(value, '=') + 1;
	value += strspn(value, "\"'");
	return arena_strndup(arena, value, strcspn(value, "\"'\r\n"));
}

/* ID_LIKE starts with the closest relative. Returns NULL for a system of no known family. */
static const struct system *this_system(struct arena *arena)
{
	char *ids =
		arena_printf(arena, "%s %s", os_release(arena, "ID"), os_release(arena, "ID_LIKE"));
	const char *id;

	while ((id = strsep(&ids, " \t")))
		for (size_t i = 0; i < ARRAY_SIZE(systems); i++)
			if (streq(id, systems[i].id))
				return &systems[i];
	return NULL;
}

/* Takes the flavor off the end of "6.12.1-1-lts" or "5.14.0-427.el9.x86_64+rt". */
static const char *take_flavor(struct arena *arena, char *release)
{
	for (char *mark = release; (mark = strpbrk(mark, "-+")); mark++) {
		if (mark[1] && !mark[1 + strspn(mark + 1, LETTERS)]) {
			*mark = '\0';
			return arena_printf(arena, "-%s", mark + 1);
		}
	}
	return "";
}

/* Fills in the template with what the pattern's "*" stands for in the name. */
static const char *expand(struct arena *arena, const char *template, const char *pattern,
			  const char *name)
{
	char *star = arena_strndup(arena, name + strcspn(pattern, "*"),
				   strlen(name) - strlen(pattern) + 1);
	const char *flavor = strchr(template, '%') ? take_flavor(arena, star) : "";
	STRBUF(text);

	for (; *template; template ++) {
		if (*template == '*' || *template == '%')
			strbuf_adds(&text, *template == '*' ? star : flavor);
		else
			strbuf_addc(&text, *template);
	}
	return strbuf_copy(&text, arena);
}

static const char *translate(struct arena *arena, const struct system *system, const char *name)
{
	for (size_t i = 0; system && i < ARRAY_SIZE(packages); i++) {
		const char *pattern = packages[i][0], *own = packages[i][system - systems];

		if (fnmatch(pattern, name, 0))
			continue;
		if (streq(own, "-"))
			return NULL;
		if (*own)
			return strchr(pattern, '*') ? expand(arena, own, pattern, name) : own;
		break;
	}
	return arena_strdup(arena, name);
}

const char *package_name(struct arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	autofree char *name = xvasprintf(format, args);
	va_end(args);
	return translate(arena, this_system(arena), name);
}

const char *package_install_command(struct arena *arena, const char *format, ...)
{
	const struct system *system = this_system(arena);
	const char *own;
	va_list args;

	va_start(args, format);
	autofree char *name = xvasprintf(format, args);
	va_end(args);
	own = translate(arena, system, name);
	if (!system || !own)
		return arena_printf(arena, "Debian has it in the package %s", name);
	return arena_printf(arena, "%s %s", system->installer, own);
}

/* Returns the first word of the answer, or NULL. */
static const char *ask(struct arena *arena, const char *const *argv)
{
	struct failure ignored;
	STRBUF(output);

	if (subprocess_run(&(struct command){ .argv = argv }, &output, &ignored) || !output.len ||
	    starts_with(output.data, "diversion"))
		return NULL;
	return arena_strndup(arena, output.data, strcspn(output.data, ":,\n"));
}

/* dpkg knows some files by the path that they had before /usr was merged. */
static const char *owner(struct arena *arena, const char *path)
{
	const char *dpkg[] = { "dpkg-query", "--search", path, NULL };
	const char *rpm[] = { "rpm", "--query", "--queryformat=%{NAME}\n", "--file", path, NULL };
	const char *pacman[] = { "pacman", "--query", "--quiet", "--owns", path, NULL };
	const char *package = ask(arena, dpkg) ?: ask(arena, rpm) ?: ask(arena, pacman);

	return !package && starts_with(path, "/usr/") ? owner(arena, path + strlen("/usr")) :
							package;
}

const char *package_with_debuginfo(struct arena *arena, const char *path)
{
	const char *package = owner(arena, path);

	if (!package)
		return NULL;
	return streq(package, "libc6") ? "libc6-dbg" : package_name(arena, "%s-dbgsym", package);
}
