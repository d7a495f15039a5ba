// SPDX-License-Identifier: GPL-2.0
#include "translator/build/requirements.h"

#include <regex.h>

#include "machine/linux/packages.h"

static const char *const needed_options[] = {
	"CONFIG_MODULE_UNLOAD", "CONFIG_PROC_FS",     "CONFIG_SYSFS",
	"CONFIG_KALLSYMS",	"CONFIG_KPROBES",     "CONFIG_KRETPROBES",
	"CONFIG_UPROBES",	"CONFIG_PERF_EVENTS", "CONFIG_TRACEPOINTS",
};

int requirements_check_options(struct arena *arena, const struct kernel *kernel,
			       struct failure *why)
{
	STRBUF(missing);

	for (size_t i = 0; kernel->config && i < ARRAY_SIZE(needed_options); i++)
		if (!*kernel_config(arena, kernel, needed_options[i]))
			strbuf_addf(&missing, "%s%s", missing.len ? ", " : "", needed_options[i]);
	if (!missing.len)
		return 0;
	failure_set(why, "kernel %s was built without %s, which Sonde's modules need",
		    kernel->release, missing.data);
	return remedy(why, "use a kernel that has it, or try --runtime=user or --vm");
}

/* Returns what the pattern's first group matches in the first line that fits, or NULL. */
static const char *find(struct arena *arena, const char *log, const char *pattern)
{
	regmatch_t groups[2];
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE))
		return NULL;
	found = !regexec(&regex, log, ARRAY_SIZE(groups), groups, 0);
	regfree(&regex);
	if (!found)
		return NULL;
	return arena_strndup(arena, log + groups[1].rm_so, groups[1].rm_eo - groups[1].rm_so);
}

/* As gcc, clang and make put it. */
static const char *missing_file(struct arena *arena, const char *log)
{
	return find(arena, log, "fatal error: '([^']+)' file not found") ?:
		       find(arena, log, "([^ :]+): No such file or directory");
}

/* The kernel's folders have other names while kbuild works. */
static const char *within_headers(struct arena *arena, const char *path)
{
	return find(arena, path, "^/.*/linux-sources/(.*)") ?:
		       find(arena, path, "^/.*/linux/(.*)") ?:
							      path;
}

static bool blames_compiler(struct arena *arena, const char *log)
{
	return find(arena, log, "(compiler differs|unrecognized|unknown argument|unsupported)");
}

int requirements_explain(const struct kbuild *kbuild, const char *log, struct failure *why)
{
	struct arena *arena = kbuild->arena;
	const char *release = kbuild->kernel->release, *wanted = kbuild->tools.best_compiler;
	const char *see_log = arena_strdup(arena, why->remedy), *found;

	found = find(arena, log, "version `(GLIBC_[0-9.]+)' not found");
	if (found) {
		failure_set(why, "the tools of kernel %s need %s, which this machine lacks",
			    release, found);
		return remedy(why, "build on the system that the kernel was made for; %s", see_log);
	}
	found = missing_file(arena, log);
	if (found) {
		failure_set(why, "the headers of kernel %s lack %s", release,
			    within_headers(arena, found));
		return remedy(why, "install them again; %s", see_log);
	}
	found = find(arena, log, "[Ee]rror: (.*)") ?: "make failed";
	if (!streq(wanted, kbuild->tools.compiler) && blames_compiler(arena, log)) {
		failure_set(why, "kernel %s was built by %s, and %s cannot stand in: %s", release,
			    wanted, kbuild->tools.compiler, found);
		return remedy(why, "install that: %s",
			      package_install_command(arena, "%s", wanted));
	}
	failure_set(why, "kernel %s differs from those that Sonde knows: %s", release, found);
	return remedy(why, "try --runtime=user, and please report this kernel; %s", see_log);
}
