// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target for kernels. The input serves as the boot image, the data and the BTF. */
#include "debuginfo/btf/btf.h"
#include "debuginfo/kernel/kallsyms.h"
#include "debuginfo/object.h"

#define RODATA_ADDRESS 0xffffffff81000000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_payload(struct bytes image)
{
	struct bytes payload = boot_image_payload(image);

	if (payload.size && (payload.data < image.data || payload.size > image.size ||
			     payload.data + payload.size > image.data + image.size))
		abort();
}

static void read_btf(struct bytes data)
{
	struct arena arena __cleanup(arena_deinit) = {};
	const struct btf_type *type;
	struct object kernel = { .kind = OBJECT_KERNEL };
	struct btf_file btf = { .object = &kernel };
	struct failure why;

	if (btf_parse(&btf, data, &arena, &why))
		return;
	for (uint32_t id = btf_first_id(&btf); (type = btf_type(&btf, id)); id++) {
		if (btf_find(&btf, btf_string(&btf, type->name_off), btf_kind(type)) > id)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes input = { (const char *)data, size };
	CATALOG_DRAFT(symbols, struct symtab_entry);

	read_payload(input);
	kallsyms_from_tables(input, RODATA_ADDRESS, &symbols);
	read_btf(input);
	return 0;
}
