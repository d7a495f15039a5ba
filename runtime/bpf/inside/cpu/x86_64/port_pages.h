/* SPDX-License-Identifier: GPL-2.0 */
/* Where x86-64 has the contents of a struct page. */
#ifndef SONDE_BPF_INSIDE_PORT_PAGES_H
#define SONDE_BPF_INSIDE_PORT_PAGES_H

#include "runtime/bpf/inside/kernel.h"

static inline bool cpu_can_locate_pages(void)
{
	return OPTIONAL_SYMBOL(vmemmap_base) && OPTIONAL_SYMBOL(page_offset_base);
}

static inline u64 cpu_page_address(u64 page)
{
	u64 number = (page - peek(OPTIONAL_SYMBOL(vmemmap_base), 8)) / SIZE_OF(page, );

	return peek(OPTIONAL_SYMBOL(page_offset_base), 8) + number * CONSTANT("page_size");
}

#endif
