# What the module and the BPF runtime share. Kbuild compiles it on the user's machine.
shared_syscall_sources = \
	runtime/syscalls/call.h \
	runtime/syscalls/constants.c \
	runtime/syscalls/duties.h \
	runtime/syscalls/linux.h \
	runtime/syscalls/primitives.c \
	runtime/syscalls/printer.h \
	runtime/syscalls/structures.c \
	runtime/syscalls/text.c runtime/syscalls/text.h \
	runtime/syscalls/unexported.h

nobase_dist_pkgdata_DATA += $(shared_syscall_sources)
