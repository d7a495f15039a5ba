// SPDX-License-Identifier: GPL-2.0
#include "runtime/guest/debian.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/cache.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/subprocess.h"
#include "runtime/guest/cpu.h"

#define APT_LISTS "/var/lib/apt/lists"
#define IMAGE "linux-image-"
#define HEADERS "linux-headers-"
#define MAX_TEXT_SIZE ((size_t)1 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.+-"
#define UPDATE_REMEDY "run `apt-get update` as root, and try again"

/* The kernel that a version stood for, when apt's lists had this time of change. */
struct choice {
	int64_t lists_time;
	char release[128];
	char package_version[128];
};

static int run(const char *const *argv, const char *folder, struct strbuf *output,
	       struct failure *why)
{
	static const char *const env[] = { "LC_ALL=C", NULL };
	struct command command = { .argv = argv, .env = env, .folder = folder };
	int status = subprocess_run(&command, output, why);
	size_t len = output->len;

	if (status <= 0)
		return status;
	while (len && output->data[len - 1] == '\n')
		len--;
	return fail(why, "%s failed:\n%.*s", argv[0], (int)len, strbuf_str(output));
}

/* Returns a field of the package's newest record, or NULL. */
static const char *package_field(struct arena *arena, const char *package, const char *field)
{
	const char *argv[] = { "apt-cache", "show", "--no-all-versions", package, NULL };
	const char *label = arena_printf(arena, "\n%s: ", field), *text;
	struct failure ignored;
	STRBUF(output);

	if (run(argv, NULL, &output, &ignored))
		return NULL;
	/* apt takes a name that it does not know for a pattern, and shows other packages. */
	text = strstr(strbuf_str(&output), arena_printf(arena, "Package: %s\n", package));
	text = text ? strstr(text, label) : NULL;
	if (!text)
		return NULL;
	text += strlen(label);
	return arena_strndup(arena, text, strcspn(text, "\n"));
}

static int choose_release(struct arena *arena, const char *release, struct choice *choice)
{
	const char *package = arena_printf(arena, IMAGE "%s", release);
	const char *version = package_field(arena, package, "Version");

	if (!version)
		return -1;
	snprintf(choice->release, sizeof(choice->release), "%s", release);
	snprintf(choice->package_version, sizeof(choice->package_version), "%s", version);
	return 0;
}

/* A metapackage depends on "linux-image-RELEASE (= VERSION)". */
static int follow(struct arena *arena, const char *metapackage, struct choice *choice)
{
	const char *depends = package_field(arena, metapackage, "Depends");
	const char *image = depends ? strstr(depends, IMAGE) : NULL;

	if (!image ||
	    sscanf(image, IMAGE "%127s (= %127[^)]", choice->release, choice->package_version) != 2)
		return -1;
	return 0;
}

/* Says whether a release such as "6.1.0-9-rt-amd64" is of the series "6.1" and the flavor "-rt". */
static bool is_of_kind(struct arena *arena, const char *release, const char *series,
		       const char *flavor)
{
	const char *suffix = arena_printf(arena, "%s-" DEBIAN_ARCH, flavor);
	const char *last_word;

	if (!starts_with(release, series) || isdigit(release[strlen(series)]) ||
	    !ends_with(release, suffix))
		return false;
	last_word = strrchr(arena_strndup(arena, release, strlen(release) - strlen(suffix)), '-');
	return !last_word || isdigit(last_word[1]);
}

/* Searches every suite that apt knows. A release without headers is of no use to us. */
static int choose_newest(struct arena *arena, const char *series, const char *flavor,
			 struct choice *choice)
{
	const char *argv[] = { "apt-cache", "pkgnames", "linux-", NULL };
	const char *newest = NULL, *name;
	struct failure ignored;
	char *rest;
	STRBUF(names);

	if (run(argv, NULL, &names, &ignored))
		return -1;
	for (rest = arena_strdup(arena, strbuf_str(&names)); (name = strsep(&rest, "\n"));) {
		const char *release;

		if (!starts_with(name, IMAGE))
			continue;
		release = name + strlen(IMAGE);
		if (is_of_kind(arena, release, series, flavor) &&
		    (!newest || strverscmp(release, newest) > 0) &&
		    strstr(names.data, arena_printf(arena, HEADERS "%s\n", release)))
			newest = release;
	}
	return newest ? choose_release(arena, newest, choice) : -1;
}

static int choose(struct arena *arena, const char *version, struct choice *choice)
{
	const char *series, *flavor;

	if (!version)
		return follow(arena, IMAGE DEBIAN_ARCH, choice);
	if (ends_with(version, "-" DEBIAN_ARCH))
		return choose_release(arena, version, choice);
	flavor = strchrnul(version, '-');
	series = arena_strndup(arena, version, flavor - version);
	if (!follow(arena, arena_printf(arena, "linux-image%s-" DEBIAN_ARCH, flavor), choice) &&
	    is_of_kind(arena, choice->release, series, flavor))
		return 0;
	if (!follow(arena, arena_printf(arena, IMAGE "%s-" DEBIAN_ARCH, version), choice))
		return 0;
	return choose_newest(arena, series, flavor, choice);
}

/* Debian spreads a kernel over packages of these kinds, which the image and the headers depend on. */
static bool is_kernel_part(const char *package)
{
	static const char *const kinds[] = { HEADERS, "linux-kbuild-", "linux-base-",
					     "linux-binary-", "linux-modules-" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (starts_with(package, kinds[i]))
			return true;
	return false;
}

static void add_once(struct arena *arena, struct strings *packages, const char *package)
{
	vec_each(other, packages)
		if (streq(other, package))
			return;
	vec_push(arena, packages, package);
}

static int add_with_parts(struct arena *arena, const char *kind, const char *release,
			  struct strings *packages, struct failure *why)
{
	const char *package = arena_printf(arena, "%s%s", kind, release);
	const char *next = package_field(arena, package, "Depends");

	if (!next)
		return fail(why, "apt knows no package %s", package);
	vec_push(arena, packages, package);
	for (; *next; next += strspn(next, " ,")) {
		size_t len = strcspn(next, " ,");

		if (is_kernel_part(next))
			add_once(arena, packages, arena_strndup(arena, next, len));
		next += len;
	}
	return 0;
}

static int download(struct arena *arena, const char *release, const char *folder,
		    struct failure *why)
{
	struct strings argv = {};
	STRBUF(output);

	vec_push(arena, &argv, "apt-get");
	vec_push(arena, &argv, "download");
	vec_push(arena, &argv, "-qq");
	if (!add_with_parts(arena, IMAGE, release, &argv, why) &&
	    !add_with_parts(arena, HEADERS, release, &argv, why)) {
		vec_push(arena, &argv, NULL);
		if (!run(argv.v, folder, &output, why))
			return 0;
	}
	failure_set(why, "cannot download Linux %s: %s", release, why->cause);
	return remedy(why, "check the network, " UPDATE_REMEDY);
}

static int unpack(struct arena *arena, const char *folder, struct failure *why)
{
	struct strings files = {};

	folder_list(arena, folder, &files);
	vec_each(file, &files) {
		const char *argv[] = { "dpkg-deb", "--extract", file, ".", NULL };
		STRBUF(output);

		if (run(argv, folder, &output, why))
			return -1;
		unlink(arena_printf(arena, "%s/%s", folder, file));
	}
	return 0;
}

/* Turns a link in lib/modules/RELEASE that leads to /usr/src into one that stays in the tree. */
static int relocate_link(struct arena *arena, const char *modules, const char *name)
{
	const char *path = arena_printf(arena, "%s/%s", modules, name);
	char target[512] = "";

	if (readlink(path, target, sizeof(target) - 1) < 0 || target[0] != '/')
		return 0;
	return unlink(path) || symlink(arena_printf(arena, "../../..%s", target), path) ? -1 : 0;
}

/* The headers' Makefile includes that of their neighbour in /usr/src by its full path. */
static int relocate_makefile(const char *path)
{
	static const char installed[] = "/usr/src/";
	const char *rest, *found;
	STRBUF(before);
	STRBUF(after);

	if (file_read(path, &before, MAX_TEXT_SIZE))
		return -1;
	rest = strbuf_str(&before);
	for (; (found = strstr(rest, installed)); rest = found + strlen(installed))
		strbuf_addf(&after, "%.*s$(CURDIR)/../", (int)(found - rest), rest);
	strbuf_adds(&after, rest);
	return file_write(path, after.data, after.len, 0644);
}

/* Newer packages count on the link from /lib to /usr/lib. */
static int link_lib(struct arena *arena, const char *folder)
{
	const char *lib = arena_printf(arena, "%s/lib", folder);

	return file_exists(lib) ? 0 : symlink("usr/lib", lib);
}

static int relocate(struct arena *arena, const char *folder, const char *release,
		    struct failure *why)
{
	const char *modules = arena_printf(arena, "%s/lib/modules/%s", folder, release);

	if (link_lib(arena, folder) || relocate_link(arena, modules, "build") ||
	    relocate_link(arena, modules, "source") ||
	    relocate_makefile(arena_printf(arena, "%s/build/Makefile", modules)))
		return fail_errno(why, "cannot set up the headers of Linux %s", release);
	return 0;
}

/* Only modprobe in the guest needs the index, and it comes in one package with depmod. */
static int index_modules(const char *folder, const char *release, struct failure *why)
{
	const char *argv[] = { "/sbin/depmod", "-b", folder, release, NULL };
	STRBUF(output);

	return file_exists(argv[0]) ? run(argv, NULL, &output, why) : 0;
}

static int fill_kernel(const char *folder, void *context, struct failure *why)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const char *release = context;

	log_progress("downloading Debian's Linux %s into the cache (needed once)", release);
	if (download(&arena, release, folder, why))
		return -1;
	log_progress("unpacking Linux %s", release);
	if (unpack(&arena, folder, why) || relocate(&arena, folder, release, why))
		return -1;
	return index_modules(folder, release, why);
}

static int get_kernel(struct arena *arena, struct choice *choice, cache_fill_fn *fill,
		      struct kernel *kernel, struct failure *why)
{
	struct cache_key *key = cache_key_create(arena, "kernel");
	const char *folder;

	cache_key_add_string(key, choice->release);
	cache_key_add_string(key, choice->package_version);
	folder = cache_get(key, fill, choice->release, why);
	if (!folder)
		return -1;
	kernel_locate(arena, folder, choice->release, kernel);
	return 0;
}

static int fill_nothing(const char *folder __maybe_unused, void *context __maybe_unused,
			struct failure *why __maybe_unused)
{
	return 0;
}

/* Asking apt takes seconds, so its last answer for each version is kept in a file. */
static const char *choice_path(struct arena *arena, const char *version, struct failure *why)
{
	struct cache_key *key = cache_key_create(arena, "choice");
	const char *folder;

	cache_key_add_string(key, version ?: "");
	folder = cache_get(key, fill_nothing, NULL, why);
	return folder ? arena_printf(arena, "%s/choice", folder) : NULL;
}

static bool load_choice(const char *path, struct choice *choice)
{
	autoclose int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && read(fd, choice, sizeof(*choice)) == sizeof(*choice);
}

/* If this fails, the next run only has to ask apt again. */
static void save_choice(struct arena *arena, const char *path, const struct choice *choice)
{
	const char *draft = arena_printf(arena, "%s.%d", path, getpid());

	if (file_write(draft, choice, sizeof(*choice), 0600) || rename(draft, path))
		unlink(draft);
}

static int64_t lists_time(void)
{
	struct stat status;

	return stat(getenv("SONDE_APT_LISTS") ?: APT_LISTS, &status) ? 0 : status.st_mtime;
}

static int fail_unknown(struct arena *arena, const char *version, struct failure *why)
{
	if (!find_program(arena, "apt-cache")) {
		failure_set(why, "cannot fetch a kernel for the guest without Debian's apt");
		return remedy(why, "name an installed release or a kernel build folder");
	}
	if (!version) {
		failure_set(why, "apt knows no package " IMAGE DEBIAN_ARCH);
		return remedy(why, UPDATE_REMEDY);
	}
	failure_set(why, "kernel '%s' is neither installed nor known to apt", version);
	return remedy(why, "name 6.1, 6.12, a release or a kernel build folder; "
			   "if apt's lists are missing or old, " UPDATE_REMEDY);
}

int debian_kernel_find(struct arena *arena, const char *version, struct kernel *kernel,
		       struct failure *why)
{
	struct choice last, now = { .lists_time = lists_time() };
	const char *path;
	bool cached;

	if (version && (!*version || version[strspn(version, NAME_CHARACTERS)]))
		return fail_unknown(arena, version, why);
	path = choice_path(arena, version, why);
	if (!path)
		return -1;
	cached = load_choice(path, &last) && !get_kernel(arena, &last, NULL, kernel, why);
	if (cached && last.lists_time == now.lists_time)
		return 0;
	if (choose(arena, version, &now)) {
		if (!cached)
			return fail_unknown(arena, version, why);
	} else if (!get_kernel(arena, &now, fill_kernel, kernel, why)) {
		last = now;
	} else if (cached) {
		log_warning("keeping Linux %s until apt's lists change: %s", last.release,
			    why->cause);
	} else {
		return -1;
	}
	last.lists_time = now.lists_time;
	save_choice(arena, path, &last);
	return 0;
}
