// SPDX-License-Identifier: GPL-2.0
/* Where processes have their images, as their address spaces say at the moment of a hit. */
#include "runtime/bpf/inside/stacks/files.h"
#include "runtime/bpf/inside/stacks/placements.h"
#include "runtime/bpf/inside/tasks.h"
#include "runtime/core/stacks/user_stack.h"
#include "runtime/bpf/inside/waiting.h"

/* How many mappings and gaps may lie between an image's code and the rest of it. */
#define MAX_NEIGHBOURS 8
#define SPANS_IN_CALL 256

static bool is_code(const struct span *span)
{
	return span->vma && FIELD(span->vma, vm_area_struct, vm_flags) & VM_EXEC;
}

/* Fills in all but the layer, from a placement that has the extent of the code. */
static bool lay_over(struct placement *code, struct sonde_mapping *mapping)
{
	struct sonde_image *image = load_acquire(&code->file->image);

	mapping->image = image;
	mapping->bias = code->origin;
	code->was_unread = !image || image->is_unread;
	if (code->was_unread) {
		code->file->was_missed = true;
		return image;
	}
	if (!sonde_image_bias(image, code->start, code->end - code->start,
			      code->start - code->origin, &mapping->bias))
		return false;
	code->start = mapping->bias + image->start;
	code->end = mapping->bias + image->end;
	return true;
}

/* Succeeds if the image whose code is in the span covers the address. */
static bool map_code(u64 task, const struct span *span, u64 address, struct sonde_mapping *mapping)
{
	struct placement code = {
		.start = span->start,
		.end = span->end,
		.origin = span->start,
		.file = file_of_span(task, span),
	};
	struct sonde_mapping found;

	if (FIELD(span->vma, vm_area_struct, vm_file))
		code.origin -= FIELD(span->vma, vm_area_struct, vm_pgoff) * CONSTANT("page_size");
	if (!code.file || !lay_over(&code, &found) || address - code.start >= code.end - code.start)
		return false;
	found.layer = place(&code);
	*mapping = found;
	return true;
}

/* Data belongs to the nearest code before it, or after it. */
static OUT_OF_LINE bool map_data(struct span span, bool backwards, u64 address,
				 struct sonde_mapping *mapping)
{
	for (u32 i = 0; i < MAX_NEIGHBOURS && span.start && span.end; i++) {
		span = find_span(STACK_FIELD(mm), backwards ? span.start - 1 : span.end);
		if (is_code(&span))
			return map_code(STACK_TASK, &span, address, mapping);
	}
	return false;
}

bool host_find_mapping(u64 address, struct sonde_mapping *mapping)
{
	struct span span;

	if (!PLACEMENTS || !address)
		return false;
	span = find_span(STACK_FIELD(mm), address);
	if (is_code(&span))
		return map_code(STACK_TASK, &span, address, mapping);
	return span.vma &&
	       (map_data(span, true, address, mapping) || map_data(span, false, address, mapping));
}

bool host_recall_mapping(u64 address, u32 layer, struct sonde_mapping *mapping)
{
	const struct placement *placement = PLACEMENTS ? placement_at(address, layer) : NULL;
	struct sonde_mapping found;
	struct placement code;

	if (!placement)
		return false;
	code = *placement;
	if (!code.was_unread) {
		found.image = code.file->image;
		found.bias = code.start - found.image->start;
	} else if (!lay_over(&code, &found)) {
		return false;
	}
	found.layer = layer;
	*mapping = found;
	return true;
}

/* The target's mappings are kept as if handlers had seen them all. */
static void visit(u64 task, const struct span *span, bool keep)
{
	struct sonde_mapping unused;

	if (!is_code(span))
		return;
	if (PLACEMENTS && keep)
		map_code(task, span, span->start, &unused);
	else
		file_of_span(task, span);
}

/*
 * Requests the files of a process, from the address in words[0] on, and keeps its mappings if
 * words[1] says so. Answers with the address to go on from, or with 0.
 */
ENTRY(scan_process, s64 id)
{
	u64 task = find_task(id), mm = task ? FIELD(task, task_struct, mm) : 0;
	u64 *address = &context->words[0];

	if (!context->words[1] && !SETTING(follows_all) && stage_for(task) != FILE_ANSWERED)
		mm = 0;
	for (u32 i = 0; i < SPANS_IN_CALL; i++) {
		struct span span = find_span(mm, *address);

		visit(task, &span, context->words[1]);
		*address = span.end;
		if (!span.end)
			break;
	}
}

/* Requests the agent's own vdso, which it may read. */
ENTRY(scan_vdso, u64 address)
{
	struct span span = find_span(CURRENT(mm), address);

	visit(bpf_current_task(), &span, false);
}

/* The kernel tells perf of every new mapping and of every change of protection. */
ENTRY(on_mapped, u64 key UNUSED)
{
	u64 vma = context->words[0], task = bpf_current_task();
	struct span span = { .vma = vma };

	if (!is_code(&span) || !FIELD(vma, vm_area_struct, vm_file) ||
	    !(SETTING(follows_all) || stage_for(task) == FILE_ANSWERED))
		return;
	span.start = FIELD(vma, vm_area_struct, vm_start);
	span.end = FIELD(vma, vm_area_struct, vm_end);
	visit(task, &span, process_id_of(task) == sonde_run_target(THE_RUN));
}
