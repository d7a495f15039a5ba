// SPDX-License-Identifier: GPL-2.0
#include "translator/retired_aliases.h"

#include <fnmatch.h>

#define GONE "the kernel no longer has the function that it probed"
#define NO_CALL "x86 has no such system call"
#define SYSCALL "?(nd_)syscall."
#define RETURN "?(.return)"

static const struct retired {
	const char *points; /* a pattern for fnmatch() */
	const char *cause;  /* NULL if a tapset has the alias, and so the reason is known already */
	const char *instead;
} retired[] = {
	{ "generic.fop.@(read|readv|aio_read)" RETURN, GONE,
	  "kernel.function(\"generic_file_read_iter\")" },
	{ "generic.fop.@(write|writev|aio_write)" RETURN, GONE,
	  "kernel.function(\"generic_file_write_iter\")" },
	{ "generic.fop.sendfile" RETURN, GONE, "syscall.sendfile" },
	{ "nfs.aop.writepage", NULL, "nfs.aop.writepages" },
	{ "nfsd.proc2.*", "the server's aliases cover only versions 3 and 4 of NFS",
	  "nfsd.dispatch or nfsd.entries, and test their variable 'version'" },
	{ "scsi.ioentry.@(scsilib|sd|sr|mq_prep|prepare)",
	  "requests for all SCSI drivers now enter in one place", "scsi.ioentry" },
	{ "socket.@(aio_read|readv)" RETURN, NULL, "socket.read_iter" },
	{ "socket.@(aio_write|writev)" RETURN, NULL, "socket.write_iter" },
	{ SYSCALL "gethostname" RETURN, NO_CALL,
	  "syscall.uname, which the C library calls for it" },
	{ SYSCALL "ni_syscall" RETURN, "it stands for the calls that the kernel lacks",
	  "syscall_any.return, and test for a retval of -38, which is ENOSYS" },
	{ SYSCALL "?(compat_)pselect7" RETURN, NO_CALL, "syscall.pselect6" },
	{ SYSCALL "timerfd" RETURN, NO_CALL, "syscall.timerfd_create and syscall.timerfd_settime" },
	{ SYSCALL "@(tux|vm86_warning)" RETURN, "no kernel for x86-64 implements this call",
	  "syscall_any to see a program attempt it" },
	{ "vfs.__add_to_page_cache" RETURN, GONE, "vfs.add_to_page_cache" },
	{ "vfs.__set_page_dirty_buffers" RETURN, GONE, "kernel.function(\"block_dirty_folio\")" },
	{ "vfs.block_sync_page" RETURN, GONE, "ioscheduler_trace.unplug_io" },
	{ "vfs.buffer_migrate_page" RETURN, GONE, "kernel.function(\"buffer_migrate_folio\")" },
	{ "vfs.do_sync_read" RETURN, GONE, "vfs.read" },
	{ "vfs.do_sync_write" RETURN, GONE, "vfs.write" },
};

bool explain_retired_alias(const char *point, struct failure *why)
{
	for (const struct retired *row = retired; row < retired + ARRAY_SIZE(retired); row++) {
		if (fnmatch(row->points, point, FNM_EXTMATCH))
			continue;
		failure_set(why, "'%s' is not available: %s", point, row->cause ?: why->cause);
		failure_set_remedy(why, "use %s", row->instead);
		return true;
	}
	return false;
}
