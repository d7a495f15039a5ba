noinst_LIBRARIES += runtime/guest/libguest.a
runtime_guest_libguest_a_SOURCES = \
	runtime/guest/apt.c runtime/guest/apt.h \
	runtime/guest/boot.c runtime/guest/boot.h \
	runtime/guest/cpu.h runtime/guest/x86_64.c \
	runtime/guest/debian.c runtime/guest/debian.h \
	runtime/guest/find.c \
	runtime/guest/guest.c runtime/guest/guest.h \
	runtime/guest/protocol.c runtime/guest/protocol.h \
	runtime/guest/qemu.c runtime/guest/qemu.h \
	runtime/guest/relay.c runtime/guest/relay.h \
	runtime/guest/release.c runtime/guest/release.h \
	runtime/guest/standin.c runtime/guest/standin.h \
	runtime/guest/supervisor.c runtime/guest/supervisor.h

pkglibexec_PROGRAMS += sonde-guest sonde-init
sonde_guest_SOURCES = runtime/guest/main.c
sonde_guest_LDADD = runtime/guest/libguest.a lib/libutil.a $(COMPRESSION_LIBS)

# It starts in an initramfs that has no libraries.
sonde_init_SOURCES = \
	runtime/guest/init/command.c runtime/guest/init/command.h \
	runtime/guest/init/main.c \
	runtime/guest/init/system.c runtime/guest/init/system.h
sonde_init_LDADD = runtime/guest/libguest.a lib/libutil.a
sonde_init_LDFLAGS = -static
