// SPDX-License-Identifier: GPL-2.0
#include "console/live/late_sites.h"

#include "runtime/abi/control.h"

/* Rows mostly come file by file. */
struct row_keys {
	struct arena *arena;
	const struct module *module;
	sonde_text object;
	const char *identity;
};

static const char *key_of(struct row_keys *keys, const struct sonde_site *site)
{
	const struct module *module = keys->module;

	if (!keys->identity || site->object != keys->object)
		keys->identity = file_identity(keys->arena, module_text(module, site->object),
					       module_text(module, site->build_id));
	keys->object = site->object;
	return arena_printf(keys->arena, "%u %x %u %u %llx %llx %llx %s %s", site->source,
			    site->flags & ~SONDE_SITE_OPTIONAL, site->handler, site->entry_handler,
			    site->offset, site->param[0], site->param[2], keys->identity,
			    module_text(module, site->symbol));
}

static bool is_in_file(const struct module *module, const struct sonde_site *site)
{
	return (site_is(site, IN_PROGRAM_CODE) || site_is(site, AN_ADDRESS)) &&
	       *module_text(module, site->object) == '/';
}

static void note_sent(struct late_sites *late, const struct module *from)
{
	struct row_keys keys = { .arena = &late->arena, .module = from };

	for (const struct sonde_site *site = from->sites.v; site < from->sites.v + from->sites.n;
	     site++) {
		const char *path = module_text(from, site->object);

		if (!is_in_file(from, site))
			continue;
		table_set(&late->arena, &late->sent, key_of(&keys, site), late);
		if (!streq(table_get(&late->files, path) ?: "-", keys.identity))
			table_set(&late->arena, &late->files, arena_strdup(&late->arena, path),
				  (void *)keys.identity);
	}
}

void late_sites_init(struct late_sites *late, struct module *module,
		     const struct run_options *options)
{
	*late = (struct late_sites){ .options = options, .module = module };
	if (options->find_sites)
		note_sent(late, module);
}

void late_sites_deinit(struct late_sites *late)
{
	strbuf_deinit(&late->sites);
	strbuf_deinit(&late->strings);
	arena_deinit(&late->arena);
}

static void take_over_tables(struct late_sites *late)
{
	const struct module *module = late->module;

	strbuf_add(&late->sites, module->sites.v, module->sites.n * sizeof(*module->sites.v));
	strbuf_add(&late->strings, module->strings.v, module->strings.n);
	for (uintptr_t at = 1; at < module->strings.n; at += strlen(module_text(module, at)) + 1)
		table_set(&late->arena, &late->texts, module_text(module, at), (void *)at);
}

/* Handlers tell equal texts by their offsets. */
static sonde_text intern(struct late_sites *late, const char *text)
{
	uintptr_t offset = (uintptr_t)table_get(&late->texts, text);

	if (*text && !offset) {
		offset = late->strings.len;
		strbuf_add(&late->strings, text, strlen(text) + 1);
		table_set(&late->arena, &late->texts, arena_strdup(&late->arena, text),
			  (void *)offset);
	}
	return offset;
}

static void add_row(struct late_sites *late, const struct module *from, struct sonde_site site)
{
	sonde_text *texts[] = { &site.point,  &site.name,   &site.function,
				&site.object, &site.symbol, &site.build_id };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = intern(late, module_text(from, *texts[i]));
	site.param[SONDE_PARAM_NAME] =
		intern(late, module_text(from, site.param[SONDE_PARAM_NAME]));
	strbuf_add(&late->sites, &site, sizeof(site));
}

static int add_new_rows(struct late_sites *late, const struct module *from, struct failure *why)
{
	struct row_keys keys = { .arena = &late->arena, .module = from };

	for (const struct sonde_site *site = from->sites.v; site < from->sites.v + from->sites.n;
	     site++) {
		if (!is_in_file(from, site) || table_get(&late->sent, key_of(&keys, site)))
			continue;
		if (site_is(site, AN_ADDRESS)) {
			failure_set(why,
				    "'%s' has been replaced, and the script reads its variables",
				    module_text(from, site->object));
			return remedy(why, "run the script again");
		}
		add_row(late, from, *site);
	}
	note_sent(late, from);
	return 0;
}

/* Sends what has been added to the tables since the module last pointed into them. */
static void add_message(struct late_sites *late, struct strbuf *message)
{
	struct module *module = late->module;
	const size_t old_rows = module->sites.n * sizeof(struct sonde_site);
	struct sonde_sites_message head = {
		.header.type = SONDE_MESSAGE_MORE_SITES,
		.n_sites = (late->sites.len - old_rows) / sizeof(struct sonde_site),
		.strings_size = late->strings.len - module->strings.n,
	};
	const size_t size = sizeof(head) + late->sites.len - old_rows + head.strings_size;

	head.header.size = ROUND_UP(size, 8);
	strbuf_add(message, &head, sizeof(head));
	strbuf_add(message, late->sites.data + old_rows, late->sites.len - old_rows);
	strbuf_add(message, late->strings.data + module->strings.n, head.strings_size);
	strbuf_repeat(message, '\0', head.header.size - size);
	module->sites.n += head.n_sites;
	module->strings.n += head.strings_size;
}

static bool is_replacement(struct late_sites *late, const struct image *image)
{
	const char *probed = table_get(&late->files, image->name);
	const struct object *file = image->object;

	return probed &&
	       (!file || !streq(probed, file_identity(&late->arena, file->path, file->build_id)));
}

int late_sites_compose(struct late_sites *late, const struct image *image, struct strbuf *message,
		       struct failure *why)
{
	const struct run_options *options = late->options;
	struct module again = { .path = options->module };
	STRBUF(manifest);
	int status;

	if (!options->find_sites)
		return 0;
	if (options->find_sites(options->context, image->name, image->object,
				is_replacement(late, image), &manifest, why))
		return -1;
	if (!manifest.len)
		return 0;
	if (module_take_manifest(&again, (const void *)manifest.data, manifest.len, why))
		return -1;
	if (!late->strings.len)
		take_over_tables(late);
	strbuf_addc(&late->strings, '\0');
	status = add_new_rows(late, &again, why);
	late->module->sites.v = (const struct sonde_site *)late->sites.data;
	late->module->strings.v = late->strings.data;
	if (!status)
		add_message(late, message);
	return status;
}

static bool is_fulfilled(const struct module *module, const struct sonde_site *pending)
{
	for (const struct sonde_site *site = module->sites.v;
	     site < module->sites.v + module->sites.n; site++)
		if (site_is(site, IN_PROGRAM_CODE) && site->object &&
		    !(site->flags & SONDE_SITE_GUARDS) &&
		    (pending->flags & SONDE_SITE_OPTIONAL || site->handler == pending->handler))
			return true;
	return false;
}

int late_sites_check(const struct late_sites *late, struct failure *why)
{
	const struct module *module = late->module;

	for (const struct sonde_site *site = module->sites.v;
	     site < module->sites.v + module->sites.n; site++) {
		if (!sonde_site_is_pending(site) || is_fulfilled(module, site))
			continue;
		failure_set(why, "no file that the target has mapped has a match for %s",
			    module_text(module, site->point));
		return remedy(
			why,
			"check the name; if the program is stripped, install its debug information");
	}
	return 0;
}
