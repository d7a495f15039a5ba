// SPDX-License-Identifier: GPL-2.0
#include "debuginfo/code/code.h"

#include "debuginfo/cpu/code.h"
#include "debuginfo/dwarf/dwarf_file.h"
#include "debuginfo/elf/debug_file.h"
#include "debuginfo/names.h"
#include "debuginfo/object.h"

static const struct elf_file *open_kernel_code(struct object *kernel)
{
	const struct symtab_entry *text = symtab_find(object_symtab(kernel), "_stext");
	const struct elf_file *vmlinux = kernel->data->debug_file;
	struct failure ignored;

	if (vmlinux && text && elf_file_at(vmlinux, text->address).size)
		return vmlinux;
	if (!kernel->data->image)
		return NULL;
	return debuginfo_open(kernel->data->debuginfo, kernel->data->image, 0, &ignored);
}

static const struct elf_file *open_module_code(struct object *module)
{
	const struct elf_file *file;
	struct failure ignored;

	if (!module->path)
		return NULL;
	file = debuginfo_open(module->data->debuginfo, module->path, ELF_PROBED, &ignored);
	if (file)
		module_relocate(module, file, ".text");
	return file;
}

static const struct elf_file *code_file(struct object *object)
{
	struct object_data *data = object->data;

	if (object->kind == OBJECT_PROGRAM)
		return data->file;
	if (!data->code_file_sought)
		data->code_file = (object->kind == OBJECT_KERNEL ? open_kernel_code :
								   open_module_code)(object);
	data->code_file_sought = true;
	return data->code_file;
}

struct bytes symbol_code(struct object *object, const struct symtab_entry *symbol)
{
	const struct elf_file *file = code_file(object);
	struct bytes code = {};

	if (file && object->kind == OBJECT_MODULE) {
		const struct section_address *section = &object->data->sections.v[symbol->section];

		code = elf_file_contents(file, section->name);
		bytes_skip(&code, symbol->address - section->address);
	} else if (file) {
		code = elf_file_at(file, symbol->address);
	}
	code.size = MIN(code.size, symbol->size);
	return code;
}

/* Yields the function's own symbol, and then those of its cold parts. */
struct parts {
	const struct symtab_entry *own;
	struct catalog_range cold;
};

struct catalog_range parts_named(struct object *object, const struct symtab_entry *symbol,
				 const char *suffix)
{
	const struct symtab *symtab = object_symtab(object);
	autofree char *name = xasprintf("%s%s", symtab_name(symtab, symbol), suffix);

	return catalog_prefixed(&symtab->catalog, name, strlen(name));
}

static struct parts parts_of(struct object *object, const struct symtab_entry *symbol)
{
	return (struct parts){ symbol, parts_named(object, symbol, ".cold") };
}

static const struct symtab_entry *next_part(struct parts *parts)
{
	const struct symtab_entry *own = parts->own;

	parts->own = NULL;
	return own ?: catalog_next(&parts->cold);
}

size_t repeated_start(struct object *object, const struct symtab_entry *symbol)
{
	return object->is_go && symbol ?
		       cpu_code(object->cpu)->go_stack_check(symbol_code(object, symbol)) :
		       0;
}

bool decode_code(struct object *object, struct bytes code, uint64_t address, struct arena *arena,
		 struct instructions *instructions)
{
	struct instruction next = { .address = address };

	while (cpu_code(object->cpu)
		       ->decode(code, next.address + next.size, object->pointer_size, &next)) {
		vec_push(arena, instructions, next);
		bytes_skip(&code, next.size);
	}
	return next.size && !code.size;
}

uint64_t skip_padding(struct object *program, uint64_t address)
{
	struct instruction at;

	while (cpu_code(program->cpu)
		       ->decode(elf_file_at(program->data->file, address), address,
				program->pointer_size, &at) &&
	       at.flow == FLOW_PADDING)
		address += at.size;
	return address;
}

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(((const struct instruction *)a)->address,
		       ((const struct instruction *)b)->address);
}

void decode_function(struct object *object, const struct symtab_entry *symbol, struct arena *arena,
		     struct instructions *code)
{
	struct parts parts = parts_of(object, symbol);

	while ((symbol = next_part(&parts)))
		decode_code(object, symbol_code(object, symbol), symbol->address, arena, code);
	vec_sort(code, compare_addresses);
}

const struct instruction *instruction_at(const struct instructions *code, uint64_t address)
{
	uint32_t at = COUNT_PASSING(i, code->n, code->v[i].address < address);

	return at < code->n && code->v[at].address == address ? &code->v[at] : NULL;
}

/* A look at the bytes spares decoding nearly all functions. */
static bool may_loop(const struct place *entry)
{
	struct parts parts = parts_of(entry->object, entry->symbol);
	const struct symtab_entry *part;

	if (entry->object->kind == OBJECT_KERNEL && entry->kind != PLACE_INLINED)
		return entry->symbol->may_loop;
	while ((part = next_part(&parts)))
		if (cpu_code(entry->object->cpu)
			    ->may_jump_to(symbol_code(entry->object, part), part->address,
					  entry->address))
			return true;
	return false;
}

static bool is_jump_to(const struct instruction *instruction, uint64_t address)
{
	return instruction->flow == FLOW_JUMP && instruction->target == address;
}

/* A way round that leaves the copy is a loop of the caller's, and each pass through it a call. */
static void find_loops_of_copy(const struct place *copy, const struct instructions *code,
			       struct arena *scratch, struct instructions *jumps)
{
	bool *seen = arena_array(scratch, bool, code->n);
	struct addresses pending = {};
	struct failure ignored;
	Dwarf_Die die;

	if (object_die(copy->object, copy->die, &die, &ignored))
		return;
	vec_push(scratch, &pending, copy->address);
	while (pending.n) {
		const struct instruction *at = instruction_at(code, pending.v[--pending.n]);

		if (!at || seen[at - code->v] ||
		    (at->flow != FLOW_PADDING && dwarf_haspc(&die, at->address) != 1))
			continue;
		seen[at - code->v] = true;
		if (is_jump_to(at, copy->address))
			vec_push(copy->object->data->arena, jumps, *at);
		if (at->flow == FLOW_JUMP)
			vec_push(scratch, &pending, at->target);
		if (falls_through(at))
			vec_push(scratch, &pending, at->address + at->size);
	}
}

static bool has_jump(const struct instructions *jumps, uint64_t address)
{
	vec_each(jump, jumps)
		if (jump.address == address)
			return true;
	return false;
}

void find_jumps_to_entry(const struct place *entry, struct instructions *jumps,
			 struct instructions *others)
{
	struct arena scratch __cleanup(arena_deinit) = {};
	struct instructions code = {};

	if ((entry->kind == PLACE_STATEMENT && !entry->is_heading) || !entry->symbol ||
	    !may_loop(entry))
		return;
	decode_function(entry->object, entry->symbol, &scratch, &code);
	if (entry->kind == PLACE_INLINED)
		find_loops_of_copy(entry, &code, &scratch, jumps);
	vec_each_ref(instruction, &code) {
		if (!is_jump_to(instruction, entry->address))
			continue;
		if (entry->kind != PLACE_INLINED)
			vec_push(entry->object->data->arena, jumps, *instruction);
		else if (jumps->n && !has_jump(jumps, instruction->address))
			vec_push(entry->object->data->arena, others, *instruction);
	}
}

void mark_possible_loops(struct symtab *symtab, const struct elf_file *image)
{
	const struct cpu *cpu = binary_cpu(image);

	for (const struct symtab_entry *at = symtab_begin(symtab); at < symtab_end(symtab); at++) {
		struct bytes code =
			symtab_is_code(at) ? elf_file_at(image, at->address) : (struct bytes){};

		code.size = MIN(code.size, at->size);
		symtab_edit(at)->may_loop =
			cpu_code(cpu)->may_jump_to(code, at->address, at->address);
	}
}

/* What follows the padding may run more often. */
unsigned int unprobeable_padding(const struct place *place)
{
	struct object *object = place->object;
	struct instruction at;
	uint64_t address = place->address;

	while (cpu_code(object->cpu)
		       ->decode(elf_file_at(object->data->file, address), address,
				object->pointer_size, &at) &&
	       at.flow == FLOW_PADDING) {
		if (!cpu_code(object->cpu)->is_unprobeable_padding(&at))
			return address - place->address;
		address += at.size;
	}
	return 0;
}
