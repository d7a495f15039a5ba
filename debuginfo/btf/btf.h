/* SPDX-License-Identifier: GPL-2.0 */
/*
 * BTF, read where it lies. A catalog says where each type is, so that nothing is parsed when the
 * kernel's is opened. A module's BTF continues the kernel's ids and strings.
 */
#ifndef SONDE_DEBUGINFO_BTF_BTF_H
#define SONDE_DEBUGINFO_BTF_BTF_H

#include "debuginfo/catalog.h"
#include "debuginfo/debuginfo.h"
#include "debuginfo/kernel/kernel_compat.h"
#include "lib/bytes.h"

/* The files of the kernel's folder in the cache. */
#define BTF_DATA_FILE "btf"
#define BTF_CATALOG_FILE "btf-catalog"
#define BTF_PROBLEM_FILE "btf-problem" /* says why the other two are missing */

struct btf_file {
	struct object *object;
	const struct btf_file *base;
	struct bytes types, strings, layout;
	struct catalog catalog; /* a struct btf_row for each id */
};

struct btf_row {
	uint32_t name;
	uint32_t offset;
};

/* Checks the data, which must be aligned and stay, and builds the catalog. Set base first. */
int btf_parse(struct btf_file *btf, struct bytes data, struct arena *arena, struct failure *why);

/* The BTF of the kernel or a module. */
const struct btf_file *object_btf(struct object *object, struct failure *why);
const struct btf_file *object_btf_if_any(struct object *object);
/* Adds to the cause of a failure why the object has no BTF, if it has none. */
void mention_lack_of_btf(struct object *object, struct failure *why);

/* Returns NULL for void and for an id that is not there. */
const struct btf_type *btf_type(const struct btf_file *btf, uint32_t id);
const char *btf_string(const struct btf_file *btf, uint32_t offset);
uint32_t btf_first_id(const struct btf_file *btf);

/* Takes the next type of a kind out of a range of this file's catalog. Returns its id, or 0. */
uint32_t btf_next(const struct btf_file *btf, struct catalog_range *range, unsigned int kind);

/* Returns the id of the first type of a name and a kind, in the file or its base, or 0. */
uint32_t btf_find(const struct btf_file *btf, const char *name, unsigned int kind);

/* Whether a BTF_KIND_FUNC may be that of another function which has the symbol's name. */
struct symtab_entry;
bool btf_may_describe_namesake(const struct btf_file *btf, uint32_t id,
			       const struct symtab_entry *symbol);

#endif
