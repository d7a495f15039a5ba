// SPDX-License-Identifier: GPL-2.0
#include "machine/linux/kernel.h"

#include <sys/utsname.h>

#include "lib/decompress.h"
#include "lib/file.h"
#include "lib/probed.h"

#define MAX_TEXT_SIZE ((size_t)16 << 20)
#define RUNNING_CONFIG "/proc/config.gz"

#define OLDEST_MAJOR 6
#define OLDEST_MINOR 1

static const char *existing(const char *path)
{
	return probed_exists(path) ? path : NULL;
}

static const char *file_in(struct arena *arena, const char *folder, const char *name)
{
	const char *path = arena_printf(arena, "%s/%s", folder ?: "", name);

	return folder && file_exists(path) ? path : NULL;
}

static const char *resolved(struct arena *arena, const char *path)
{
	char *real = path ? realpath(path, NULL) : NULL;
	const char *copy = real ? arena_strdup(arena, real) : NULL;

	free(real);
	return copy;
}

/* Headers may come without .config, but never without what kbuild made of it. */
static const char *config_of_build(struct arena *arena, const char *build)
{
	return file_in(arena, build, ".config") ?:
						  file_in(arena, build, "include/config/auto.conf");
}

void kernel_locate(struct arena *arena, const struct cpu *cpu, const char *root,
		   const char *release, struct kernel *kernel)
{
	const char *modules = existing(arena_printf(arena, "%s/lib/modules/%s", root, release));
	const char *config = existing(arena_printf(arena, "%s/boot/config-%s", root, release));
	/* Modules are built here, whichever machine has the rest. */
	const char *build =
		resolved(arena, arena_printf(arena, "%s/lib/modules/%s/build", root, release));

	*kernel = (struct kernel){
		.cpu = cpu,
		.release = arena_strdup(arena, release),
		.build = file_in(arena, build, "Makefile") ? build : NULL,
		.image = existing(arena_printf(arena, "%s/boot/vmlinuz-%s", root, release)) ?:
				 existing(arena_printf(arena, "%s/lib/modules/%s/vmlinuz", root,
						       release)),
		.modules = modules,
		.config = config_of_build(arena, build) ?:
				  config		? probed_copy(arena, config) :
							  NULL,
	};
}

/* Returns the quoted string in utsrelease.h, which is what modules get as their vermagic. */
static const char *release_of_build(struct arena *arena, const char *build)
{
	const char *path = file_in(arena, build, "include/generated/utsrelease.h");
	const char *quote;
	STRBUF(text);

	if (!path || file_read(path, &text, MAX_TEXT_SIZE))
		return NULL;
	quote = strchr(strbuf_str(&text), '"');
	return quote ? arena_strndup(arena, quote + 1, strcspn(quote + 1, "\"\n")) : NULL;
}

static int find_build_folder(struct arena *arena, const struct cpu *cpu, const char *name,
			     struct kernel *kernel, struct failure *why)
{
	const char *build = resolved(arena, name), *release, *image, *headers;

	if (!build)
		return fail_errno(why, "cannot use the kernel build folder %s", name);
	release = release_of_build(arena, build);
	if (!release) {
		failure_set(why, "%s is not a kernel build folder", name);
		return remedy(why, "name the folder in which the kernel was built, or its headers");
	}
	image = file_in(arena, build, cpu->kernel->boot_image);
	if (image) {
		*kernel = (struct kernel){
			.cpu = cpu, .release = release, .image = image, .modules = build
		};
	} else {
		/* Headers alone: the rest was installed, or unpacked, under the same root. */
		headers = strstr(build, "/usr/src/") ?: build;
		kernel_locate(arena, cpu, arena_strndup(arena, build, headers - build), release,
			      kernel);
	}
	kernel->build = build;
	kernel->config = config_of_build(arena, build);
	return 0;
}

/* A tree in which a kernel was built stands for that kernel, whatever runs under its release. */
static bool is_own_tree(const struct kernel *kernel)
{
	return kernel->modules == kernel->build;
}

int kernel_find(struct arena *arena, const struct cpu *cpu, const char *name, struct kernel *kernel,
		struct failure *why)
{
	struct utsname system;

	uname(&system);
	if (name && (strchr(name, '/') || streq(name, ".") || streq(name, ".."))) {
		if (find_build_folder(arena, cpu, name, kernel, why))
			return -1;
		kernel->running = streq(kernel->release, system.release) && !is_own_tree(kernel);
		return 0;
	}
	kernel_locate(arena, cpu, "", name ?: system.release, kernel);
	kernel->running = streq(kernel->release, system.release);
	if (kernel->running || (name && *name && (kernel->build || kernel->image)))
		return 0;
	failure_set(why, "kernel '%s' is not installed", name);
	return remedy(why, "name a release that /lib/modules has, or a kernel build folder");
}

/* Returns NULL if the kernel does not keep it. */
static const char *running_config(void)
{
	static struct strbuf text;
	STRBUF(packed);

	if (text.len || probed_read(RUNNING_CONFIG, &packed, MAX_TEXT_SIZE))
		return text.data;
	if (decompress(packed.data, packed.len, &text)) {
		strbuf_deinit(&text);
		text = (struct strbuf){};
	}
	return text.data;
}

const char *kernel_config(struct arena *arena, const struct kernel *kernel, const char *option)
{
	/* The files on disk may be those of a later build than the one that runs. */
	const char *config = kernel->running ? running_config() : NULL, *line, *value;
	size_t len;
	STRBUF(text);

	strbuf_addc(&text, '\n');
	if (!config && (!kernel->config || file_read(kernel->config, &text, MAX_TEXT_SIZE)))
		return "";
	line = strstr(config ?: text.data, arena_printf(arena, "\n%s=", option));
	if (!line)
		return "";
	value = line + strlen(option) + 2;
	len = strcspn(value, "\n");
	if (len >= 2 && value[0] == '"')
		return arena_strndup(arena, value + 1, len - 2);
	return arena_strndup(arena, value, len);
}

int kernel_check_release(const struct kernel *kernel, struct failure *why)
{
	char *rest;
	unsigned long major = strtoul(kernel->release, &rest, 10);

	if (*rest != '.' || major > OLDEST_MAJOR ||
	    (major == OLDEST_MAJOR && strtoul(rest + 1, NULL, 10) >= OLDEST_MINOR))
		return 0;
	failure_set(why, "kernel %s is too old: Sonde needs Linux %d.%d or later", kernel->release,
		    OLDEST_MAJOR, OLDEST_MINOR);
	return remedy(why, "boot a newer kernel, probe a program with --runtime=user, or use --vm");
}
