// SPDX-License-Identifier: GPL-2.0
/*
 * Going through a process's mappings takes long, so that is avoided where it can be: the kernel has
 * a note of where the main program is, a hit in a library shows where that is, and the last answer
 * for a process is mostly still right.
 */
#include "runtime/bpf/common/anchor.h"

#include "runtime/bpf/inside/registers.h"
#include "runtime/bpf/inside/stacks/vma.h"
#include "runtime/bpf/inside/tasks.h"

static u64 inode_of(u64 vma)
{
	u64 file = vma ? FIELD(vma, vm_area_struct, vm_file) : 0;

	return file ? FIELD(file, file, f_inode) : 0;
}

/* Of the file that the agent has at an address. */
ENTRY(find_mapped_inode, u64 address)
{
	context->words[0] = inode_of(find_span(CURRENT(mm), address).vma);
}

static bool is_file(const struct file_anchor *anchor, u64 inode)
{
	return inode && (inode == anchor->inode || inode == anchor->mapped_inode);
}

/* The hit of a return site is in the caller. */
static bool is_hit_in(const struct sonde_site *anchor, const struct sonde_site *hit)
{
	return site_is(hit, IN_PROGRAM_CODE) && !site_is_return(hit) &&
	       hit->object == anchor->object;
}

/* Returns where a mapping has the code at an offset in the file, or 0. */
static u64 locate_in(const struct span *span, const struct file_anchor *anchor, u64 offset)
{
	u64 within;

	if (!is_file(anchor, inode_of(span->vma)) ||
	    !(FIELD(span->vma, vm_area_struct, vm_flags) & VM_EXEC))
		return 0;
	within = offset - FIELD(span->vma, vm_area_struct, vm_pgoff) * CONSTANT("page_size");
	return within < span->end - span->start ? span->start + within : 0;
}

static u64 find_library(struct file_anchor *anchor, u64 offset, u64 mm, const char **problem)
{
	u64 *guess = &anchor->guesses[CURRENT(tgid) % ANCHOR_GUESSES], next = 0, address;
	struct span span = find_span(mm, load_relaxed(guess));

	while (!(address = locate_in(&span, anchor, offset))) {
		span = find_span(mm, next);
		if (!span.end) {
			if (next < FIELD(mm, mm_struct, start_stack))
				*problem =
					"cannot be found while this process changes its mappings";
			return 0;
		}
		next = span.end;
	}
	store_relaxed(guess, address);
	return address;
}

u64 file_anchor_find(struct sonde_ctx *c, const struct sonde_site *site, void *state,
		     const char **problem)
{
	struct file_anchor *anchor = state;
	u64 mm = CURRENT(mm);

	*problem = anchor->inode	  ? "is not loaded in this process" :
		   anchor->is_other_build ? "is another build than the script was compiled for" :
					    "cannot be opened";
	if (!anchor->inode || !mm)
		return 0;
	if (is_hit_in(site, c->site))
		return ((const struct registers *)c->regs)->ip - c->site->offset + site->offset;
	if (is_file(anchor, program_of(mm)))
		return FIELD(mm, mm_struct, start_code);
	return find_library(anchor, site->offset, mm, problem);
}
