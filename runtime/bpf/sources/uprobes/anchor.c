// SPDX-License-Identifier: GPL-2.0
#include "runtime/bpf/common/anchor.h"

#include "runtime/bpf/sources/uprobes/probed_file.h"

int file_anchor_prepare(const struct sonde_site *site, void **state)
{
	struct file_anchor *anchor = *state = heap_alloc(sizeof(*anchor));
	u64 inode[CALL_WORDS] = {}, mapped_inode[CALL_WORDS] = {};
	struct failure why;
	PROBED_FILE(file);

	if (!anchor)
		return source_fail(NULL, "not enough memory to arm the probes");
	probed_file_open(&file, site_text(site->object));
	anchor->is_other_build = file.build_id && !probed_file_fits(&file, site);
	if (file.error || anchor->is_other_build)
		return 0;
	if (bpf_call("find_inode", file.fd, inode, &why) ||
	    bpf_call("find_mapped_inode", (u64)file.elf.image.data, mapped_inode, &why))
		return source_fail_with(site, &why);
	anchor->inode = inode[0];
	anchor->mapped_inode = mapped_inode[0];
	/* Open, the inodes stay where they are. */
	keep_attachment(take_fd(&file.fd));
	return 0;
}
