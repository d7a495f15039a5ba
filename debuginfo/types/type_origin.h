/* SPDX-License-Identifier: GPL-2.0 */
/* How the readers of BTF and DWARF make types, for this folder alone. */
#ifndef SONDE_DEBUGINFO_TYPES_TYPE_ORIGIN_H
#define SONDE_DEBUGINFO_TYPES_TYPE_ORIGIN_H

#include <elfutils/libdw.h>

#include "debuginfo/types/type.h"
#include "lib/suggest.h"

/* How far one type is followed into others, so that a damaged file cannot make a loop. */
#define MAX_TYPE_DEPTH 64

struct btf_file;

struct data_type_origin {
	const char *spelling;
	const struct data_type *plain; /* without typedefs and qualifiers */
	const struct data_type *target, *pointer;
	const struct data_type *renames; /* what a typedef or a qualifier applies to */
	const char *qualifier;
	uint64_t alignment; /* 0 unless the source asks for one */
	bool is_vector;

	/*
	 * Members are read when first asked for. Those of a function are its result, and then its
	 * parameters, with void for "...". Both of these may be NULL.
	 */
	void (*read_members)(const struct data_type *type, struct data_members *members);
	bool (*is_nontrivial)(const struct data_type *type); /* its bits alone make no copy of it */
	void (*read_enumerators)(const struct data_type *type, struct arena *arena,
				 struct enumerators *enumerators);
	void (*read_variants)(const struct data_type *type, struct arena *arena,
			      struct variants *variants);
	struct data_members members;
	const struct btf_file *btf;
	uint32_t id;
	Dwarf_Die die;
};

/* The keyword before a type's name. A bare name is tried as each, in this order. */
enum type_tag {
	TAG_NONE,
	TAG_STRUCT,
	TAG_UNION,
	TAG_ENUM,
	N_TYPE_TAGS,
};

/* What stands for the name of a struct, union or enum that has none. */
#define NO_TAG "{...}"

struct data_type *type_create(struct object *object, enum data_kind kind, uint64_t size,
			      const char *spelling);
/* A struct, union or enum. The name may be NULL or empty. */
struct data_type *type_tagged(struct object *object, enum data_kind kind, uint64_t size,
			      const char *keyword, const char *name);
struct data_type *type_array(const struct data_type *element, uint64_t count);
struct data_type *type_renamed(const struct data_type *type, const char *spelling);
const struct data_type *type_qualified(const struct data_type *type, const char *qualifier);
const struct data_type *type_void(struct object *object);
/* Stands for what is damaged or not described. It is void, and incomplete. */
const struct data_type *type_unknown(struct object *object);

/* Keep a type under the address of its description. */
const struct data_type *type_recall(const struct object *object, const void *description);
const struct data_type *type_remember(struct object *object, const void *description,
				      const struct data_type *type);

/* The definition of a type, from wherever the object has one; or NULL. */
const struct data_type *type_defined(struct object *object, enum type_tag tag, const char *name);

/* The values that one name has. A second is sought only to tell that there is one. */
struct enumerator_values {
	unsigned int n, most;
	int64_t v[2];
};

static inline void enumerator_values_add(struct enumerator_values *values, int64_t value)
{
	if (values->n < values->most && (!values->n || values->v[0] != value))
		values->v[values->n++] = value;
}

/* What each reader offers. They look at the object's own types, and at no others. */
struct type_reader {
	const struct data_type *(*find)(struct object *object, enum type_tag tag, const char *name);
	void (*find_enumerator)(struct object *object, const char *name,
				struct enumerator_values *values);
	void (*suggest)(struct object *object, struct suggestions *near);
};

extern const struct type_reader btf_type_reader, dwarf_type_reader;

const struct data_type *type_from_btf(const struct btf_file *btf, uint32_t id);
/* Appends the parameters of a BTF_KIND_FUNC, and returns the type of its result. */
const struct data_type *btf_prototype(const struct btf_file *btf, uint32_t id, struct arena *arena,
				      struct data_members *parameters);

/* The type that a variable, member or function has. */
const struct data_type *type_of_die(struct object *object, Dwarf_Die *die);

#endif
