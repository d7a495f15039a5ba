// SPDX-License-Identifier: GPL-2.0
#include "console/live/setup.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "lib/log.h"
#include "lib/suggest.h"
#include "runtime/abi/agent.h"

/* head is a message's fixed part, whose header this fills in. */
static void add_message(struct strbuf *messages, u16 type, struct sonde_header *head,
			size_t head_size, const void *tail, size_t tail_size)
{
	size_t size = head_size + tail_size;

	*head = (struct sonde_header){ .size = ROUND_UP(size, 8),
				       .type = type,
				       .flags = head->flags };
	strbuf_add(messages, head, head_size);
	strbuf_add(messages, tail, tail_size);
	strbuf_repeat(messages, '\0', head->size - size);
}

/* SystemTap's scripts go on after the process of -x has ended. A report is due then. */
static void add_target(struct strbuf *messages, const struct module *module,
		       const struct run_options *options)
{
	struct sonde_target_message message = { .header.flags = options->jit_kinds,
						.pid = options->command ? 0 : options->pid,
						.ends_run = module->settings.n != 0 };
	const char *command = options->command ?: "";

	add_message(messages, SONDE_MESSAGE_TARGET, &message.header, sizeof(message), command,
		    strlen(command) + 1);
}

static void add_load(struct strbuf *messages, const struct module *module)
{
	struct sonde_load_message message = { .runtime = module->runtime,
					      .image_size = module->image.len };

	add_message(messages, SONDE_MESSAGE_LOAD, &message.header, sizeof(message),
		    module->image.data, module->image.len);
}

static void add_sites(struct strbuf *messages, const struct module *module)
{
	struct sonde_sites_message message = { .n_sites = module->sites.n,
					       .strings_size = module->strings.n };
	STRBUF(tables);

	strbuf_add(&tables, module->sites.v, module->sites.n * sizeof(*module->sites.v));
	strbuf_add(&tables, module->strings.v, module->strings.n);
	add_message(messages, SONDE_MESSAGE_SITES, &message.header, sizeof(message), tables.data,
		    tables.len);
}

static int find_global(struct arena *arena, const struct module *module, const char *name,
		       struct failure *why)
{
	struct suggestions near = { .wanted = name };

	for (u32 i = 0; i < module->globals.n; i++) {
		const char *candidate = module_text(module, module->globals.v[i].name);

		if (streq(candidate, name))
			return (int)i;
		suggest(&near, candidate);
	}
	failure_set(why, "-G %s: the script has no such global", name);
	return remedy(why, "%s", suggestions_text(&near, arena) ?: "");
}

/* Takes what a script takes as a literal: decimal, octal or hexadecimal, up to 2^64 - 1. */
static bool parse_number(const char *text, s64 *number)
{
	char *end;

	errno = 0;
	*number = *text == '-' ? strtoll(text, &end, 0) : (s64)strtoull(text, &end, 0);
	return !errno && end != text && !*end && !isspace((u8)*text);
}

static int add_global(struct arena *arena, struct strbuf *messages, const struct module *module,
		      const char *setting, struct failure *why)
{
	const char *equals = strchrnul(setting, '='), *value = equals + 1;
	const char *name = arena_strndup(arena, setting, equals - setting);
	struct sonde_global_message message = {};
	const struct sonde_global_row *global;
	int row;

	if (!*equals)
		return fail(why, "-G %s: expected NAME=VALUE", setting);
	row = find_global(arena, module, name, why);
	if (row < 0)
		return -1;
	message.global = row;
	global = &module->globals.v[row];
	if (global->n_keys || global->type == SONDE_STAT)
		return fail(why,
			    "-G %s: this global is %s, and only a number or a string can be set",
			    name, global->n_keys ? "an array" : "a statistic");
	if (global->type == SONDE_LONG) {
		if (!parse_number(value, &message.number))
			return fail(why, "-G %s: this global takes a 64-bit number, not '%s'", name,
				    value);
		value = "";
	}
	if ((s64)strlen(value) >= module->limits.v[SONDE_MAXSTRINGLEN]) {
		failure_set(why, "-G %s: the value is too long for a string", name);
		return remedy(why, "it needs -DMAXSTRINGLEN=%zu (now %lld)", strlen(value) + 1,
			      module->limits.v[SONDE_MAXSTRINGLEN]);
	}
	add_message(messages, SONDE_MESSAGE_GLOBAL, &message.header, sizeof(message), value,
		    strlen(value) + 1);
	return 0;
}

static bool has_global(struct arena *arena, const struct module *module, const char *setting)
{
	return find_global(arena, module, arena_strndup(arena, setting, strcspn(setting, "=")),
			   &(struct failure){}) >= 0;
}

static void add_run(struct strbuf *messages, const struct run_options *options)
{
	struct sonde_run_message message = { .ring_size = options->ring_size,
					     .verbose = log_verbosity > 0 };
	time_t now = time(NULL);
	const struct tm *local = localtime(&now);

	if (getrandom(&message.seed, sizeof(message.seed), GRND_NONBLOCK) < 0)
		message.seed = monotonic_ns();
	message.header.flags = options->machine->ops->is_disposable ? SONDE_RUN_IN_GUEST : 0;
	message.header.flags |= options->machine->ops->is_remote ? SONDE_RUN_IS_REMOTE : 0;
	message.header.flags |= options->cgroup.folder ? SONDE_RUN_HAS_CGROUP : 0;
	message.namespaces = options->namespaces;
	message.tz_offset = local->tm_gmtoff;
	snprintf(message.tz_name, sizeof(message.tz_name), "%s", local->tm_zone);
	add_message(messages, SONDE_MESSAGE_RUN, &message.header, sizeof(message), "", 0);
}

int setup_compose(struct arena *arena, const struct module *module,
		  const struct run_options *options, struct strbuf *messages, struct failure *why)
{
	if (options->command || options->pid)
		add_target(messages, module, options);
	add_load(messages, module);
	add_sites(messages, module);
	vec_each(pid, &options->other_pids) {
		struct sonde_other_target_message message = { .pid = pid };

		add_message(messages, SONDE_MESSAGE_OTHER_TARGET, &message.header, sizeof(message),
			    "", 0);
	}
	vec_each(setting, &options->settings)
		if (add_global(arena, messages, module, setting, why))
			return -1;
	vec_each(fact, &options->facts)
		if (has_global(arena, module, fact) &&
		    add_global(arena, messages, module, fact, why))
			return -1;
	add_run(messages, options);
	return 0;
}
