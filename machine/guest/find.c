// SPDX-License-Identifier: GPL-2.0
/* Which kernel a name stands for. */
#include <sys/utsname.h>

#include "lib/file.h"
#include "lib/subprocess.h"
#include "machine/guest/debian.h"
#include "machine/guest/guest.h"
#include "machine/guest/release.h"
#include "machine/linux/packages.h"

/* Returns the build folder that stands in for one of Debian's versions, or NULL. */
static const char *own_kernel(struct arena *arena, const char *version)
{
	const char *folder = getenv("SONDE_GUEST_KERNELS"), *path;

	if (!folder || !*folder || !version || strchr(version, '/') || *version == '.')
		return NULL;
	path = arena_printf(arena, "%s/%s", folder, version);
	return is_folder(path) ? path : NULL;
}

/* Those that a guest can boot, and that have their headers too if that is asked for. */
static struct strings installed_releases(struct arena *arena, const struct cpu *cpu,
					 bool with_headers)
{
	struct strings names = {}, releases = {};

	folder_list(arena, "/lib/modules", &names);
	vec_each(name, &names) {
		struct kernel kernel;

		kernel_locate(arena, cpu, "", name, &kernel);
		if (kernel.image && (kernel.build || !with_headers))
			vec_push(arena, &releases, name);
	}
	return releases;
}

/* Prefers the running kernel, and else the newest. */
static const char *installed_release(struct arena *arena, const struct cpu *cpu,
				     const char *version, bool with_headers)
{
	struct strings releases = installed_releases(arena, cpu, with_headers);
	struct utsname system;

	uname(&system);
	vec_each(release, &releases)
		if (streq(release, system.release) &&
		    (!version || release_is_of(arena, release, version)))
			return release;
	return release_newest(arena, &releases, version);
}

static int fail_not_installed(struct arena *arena, const struct cpu *cpu, const char *version,
			      struct failure *why)
{
	struct strings releases = installed_releases(arena, cpu, false);

	if (version)
		failure_set(why, "kernel '%s' is not installed, and only apt can fetch one",
			    version);
	else
		failure_set(why, "no kernel is installed for a guest, and only apt can fetch one");
	if (releases.n)
		return remedy(why, "name a kernel build folder, or one of %s",
			      release_list_versions(arena, &releases));
	return remedy(why, "name a kernel build folder, or install a kernel: %s",
		      package_install_command(arena, "linux-image-%s", cpu->debian_name));
}

static int find_kernel(struct arena *arena, const struct cpu *cpu, const char *version,
		       struct kernel *kernel, struct failure *why)
{
	const char *own = own_kernel(arena, version), *installed;

	if (own)
		return kernel_find(arena, cpu, own, kernel, why);
	if (version && streq(version, "default"))
		version = NULL;
	if (version && !kernel_find(arena, cpu, version, kernel, why))
		return 0;
	if (version && (strchr(version, '/') || version[0] == '.'))
		return -1;
	if (!debian_could_name(version))
		return remedy(why,
			      "name a version such as 6.12, a release, or a kernel build folder "
			      "by a path with a '/'");
	if (!debian_kernel_find(arena, cpu, version, kernel, why))
		return 0;
	/* One without headers is taken too, since the error about them names their package. */
	installed = installed_release(arena, cpu, version, true) ?:
			    installed_release(arena, cpu, version, false);
	if (installed)
		return kernel_find(arena, cpu, installed, kernel, why);
	return find_program(arena, "apt-cache") ? -1 : fail_not_installed(arena, cpu, version, why);
}

int guest_kernel_find(struct arena *arena, const struct cpu *cpu, const char *version,
		      struct kernel *kernel, struct failure *why)
{
	int status = find_kernel(arena, cpu, version, kernel, why);

	/* This machine may run the same release, but with other modules and at other addresses. */
	kernel->running = false;
	return status;
}
