noinst_LIBRARIES += machine/libmachine.a
machine_libmachine_a_SOURCES = \
	machine/local.c \
	machine/machine.h \
	machine/cpu/cpu.c machine/cpu/cpu.h machine/cpu/cpus.def \
	machine/cpu/x86_64/cpu.c \
	machine/cpu/x86_64/guest.c \
	machine/cpu/x86_64/kernel.c \
	machine/cpu/x86_64/parts.h \
	machine/guest/apt.c machine/guest/apt.h \
	machine/guest/boot.c machine/guest/boot.h \
	machine/guest/debian.c machine/guest/debian.h \
	machine/guest/find.c \
	machine/guest/guest.c machine/guest/guest.h \
	machine/guest/machine.c \
	machine/guest/protocol.h \
	machine/guest/proxy.c machine/guest/proxy.h \
	machine/guest/qemu.c machine/guest/qemu.h \
	machine/guest/release.c machine/guest/release.h \
	machine/guest/supervisor.c machine/guest/supervisor.h \
	machine/link/link.c machine/link/link.h \
	machine/link/relay.c machine/link/relay.h \
	machine/linux/cgroup.c machine/linux/cgroup.h \
	machine/linux/kernel.c machine/linux/kernel.h \
	machine/linux/loadable.c machine/linux/loadable.h \
	machine/linux/module_image.c machine/linux/module_image.h \
	machine/linux/packages.c machine/linux/packages.def machine/linux/packages.h \
	machine/linux/pmu.c machine/linux/pmu.h \
	machine/remote/address.c machine/remote/address.h \
	machine/remote/connection.c machine/remote/connection.h \
	machine/remote/files.c machine/remote/files.h \
	machine/remote/kubernetes.c machine/remote/kubernetes.h \
	machine/remote/payload.c machine/remote/payload.h \
	machine/remote/remote.c machine/remote/remote.h \
	machine/remote/protocol.h
EXTRA_DIST += machine/linux/packages.sh

pkglibexec_PROGRAMS += sonde-guest sonde-init
sonde_guest_SOURCES = machine/guest/main.c
sonde_guest_LDADD = machine/libmachine.a lib/libutil.a $(COMPRESSION_LIBS)

# It starts in an initramfs that has no libraries.
sonde_init_SOURCES = \
	machine/guest/init/command.c machine/guest/init/command.h \
	machine/guest/init/main.c \
	machine/guest/init/system.c machine/guest/init/system.h
sonde_init_LDADD = machine/libmachine.a lib/libutil.a
sonde_init_LDFLAGS = -static

# It is sent to machines that have nothing installed.
pkglibexec_PROGRAMS += sonde-remote
sonde_remote_SOURCES = \
	machine/remote/far/agent.c \
	machine/remote/far/far.h \
	machine/remote/far/main.c \
	machine/remote/far/requests.c
sonde_remote_LDADD = machine/libmachine.a lib/libutil.a -lzstd
sonde_remote_LDFLAGS = -static -Wl,--gc-sections
