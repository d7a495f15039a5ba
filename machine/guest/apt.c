// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/apt.h"

#include <sys/stat.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/log.h"
#include "lib/scratch.h"
#include "lib/subprocess.h"
#include "machine/linux/packages.h"

#define LISTS "/var/lib/apt/lists"
#define KEYRING "/usr/share/keyrings/debian-archive-keyring.gpg"

/*
 * The machine's other settings, such as a proxy, still hold. Its hooks would work on its own lists,
 * and its pins and its default release speak of other suites.
 */
#define PRIVATE_SETTINGS                              \
	"Dir::State::lists \"%1$s\";\n"               \
	"Dir::Cache \"%1$s\";\n"                      \
	"Dir::Etc::sourcelist \"%1$s/../sources\";\n" \
	"Dir::Etc::sourceparts \"/dev/null\";\n"      \
	"Dir::Etc::preferences \"/dev/null\";\n"      \
	"Dir::Etc::preferencesparts \"/dev/null\";\n" \
	"Dir::State::status \"/dev/null\";\n"         \
	"Acquire::Languages \"none\";\n"              \
	"#clear APT::Update;\n"                       \
	"#clear APT::Default-Release;\n"

/* Runs a program of apt's or dpkg's, with more arguments if there are any. */
static int run(const struct apt *apt, const char *const *start, const struct strings *more,
	       const char *folder, struct strbuf *output, struct failure *why)
{
	static const char *const env[] = { "LC_ALL=C", NULL };
	struct strings argv = {};
	size_t len;
	int status;

	for (; *start; start++)
		vec_push(apt->arena, &argv, *start);
	for (size_t i = 0; more && i < more->n; i++)
		vec_push(apt->arena, &argv, more->v[i]);
	if (apt->settings)
		vec_push(apt->arena, &argv,
			 arena_printf(apt->arena, "--config-file=%s", apt->settings));
	vec_push(apt->arena, &argv, NULL);
	status = subprocess_run(&(struct command){ .argv = argv.v, .env = env, .folder = folder },
				output, why);
	if (status <= 0)
		return status;
	len = output->len;
	while (len && output->data[len - 1] == '\n')
		len--;
	return fail(why, "%s failed:\n%.*s", argv.v[0], (int)len, strbuf_str(output));
}

/* Returns "" if the program fails. */
static char *ask(const struct apt *apt, const char *const *argv)
{
	struct failure ignored;
	STRBUF(output);

	return arena_strdup(apt->arena, run(apt, argv, NULL, NULL, &output, &ignored) ?
						"" :
						strbuf_str(&output));
}

/* Warnings come mixed with the answer. */
static const char *first_uri(char *lines)
{
	const char *line;

	while ((line = strsep(&lines, "\n")))
		if (strstr(line, ":/") && !strchr(line, ' '))
			return line;
	return NULL;
}

/* Without lists apt cannot tell which source is Debian's, but the name of the suite is a hint. */
static const char *mirror(const struct apt *apt, const char *codename)
{
	const char *suite = arena_printf(apt->arena, "Release: %s", codename);
	const char *by_label[] = { "apt-get", "indextargets", "--format=$(REPO_URI)",
				   "Label: Debian", NULL };
	const char *by_suite[] = { "apt-get",
				   "indextargets",
				   "--format=$(REPO_URI)",
				   "--no-release-info",
				   "Component: main",
				   suite,
				   NULL };

	return first_uri(ask(apt, by_label)) ?: first_uri(ask(apt, by_suite));
}

static int write_text(const char *path, const char *text, struct failure *why)
{
	if (file_write(path, text, strlen(text), 0644))
		return fail_errno(why, "cannot write %s", path);
	return 0;
}

static int use_source(struct apt *apt, const char *source, struct failure *why)
{
	const char *folder = scratch_create(apt->arena, why), *lists;

	if (!folder)
		return -1;
	lists = arena_printf(apt->arena, "%s/lists", folder);
	if (folder_create(arena_printf(apt->arena, "%s/partial", lists), 0700))
		return fail_errno(why, "cannot write in %s", folder);
	apt->settings = arena_printf(apt->arena, "%s/settings", folder);
	return write_text(arena_printf(apt->arena, "%s/sources", folder), source, why) ?:
		       write_text(apt->settings, arena_printf(apt->arena, PRIVATE_SETTINGS, lists),
				  why);
}

int apt_use_backports(struct apt *apt, struct failure *why)
{
	static const char *const update[] = { "apt-get", "update", "-qq", "--error-on=any", NULL };
	const char *codename = os_release(apt->arena, "VERSION_CODENAME");
	const char *uri = mirror(apt, codename), *source;
	STRBUF(output);

	if (!uri)
		return fail(why, "apt has no mirror of Debian among its sources");
	log_verbose(1, "Looking for the kernel in %s-backports", codename);
	source = arena_printf(apt->arena, "deb %s %s %s-backports main\n",
			      file_exists(KEYRING) ? "[signed-by=" KEYRING "]" : "", uri, codename);
	return use_source(apt, source, why) ?: run(apt, update, NULL, NULL, &output, why);
}

const char *apt_field(const struct apt *apt, const char *package, const char *field)
{
	const char *argv[] = { "apt-cache", "show", "--no-all-versions", package, NULL };
	const char *label = arena_printf(apt->arena, "\n%s: ", field);
	/* apt takes a name that it does not know for a pattern, and shows other packages. */
	const char *text =
		strstr(ask(apt, argv), arena_printf(apt->arena, "Package: %s\n", package));

	if (!text)
		return NULL;
	text = strstr(text, label);
	if (!text)
		return "";
	text += strlen(label);
	return arena_strndup(apt->arena, text, strcspn(text, "\n"));
}

struct strings apt_names(const struct apt *apt, const char *prefix)
{
	const char *argv[] = { "apt-cache", "pkgnames", prefix, NULL };
	char *lines = ask(apt, argv), *name;
	struct strings names = {};

	while ((name = strsep(&lines, "\n")))
		if (starts_with(name, prefix))
			vec_push(apt->arena, &names, name);
	return names;
}

int apt_download(const struct apt *apt, const struct strings *packages, const char *folder,
		 struct failure *why)
{
	static const char *const download[] = { "apt-get", "download", "-qq", NULL };
	STRBUF(output);

	return run(apt, download, packages, folder, &output, why);
}

int apt_unpack(struct arena *arena, const char *folder, struct failure *why)
{
	struct strings files = {};

	folder_list(arena, folder, &files);
	vec_each(file, &files) {
		const char *argv[] = { "dpkg-deb", "--extract", file, ".", NULL };
		STRBUF(output);

		if (run(&(struct apt){ .arena = arena }, argv, NULL, folder, &output, why))
			return -1;
		unlink(arena_printf(arena, "%s/%s", folder, file));
	}
	return 0;
}

int64_t apt_lists_time(void)
{
	struct stat status;

	return stat(getenv("SONDE_APT_LISTS") ?: LISTS, &status) ? 0 : status.st_mtime;
}
