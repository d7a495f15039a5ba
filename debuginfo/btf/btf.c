// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/btf/btf.h"

#include "debuginfo/kernel/loaded_modules.h"
#include "debuginfo/kernel/running.h"
#include "debuginfo/object.h"
#include "lib/file.h"

static int find_sections(struct btf_file *btf, struct bytes data, struct failure *why)
{
	const struct btf_header *header = (const struct btf_header *)data.data;
	size_t types, strings;

	if (data.size < sizeof(*header) || header->magic != BTF_MAGIC)
		return fail(why, "the BTF of %s is damaged", object_title(btf->object));
	types = (size_t)header->hdr_len + header->type_off;
	strings = (size_t)header->hdr_len + header->str_off;
	if (types % sizeof(uint32_t) || types + header->type_len > data.size ||
	    strings + header->str_len > data.size ||
	    (header->str_len && data.data[strings + header->str_len - 1]))
		return fail(why, "the BTF of %s is damaged", object_title(btf->object));
	btf->types = (struct bytes){ data.data + types, header->type_len };
	btf->strings = (struct bytes){ data.data + strings, header->str_len };
	btf->layout = btf_layout_section(data);
	if (!btf->layout.size && btf->base)
		btf->layout = btf->base->layout;
	return 0;
}

/* Returns 0 for a type of an unknown kind, or one that is cut short. */
static size_t type_size(struct bytes types, struct bytes layout, size_t at)
{
	const struct btf_type *type = (const struct btf_type *)(types.data + at);
	size_t size = sizeof(*type);
	struct btf_extra extra;

	if (types.size - at < size || !btf_extra_of(btf_kind(type), layout, &extra))
		return 0;
	size += extra.once + (size_t)extra.each * btf_item_count(type);
	return size <= types.size - at ? size : 0;
}

/* On top of another base than its own, BTF has names that start in the middle of strings. */
static bool starts_string(const struct btf_file *btf, uint32_t offset)
{
	return !offset || (offset < btf->base->strings.size + btf->strings.size &&
			   !*btf_string(btf, offset - 1));
}

int btf_parse(struct btf_file *btf, struct bytes data, struct arena *arena, struct failure *why)
{
	CATALOG_DRAFT(draft, struct btf_row);

	if (find_sections(btf, data, why))
		return -1;
	for (size_t at = 0, size; at < btf->types.size; at += size) {
		const struct btf_type *type = (const struct btf_type *)(btf->types.data + at);
		const char *name;

		size = type_size(btf->types, btf->layout, at);
		if (!size)
			return fail(why, "the BTF of %s is damaged, or of a newer kind",
				    object_title(btf->object));
		if (btf->base && !starts_string(btf, type->name_off))
			return fail(why, "the BTF of %s was made for another build of the kernel",
				    object_title(btf->object));
		name = btf_string(btf, type->name_off);
		catalog_add_row(
			&draft,
			&(struct btf_row){ catalog_add_string(&draft, name, strlen(name)), at });
	}
	catalog_finish(&draft, arena, &btf->catalog);
	return 0;
}

static int load_kernel_btf(struct btf_file *btf, struct failure *why)
{
	struct object_data *data = btf->object->data;
	autofree char *path = xasprintf("%s/" BTF_DATA_FILE, data->summary);
	autofree char *problem_path = xasprintf("%s/" BTF_PROBLEM_FILE, data->summary);
	struct bytes contents;
	STRBUF(problem);

	if (!file_read(problem_path, &problem, sizeof(why->cause)))
		return fail(why, "%s", strbuf_str(&problem));
	if (debuginfo_map(data->debuginfo, path, &contents, why) ||
	    find_sections(btf, contents, why))
		return -1;
	return catalog_load(data->debuginfo, data->summary, BTF_CATALOG_FILE, &btf->catalog, why);
}

static struct bytes copy_section(struct arena *arena, const struct elf_file *file, const char *name)
{
	struct bytes contents = elf_file_contents(file, name);

	if (contents.size)
		contents.data = arena_memdup(arena, contents.data, contents.size);
	return contents;
}

/* A module built outside the tree may bring the part of the kernel's BTF that it refers to. */
static int read_module_btf(struct object *module, struct bytes *contents, struct bytes *own_base,
			   struct failure *why)
{
	struct arena *arena = module->data->arena;
	ELF_FILE(file);

	if (module_is_loaded(module))
		*contents = running_btf(arena, module->name);
	if (!contents->size && module->path) {
		if (binary_open(&file, module->path, ELF_PROBED, why))
			return -1;
		*contents = copy_section(arena, &file, ".BTF");
		*own_base = copy_section(arena, &file, ".BTF.base");
	}
	return contents->size ? 0 : fail(why, "%s has no BTF", object_title(module));
}

static int load_module_btf(struct btf_file *btf, struct failure *why)
{
	struct object_data *data = btf->object->data;
	struct object *kernel = debuginfo_kernel(data->debuginfo, why);
	struct bytes contents = {}, own_base = {};

	if (!kernel || read_module_btf(btf->object, &contents, &own_base, why) ||
	    find_sections(btf, contents, why))
		return -1;

	/* Only BTF that stands alone starts with the empty string. */
	if (btf->strings.size && !btf->strings.data[0])
		return btf_parse(btf, contents, data->arena, why);
	if (own_base.size) {
		struct btf_file *base = arena_new(data->arena, struct btf_file);

		base->object = btf->object;
		btf->base = btf_parse(base, own_base, data->arena, why) ? NULL : base;
	} else {
		btf->base = object_btf(kernel, why);
	}
	return btf->base ? btf_parse(btf, contents, data->arena, why) : -1;
}

const struct btf_file *object_btf(struct object *object, struct failure *why)
{
	struct btf_file btf = { .object = object };

	if (object->data->btf)
		return object->data->btf;
	if (object->kind == OBJECT_PROGRAM) {
		failure_set(why, "%s has no BTF", object_title(object));
		return NULL;
	}
	if (object->kind == OBJECT_KERNEL ? load_kernel_btf(&btf, why) : load_module_btf(&btf, why))
		return NULL;
	object->data->btf = arena_memdup(object->data->arena, &btf, sizeof(btf));
	return object->data->btf;
}

const struct btf_file *object_btf_if_any(struct object *object)
{
	struct failure ignored;

	if (!object->data->btf_sought)
		object_btf(object, &ignored);
	object->data->btf_sought = true;
	return object->data->btf;
}

void mention_lack_of_btf(struct object *object, struct failure *why)
{
	struct failure before = *why, lack;

	if (object_btf(object, &lack))
		return;
	failure_set(why, "%s; and %s", before.cause, lack.cause);
	failure_set_remedy(why, "%s", before.remedy);
}

uint32_t btf_first_id(const struct btf_file *btf)
{
	return btf->base ? btf->base->catalog.n_rows + 1 : 1;
}

const struct btf_type *btf_type(const struct btf_file *btf, uint32_t id)
{
	const struct btf_row *row;

	if (btf->base && id < btf_first_id(btf))
		btf = btf->base;
	if (id - btf_first_id(btf) >= btf->catalog.n_rows)
		return NULL;
	row = catalog_row(&btf->catalog, id - btf_first_id(btf));
	return (const struct btf_type *)(btf->types.data + row->offset);
}

const char *btf_string(const struct btf_file *btf, uint32_t offset)
{
	if (btf->base) {
		if (offset < btf->base->strings.size)
			return btf->base->strings.data + offset;
		offset -= btf->base->strings.size;
	}
	return offset < btf->strings.size ? btf->strings.data + offset : "";
}

uint32_t btf_next(const struct btf_file *btf, struct catalog_range *range, unsigned int kind)
{
	while (range->count) {
		uint32_t id = btf_first_id(btf) + *range->indexes;

		catalog_next(range);
		if (btf_kind(btf_type(btf, id)) == kind)
			return id;
	}
	return 0;
}

uint32_t btf_find(const struct btf_file *btf, const char *name, unsigned int kind)
{
	struct catalog_range range = catalog_named(&btf->catalog, name);

	return btf_next(btf, &range, kind) ?: btf->base ? btf_find(btf->base, name, kind) : 0;
}
