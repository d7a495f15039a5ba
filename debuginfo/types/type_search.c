// SPDX-License-Identifier: GPL-2.0
/* Finds types and enumerators by name: in BTF, then in DWARF, and for a module in the kernel. */
#include <ctype.h>
#include <inttypes.h>

#include "debuginfo/btf/btf.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/object.h"
#include "debuginfo/types/type_origin.h"

static const struct type_reader *const readers[] = { &btf_type_reader, &dwarf_type_reader };

static const struct {
	const char *keyword;
	enum type_tag tag;
} keywords[] = {
	{ "struct ", TAG_STRUCT },
	{ "class ", TAG_STRUCT },
	{ "union ", TAG_UNION },
	{ "enum ", TAG_ENUM },
};

/* The object to ask next, or NULL. */
static struct object *outer(const struct object *object)
{
	struct failure ignored;

	return object->kind == OBJECT_MODULE ? debuginfo_kernel(object->data->debuginfo, &ignored) :
					       NULL;
}

static const struct data_type *search(struct object *object, enum type_tag first,
				      enum type_tag last, const char *name)
{
	for (; object; object = outer(object)) {
		for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
			for (enum type_tag tag = first; tag <= last; tag++) {
				const struct data_type *type = readers[i]->find(object, tag, name);

				if (type)
					return type;
			}
		}
	}
	return NULL;
}

const struct data_type *type_defined(struct object *object, enum type_tag tag, const char *name)
{
	return name && *name ? search(object, tag, tag, name) : NULL;
}

/* Compilers order the words of "unsigned long int" as they like, and describe only what is used. */
static const struct data_type *make_integer(struct object *object, const char *name)
{
	autofree char *words = xstrdup(name);
	bool is_signed = true;
	uint64_t size = sizeof(int32_t);
	struct data_type *type;

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		if (streq(word, "unsigned"))
			is_signed = false;
		else if (streq(word, "char"))
			size = sizeof(int8_t);
		else if (streq(word, "short"))
			size = sizeof(int16_t);
		else if (streq(word, "long"))
			size = strstr(name, "long long") ? sizeof(int64_t) : object->pointer_size;
		else if (!streq(word, "signed") && !streq(word, "int"))
			return NULL;
	}
	type = type_create(object, DATA_INTEGER, size, name);
	type->is_signed = is_signed;
	type->is_char = size == 1;
	table_set(object->data->arena, &object->data->types, name, type);
	return type;
}

static const struct data_type *find_built_in(struct object *object, const char *name)
{
	if (streq(name, "void"))
		return type_void(object);
	if (!isalpha((uint8_t)*name))
		return NULL;
	return table_get(&object->data->types, name) ?: make_integer(object, name);
}

/* Leaves single spaces between words, and drops qualifiers. */
static char *tidy(struct arena *arena, const char *text)
{
	autofree char *words = xstrdup(text);
	STRBUF(name);

	for (char *rest = words, *word; (word = strsep(&rest, " \t"));)
		if (*word &&
		    (strchr(text, '<') || !(streq(word, "const") || streq(word, "volatile"))))
			strbuf_addf(&name, "%s%s", name.len ? " " : "", word);
	return arena_strdup(arena, strbuf_str(&name));
}

/* A name of C++ may leave out its namespaces where that leaves no doubt. */
static const char *full_name(struct object *object, const char *name, enum index_kind first,
			     enum index_kind last)
{
	const struct catalog *index =
		object->kind == OBJECT_PROGRAM ? object_index_if_any(object) : NULL;
	autofree char *ending = xasprintf("::%s", name);
	const char *found = NULL;

	for (uint32_t i = 0; index && i < index->n_rows; i++) {
		const struct index_row *row = catalog_row(index, i);
		const char *full = catalog_string(index, row->name);

		if (row->kind < first || row->kind > last || !ends_with(full, ending))
			continue;
		if (found && !streq(found, full))
			return name;
		found = full;
	}
	return found ?: name;
}

/* Fails, with what to install, if nothing describes the object's own types. */
static int need_types(struct object *object, struct failure *why)
{
	if (object_btf_if_any(object) || object_index(object, why))
		return 0;
	if (object->kind != OBJECT_PROGRAM)
		mention_lack_of_btf(object, why);
	return -1;
}

static int fail_no_type(struct object *object, const char *text, const char *name,
			struct failure *why)
{
	struct suggestions near = { .wanted = name };

	if (need_types(object, why))
		return -1;
	for (struct object *at = object; at; at = outer(at))
		for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
			readers[i]->suggest(at, &near);
	failure_set(why, "%s has no type '%s'", object_title(object), text);
	return remedy(why, "%s",
		      suggestions_text(&near, object->data->arena) ?:
			      "name the module or program that defines it");
}

const struct data_type *find_type(struct object *object, const char *text, struct failure *why)
{
	char *name = tidy(object->data->arena, text);
	enum type_tag first = TAG_NONE, last = N_TYPE_TAGS - 1;
	const struct data_type *type;

	if (ends_with(name, "*")) {
		name[strlen(name) - 1] = '\0';
		type = find_type(object, name, why);
		return type ? data_type_pointer(type) : NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keywords) && !first; i++) {
		if (starts_with(name, keywords[i].keyword)) {
			first = last = keywords[i].tag;
			name += strlen(keywords[i].keyword);
		}
	}
	type = first ? NULL : find_built_in(object, name);
	if (!type && *name)
		type = search(object, first, last, name) ?:
							   search(object, first, last,
								  full_name(object, name, INDEX_STRUCT, INDEX_TYPEDEF));
	if (!type)
		fail_no_type(object, text, name, why);
	return type;
}

static bool search_enumerator(struct object *object, const char *name,
			      struct enumerator_values *values)
{
	for (; object && !values->n; object = outer(object))
		for (size_t i = 0; i < ARRAY_SIZE(readers) && !values->n; i++)
			readers[i]->find_enumerator(object, name, values);
	return values->n;
}

static int find_values(struct object *object, const char *name, struct enumerator_values *values,
		       struct failure *why)
{
	if (search_enumerator(object, name, values) ||
	    search_enumerator(object, full_name(object, name, INDEX_ENUMERATOR, INDEX_ENUMERATOR),
			      values))
		return 0;
	return need_types(object, why) ?:
		       fail(why, "%s has no enumerator '%s'", object_title(object), name);
}

int find_enumerator(struct object *object, const char *name, int64_t *value, struct failure *why)
{
	struct enumerator_values values = { .most = 1 };

	if (find_values(object, name, &values, why))
		return -1;
	*value = values.v[0];
	return 0;
}

int find_unique_enumerator(struct object *object, const char *name, int64_t *value,
			   struct failure *why)
{
	struct enumerator_values values = { .most = 2 };

	if (find_values(object, name, &values, why))
		return -1;
	*value = values.v[0];
	if (values.n == 1)
		return 0;
	failure_set(why, "%s has several enumerators named '%s', such as %" PRId64 " and %" PRId64,
		    object_title(object), name, values.v[0], values.v[1]);
	failure_set_remedy(why,
			   "write the number, or compare @enumname() of a variable with the name");
	return 1;
}
