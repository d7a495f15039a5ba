// SPDX-License-Identifier: GPL-2.0
/* The layout of the running kernel's structures, for the library. */
#include <bpf/bpf.h>
#include <bpf/btf.h>

#include "lib/file.h"
#include "machine/linux/loadable.h"
#include "runtime/bpf/common/modules.h"
#include "runtime/bpf/runtime.h"

static const struct btf *with_module;

struct btf *kernel_btf(struct failure *why)
{
	static struct btf *btf;
	BPF_LOCKED;

	btf = btf ?: btf__parse_raw(KERNEL_BTF);
	if (!btf)
		failure_set_errno(why, "cannot read the kernel's types from " KERNEL_BTF);
	return btf;
}

struct btf *module_btf(const char *module, int *fd)
{
	for (u32 id = 0; !bpf_btf_get_next_id(id, &id);) {
		autoclose int found = bpf_btf_get_fd_by_id(id);
		char name[MODULE_NAME_SIZE] = "";
		struct bpf_btf_info info = { .name = (u64)name, .name_len = sizeof(name) };

		if (bpf_obj_get_info_by_fd(found, &info, &(u32){ sizeof(info) }) ||
		    !info.kernel_btf || !streq(name, module))
			continue;
		*fd = take_fd(&found);
		return btf__load_from_kernel_by_id_split(id, kernel_btf(&(struct failure){}));
	}
	return NULL;
}

const struct btf *btf_include_module(const char *module, int *fd)
{
	BPF_LOCKED;

	return with_module = module_btf(module, fd);
}

static const struct btf_type *strip(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

/* Adds its offset. Looks into members that have no name. */
static const struct btf_member *find_member(const struct btf *btf, const struct btf_type *type,
					    const char *name, s64 *offset)
{
	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i], *found = member;

		if (!member->name_off)
			found = find_member(btf, strip(btf, member->type), name, offset);
		else if (!streq(btf__name_by_offset(btf, member->name_off), name))
			found = NULL;
		if (found) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return found;
		}
	}
	return NULL;
}

/* A search by name goes through all types, so each is made once. */
static u32 find_struct(const struct btf *btf, const char *name)
{
	static struct table known;
	s32 id = (s32)(intptr_t)table_get(&known, name);

	if (!id) {
		id = btf__find_by_name_kind(btf, name, BTF_KIND_STRUCT);
		table_set(&bpf_arena, &known, arena_strdup(&bpf_arena, name), (void *)(intptr_t)id);
	}
	return MAX(id, 0);
}

/* The path is STRUCT.MEMBER.MEMBER. Returns the type at its end, or 0. */
static u32 follow_path(const struct btf *btf, const char *path, s64 *offset)
{
	autofree char *copy = xstrdup(path);
	char *rest = copy;
	u32 id = find_struct(btf, strsep(&rest, "."));

	*offset = 0;
	while (id && rest && *rest) {
		const struct btf_member *member =
			find_member(btf, strip(btf, id), strsep(&rest, "."), offset);

		id = member ? member->type : 0;
	}
	return id;
}

static bool find_enumerator(const struct btf *btf, const char *name, s64 *value)
{
	for (u32 id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		for (u32 i = 0; btf_is_enum(type) && i < btf_vlen(type); i++) {
			*value = btf_enum(type)[i].val;
			if (streq(btf__name_by_offset(btf, btf_enum(type)[i].name_off), name))
				return true;
		}
	}
	return false;
}

int btf_constant(const char *name, s64 *value, struct failure *why)
{
	const char *subject = strchrnul(name, ' ') + 1;
	bool is_enumerator = starts_with(name, "enumerator "), is_test = starts_with(name, "has ");
	const struct btf *btf;
	u32 found;

	if (!is_enumerator && !is_test && !starts_with(name, "variable ") &&
	    !starts_with(name, "offset ") && !starts_with(name, "size "))
		return 1;
	btf = with_module ?: kernel_btf(why);
	if (!btf)
		return -1;
	if (starts_with(name, "variable ")) {
		*value = btf__find_by_name_kind(btf, subject, BTF_KIND_VAR);
		*value = MAX(*value, 0);
		return 0;
	}
	found = is_enumerator ? find_enumerator(btf, subject, value) :
				follow_path(btf, subject, value);
	if (is_test)
		*value = found != 0;
	else if (!found)
		return fail(why, "the BPF runtime needs %s, which this kernel does not have",
			    subject);
	else if (starts_with(name, "size "))
		*value = btf__resolve_size(btf, found);
	return 0;
}
