// SPDX-License-Identifier: GPL-2.0
#include "machine/guest/debian.h"

#include <ctype.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/cache.h"
#include "lib/file.h"
#include "lib/log.h"
#include "lib/subprocess.h"
#include "machine/guest/apt.h"
#include "machine/guest/release.h"
#include "machine/linux/packages.h"

#define IMAGE "linux-image-"
#define HEADERS "linux-headers-"
#define KBUILD "linux-kbuild-"
#define MAX_TEXT_SIZE ((size_t)1 << 20)
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.+-"
#define UPDATE_REMEDY "run `apt-get update` as root, and try again"

/* The kernel that a version stood for, when apt's lists had this time of change. */
struct choice {
	int64_t lists_time;
	char release[128];
	char package_version[128];
};

struct search {
	struct apt apt;
	const struct cpu *cpu;
	const char *version;
	struct choice choice;
	struct strings seen; /* every release that apt has offered */
};

static bool has_string(const struct strings *strings, const char *wanted)
{
	vec_each(string, strings)
		if (streq(string, wanted))
			return true;
	return false;
}

static bool choose_release(struct search *search, const char *release)
{
	const char *package = arena_printf(search->apt.arena, IMAGE "%s", release);
	const char *version = apt_field(&search->apt, package, "Version");
	struct choice *choice = &search->choice;

	if (!version)
		return false;
	snprintf(choice->release, sizeof(choice->release), "%s", release);
	snprintf(choice->package_version, sizeof(choice->package_version), "%s", version);
	return true;
}

/* A metapackage depends on "linux-image-RELEASE (= VERSION)"; Ubuntu's leave out the version. */
static bool follow(struct search *search, const char *metapackage)
{
	const char *image = strstr(apt_field(&search->apt, metapackage, "Depends") ?: "", IMAGE);
	struct arena *arena = search->apt.arena;
	struct choice *choice = &search->choice;
	int found = sscanf(image ?: "", IMAGE "%127[^ ,] (= %127[^)]", choice->release,
			   choice->package_version);

	if (found < 1 ||
	    (search->version && !release_is_of(arena, choice->release, search->version)))
		return false;
	return found == 2 || choose_release(search, arena_strdup(arena, choice->release));
}

/* Old images stay in a suite for longer than their headers. A release has three numbers. */
static struct strings releases_on_offer(const struct apt *apt)
{
	struct strings names = apt_names(apt, "linux-"), releases = {};

	vec_each(name, &names) {
		const char *release = starts_with(name, HEADERS) ? name + strlen(HEADERS) : "";
		int end = 0;

		sscanf(release, "%*[0-9].%*[0-9].%*[0-9]%n", &end);
		if (end && has_string(&names, arena_printf(apt->arena, IMAGE "%s", release)))
			vec_push(apt->arena, &releases, release);
	}
	return releases;
}

/* A metapackage says what Debian recommends, and asking for one is quicker than a search. */
static bool choose_from_lists(struct search *search)
{
	const char *version = search->version, *cpu = search->cpu->debian_name, *newest;
	struct arena *arena = search->apt.arena;
	struct strings releases;

	if (!version)
		return follow(search, arena_printf(arena, IMAGE "%s", cpu)) ||
		       follow(search, IMAGE UBUNTU_FLAVOR);
	if (follow(search, arena_printf(arena, "linux-image%s-%s", strchrnul(version, '-'), cpu)) ||
	    follow(search, arena_printf(arena, IMAGE "%s-%s", version, cpu)))
		return true;
	releases = releases_on_offer(&search->apt);
	vec_each(release, &releases)
		vec_push(arena, &search->seen, release);
	newest = has_string(&releases, version) ? version :
						  release_newest(arena, &releases, version);
	return newest && choose_release(search, newest);
}

static const char *newer_system_remedy(struct arena *arena)
{
	if (streq(os_release(arena, "VERSION_ID"), "12"))
		return "use Debian 13: in Sonde's sources, `./bootstrap debian13 run` gives a shell in it";
	return "use a system that is as new as that kernel";
}

static int fail_unknown(const struct search *search, struct failure *why)
{
	struct arena *arena = search->apt.arena;
	const char *newest = release_newest(arena, &search->seen, NULL);

	failure_set(why, "kernel '%s' is not installed, and %s has no such kernel%s",
		    search->version, os_release(arena, "PRETTY_NAME"),
		    search->apt.settings ? ", even in backports" : "");
	failure_set_remedy(why, "name a kernel build folder, or one of %s",
			   release_list_versions(arena, &search->seen));
	if (strverscmp(search->version, newest) > 0)
		return remedy(why, "%s; or %s", arena_strdup(arena, why->remedy),
			      newer_system_remedy(arena));
	return -1;
}

static int choose(struct search *search, struct failure *why)
{
	struct arena *arena = search->apt.arena;

	if (choose_from_lists(search))
		return 0;
	if (!search->seen.n) {
		failure_set(why, "apt's lists have no kernel for a guest");
		return remedy(why, UPDATE_REMEDY);
	}
	if (!streq(os_release(arena, "ID"), "debian"))
		return fail_unknown(search, why);
	if (apt_use_backports(&search->apt, why)) {
		failure_set(why,
			    "kernel '%s' is not in apt's lists, and backports cannot be asked: %s",
			    search->version, arena_strdup(arena, why->cause));
		return remedy(why, "check the network, or name one of %s",
			      release_list_versions(arena, &search->seen));
	}
	return choose_from_lists(search) ? 0 : fail_unknown(search, why);
}

/* A kernel is spread over packages of these kinds, which its image and its headers depend on. */
static bool is_kernel_part(const char *package)
{
	static const char *const kinds[] = { HEADERS, KBUILD, "linux-base-", "linux-binary-",
					     "linux-modules-" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (starts_with(package, kinds[i]))
			return true;
	return strstr(package, "-headers-"); /* Ubuntu's linux-hwe-6.8-headers-RELEASE */
}

static void add_with_parts(const struct apt *apt, const char *package, struct strings *packages)
{
	const char *next = apt_field(apt, package, "Depends") ?: "";

	vec_push(apt->arena, packages, package);
	for (; *next; next += strspn(next, " ,")) {
		const char *word = arena_strndup(apt->arena, next, strcspn(next, " ,"));

		if (is_kernel_part(word) && !has_string(packages, word))
			vec_push(apt->arena, packages, word);
		next += strlen(word);
	}
}

/* apt may list the suite of a newer Debian, whose kbuild cannot run here. */
static int check_tools(const struct apt *apt, const char *kbuild, struct failure *why)
{
	const char *libc = strstr(apt_field(apt, kbuild, "Depends") ?: "", "libc6 (>= ");
	char needed[32];

	if (!libc || sscanf(libc, "libc6 (>= %31[0-9.]", needed) != 1 ||
	    strverscmp(needed, gnu_get_libc_version()) <= 0)
		return 0;
	failure_set(why, "%s, which builds that kernel's modules, needs glibc %s, and this is %s",
		    kbuild, needed, gnu_get_libc_version());
	return remedy(why, "%s", newer_system_remedy(apt->arena));
}

static int download(const struct apt *apt, const char *release, const char *folder,
		    struct failure *why)
{
	struct strings packages = {};

	add_with_parts(apt, arena_printf(apt->arena, IMAGE "%s", release), &packages);
	add_with_parts(apt, arena_printf(apt->arena, HEADERS "%s", release), &packages);
	vec_each(package, &packages)
		if (starts_with(package, KBUILD) && check_tools(apt, package, why))
			return -1;
	log_progress("downloading Linux %s into the cache (needed once)", release);
	if (!apt_download(apt, &packages, folder, why))
		return 0;
	failure_set(why, "cannot download Linux %s: %s", release,
		    arena_strdup(apt->arena, why->cause));
	return remedy(why, "check the network, " UPDATE_REMEDY);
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

	if (!file_exists(argv[0]) ||
	    !subprocess_run(&(struct command){ .argv = argv }, &output, why))
		return 0;
	return fail(why, "cannot index the modules of Linux %s: %s", release, strbuf_str(&output));
}

static int fill_kernel(const char *folder, void *context, struct failure *why)
{
	const struct search *search = context;
	const char *release = search->choice.release;
	struct arena *arena = search->apt.arena;

	if (download(&search->apt, release, folder, why))
		return -1;
	log_progress("unpacking Linux %s", release);
	if (apt_unpack(arena, folder, why) || relocate(arena, folder, release, why))
		return -1;
	return index_modules(folder, release, why);
}

/* Downloads the kernel only if it is given the search that found it. */
static int get_kernel(struct arena *arena, const struct cpu *cpu, const struct choice *choice,
		      struct search *search, struct kernel *kernel, struct failure *why)
{
	struct cache_key *key = cache_key_create(arena, "kernel");
	const char *folder;

	cache_key_add_string(key, choice->release);
	cache_key_add_string(key, choice->package_version);
	folder = cache_get(key, search ? fill_kernel : NULL, search, why);
	if (!folder)
		return -1;
	kernel_locate(arena, cpu, folder, choice->release, kernel);
	return 0;
}

static int fill_nothing(const char *folder __maybe_unused, void *context __maybe_unused,
			struct failure *why __maybe_unused)
{
	return 0;
}

/* Asking apt takes seconds, so its last answer for each version is kept in a file. */
static const char *choice_path(struct arena *arena, const struct cpu *cpu, const char *version,
			       struct failure *why)
{
	struct cache_key *key = cache_key_create(arena, "choice");
	const char *folder;

	cache_key_add_string(key, cpu->name);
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

bool debian_could_name(const char *version)
{
	return !version || (isdigit(*version) && !version[strspn(version, NAME_CHARACTERS)] &&
			    strlen(version) < sizeof(((struct choice *)NULL)->release));
}

int debian_kernel_find(struct arena *arena, const struct cpu *cpu, const char *version,
		       struct kernel *kernel, struct failure *why)
{
	struct search search = { .apt.arena = arena, .cpu = cpu, .version = version };
	const char *path = choice_path(arena, cpu, version, why);
	int64_t lists_time = apt_lists_time();
	struct choice last;
	bool cached;

	if (!path)
		return -1;
	cached = load_choice(path, &last) && !get_kernel(arena, cpu, &last, NULL, kernel, why);
	if (cached && last.lists_time == lists_time)
		return 0;
	if (choose(&search, why)) {
		if (!cached)
			return -1;
	} else if (!get_kernel(arena, cpu, &search.choice, &search, kernel, why)) {
		last = search.choice;
	} else if (cached) {
		log_warning("keeping Linux %s until apt's lists change: %s", last.release,
			    why->cause);
	} else {
		return -1;
	}
	last.lists_time = lists_time;
	save_choice(arena, path, &last);
	return 0;
}
