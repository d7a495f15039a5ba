// SPDX-License-Identifier: GPL-2.0
#include "translator/emit/manifest.h"

#include "debuginfo/code/place.h"

void manifest_deinit(struct manifest *manifest)
{
	for (int i = 0; i < SONDE_N_TABLES; i++)
		strbuf_deinit(&manifest->tables[i]);
}

static uint32_t count_rows(const struct manifest *manifest, enum sonde_table table)
{
	return manifest->tables[table].len / sonde_row_size(table);
}

static void add_row(struct manifest *manifest, enum sonde_table table, const void *row)
{
	strbuf_add(&manifest->tables[table], row, sonde_row_size(table));
}

/* Sets *number to that of the row with this key. Returns true if the caller must now add it. */
static bool claim(struct manifest *manifest, enum sonde_table table, const char *key,
		  uint32_t *number)
{
	struct arena *arena = manifest->program->arena;
	const uint32_t *known = table_get(&manifest->known[table], key);

	*number = known ? *known : count_rows(manifest, table);
	if (!known)
		table_set(arena, &manifest->known[table], arena_strdup(arena, key),
			  arena_memdup(arena, number, sizeof(*number)));
	return !known;
}

sonde_text manifest_text(struct manifest *manifest, const char *text)
{
	struct strbuf *strings = &manifest->tables[SONDE_TABLE_STRINGS];
	uint32_t offset;

	if (!strings->len)
		strbuf_addc(strings, '\0');
	if (!text || !*text)
		return 0;
	if (claim(manifest, SONDE_TABLE_STRINGS, text, &offset))
		strbuf_add(strings, text, strlen(text) + 1);
	return offset;
}

uint32_t manifest_place(struct manifest *manifest, struct loc loc)
{
	struct arena *arena = manifest->program->arena;
	struct sonde_place_row row;
	uint32_t number;
	STRBUF(text);

	strbuf_addf(&text, "%p %u", loc.source, loc.offset);
	if (claim(manifest, SONDE_TABLE_PLACES, text.data, &number)) {
		strbuf_set_len(&text, 0);
		loc_excerpt(arena, loc, &text);
		loc_position(arena, loc, &row.line, &row.column);
		row.file = manifest_text(manifest, loc.source->name);
		row.excerpt = manifest_text(manifest, strbuf_str(&text));
		add_row(manifest, SONDE_TABLE_PLACES, &row);
	}
	return number + 1;
}

uint32_t manifest_format(struct manifest *manifest, const struct sonde_format_row *row)
{
	uint32_t number;
	STRBUF(key);

	strbuf_addf(&key, "%u %u %u %u %u %u", row->kind, row->text, row->values, row->name,
		    row->hist.first, row->hist.kind);
	strbuf_addf(&key, " %lld %lld %lld", row->hist.low, row->hist.high, row->hist.step);
	if (claim(manifest, SONDE_TABLE_FORMATS, key.data, &number))
		add_row(manifest, SONDE_TABLE_FORMATS, row);
	return number;
}

static char signature_letter(enum type type)
{
	static const char letters[] = {
		[TYPE_LONG] = 'l', [TYPE_STRING] = 's', [TYPE_INT] = 'i', [TYPE_UINT] = 'u'
	};

	return letters[type];
}

uint32_t manifest_call(struct manifest *manifest, const struct function_decl *decl)
{
	struct sonde_call_row row;
	uint32_t number;
	STRBUF(text);

	strbuf_addf(&text, "%p", decl);
	if (!claim(manifest, SONDE_TABLE_CALLS, text.data, &number))
		return number;
	strbuf_set_len(&text, 0);
	strbuf_addc(&text, signature_letter(decl->result));
	vec_each(param, &decl->params)
		strbuf_addc(&text, signature_letter(param.type));
	row.library = manifest_text(manifest, decl->library);
	row.symbol = manifest_text(manifest, decl->symbol ?: decl->name);
	row.signature = manifest_text(manifest, text.data);
	add_row(manifest, SONDE_TABLE_CALLS, &row);
	return number;
}

uint32_t manifest_sprintf(struct manifest *manifest, const char *format, const char *kinds)
{
	struct sonde_call_row row = {};
	uint32_t number;
	STRBUF(text);

	strbuf_addf(&text, "sprintf %s", format);
	if (!claim(manifest, SONDE_TABLE_CALLS, text.data, &number))
		return number;
	strbuf_set_len(&text, 0);
	strbuf_addf(&text, "f%s", kinds);
	row.symbol = manifest_text(manifest, format);
	row.signature = manifest_text(manifest, text.data);
	add_row(manifest, SONDE_TABLE_CALLS, &row);
	return number;
}

static void add_site(struct manifest *manifest, const struct site *site, const char *name,
		     uint32_t handler, uint32_t entry_handler)
{
	struct sonde_site row = {
		.source = site->source,
		.flags = site->flags,
		.handler = handler,
		.entry_handler = entry_handler,
		.offset = site->offset,
	};

	row.point = manifest_text(manifest, site->point);
	row.name = manifest_text(manifest, name ?: site->point);
	row.function = manifest_text(manifest, site->function);
	row.object = manifest_text(manifest, site->object);
	row.symbol = manifest_text(manifest, site->symbol);
	row.build_id = manifest_text(manifest, site->build_id);
	memcpy(row.param, site->param, sizeof(row.param));
	if (site_is(site, IN_PROGRAM_CODE) && site->place &&
	    !streq(site->place->object->name, site->object))
		row.param[SONDE_PARAM_NAME] = manifest_text(manifest, site->place->object->name);
	if (site->reads_fields)
		row.param[SONDE_PARAM_SYSTEM] = manifest_text(manifest, site->system);
	add_row(manifest, SONDE_TABLE_SITES, &row);
}

void manifest_add_sites(struct manifest *manifest, const struct handler *handler, uint32_t number,
			uint32_t entry_number)
{
	vec_each(site, &handler->sites)
		add_site(manifest, site, handler->name, number, entry_number);
}

enum sonde_type abi_type(enum type type)
{
	if (type == TYPE_STAT)
		return SONDE_STAT;
	return type == TYPE_STRING ? SONDE_STRING : SONDE_LONG;
}

static void add_globals_and_limits(struct manifest *manifest)
{
	vec_each(var, &manifest->program->globals) {
		struct sonde_global_row row = {
			.name = manifest_text(manifest, var->name),
			.type = abi_type(var->type),
			.n_keys = var->n_keys,
			.capacity = var->decl->capacity,
		};

		add_row(manifest, SONDE_TABLE_GLOBALS, &row);
	}
	for (int i = 0; i < SONDE_N_LIMITS; i++)
		add_row(manifest, SONDE_TABLE_LIMITS,
			&(s64){ program_limit(manifest->program, i) });
}

static void add_setting(struct manifest *manifest, const char *name, const struct node *value)
{
	struct sonde_setting_row row = { .type = SONDE_LONG, .number = value->number };

	row.name = manifest_text(manifest, name);
	row.place = manifest_place(manifest, value->loc);
	if (value->kind == NODE_STRING) {
		row.type = SONDE_STRING;
		row.string = manifest_text(manifest, value->text);
	}
	add_row(manifest, SONDE_TABLE_SETTINGS, &row);
}

static void add_report(struct manifest *manifest, const struct node *report)
{
	struct arena *arena = manifest->program->arena;
	char *names = arena_strdup(arena, report->text);

	add_setting(manifest, "report", node_string(arena, report->loc, strsep(&names, " ")));
	vec_each(value, &report->list)
		add_setting(manifest, strsep(&names, " "), value);
}

void manifest_finish(struct manifest *manifest, struct strbuf *out)
{
	const struct translate_options *options = manifest->program->options;
	bool kernel = backend_can(options->backend, SONDE_CAN_BUILD_FOR_KERNEL);
	struct sonde_manifest header = {
		.magic = SONDE_MANIFEST_MAGIC,
		.version = SONDE_FORMAT_VERSION,
		.runtime = options->backend->runtime,
		.release = manifest_text(manifest, kernel ? options->kernel->release : ""),
		.n_tables = SONDE_N_TABLES,
	};
	struct sonde_extent extent = { .offset = sizeof(header) + SONDE_N_TABLES * sizeof(extent) };

	vec_each(anchor, &manifest->program->anchors)
		add_site(manifest, anchor, NULL, SONDE_NO_HANDLER, SONDE_NO_HANDLER);
	vec_each(guard, &manifest->program->env.guards)
		add_site(manifest, guard, NULL, SONDE_NO_HANDLER, SONDE_NO_HANDLER);
	vec_each(counter, &manifest->program->counters)
		add_site(manifest, counter, NULL, SONDE_NO_HANDLER, SONDE_NO_HANDLER);
	add_globals_and_limits(manifest);
	if (manifest->program->report)
		add_report(manifest, manifest->program->report);
	vec_each(word, &options->recipe)
		strbuf_add(&manifest->tables[SONDE_TABLE_RECIPE], word, strlen(word) + 1);
	strbuf_add(out, &header, sizeof(header));
	for (int i = 0; i < SONDE_N_TABLES; i++) {
		extent.count = count_rows(manifest, i);
		strbuf_add(out, &extent, sizeof(extent));
		extent.offset += ROUND_UP(manifest->tables[i].len, 8);
	}
	for (int i = 0; i < SONDE_N_TABLES; i++) {
		strbuf_add(out, manifest->tables[i].data, manifest->tables[i].len);
		strbuf_repeat(out, '\0', -out->len % 8);
	}
}
