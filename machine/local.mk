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
	machine/guest/protocol.c machine/guest/protocol.h \
	machine/guest/proxy.c machine/guest/proxy.h \
	machine/guest/qemu.c machine/guest/qemu.h \
	machine/guest/relay.c machine/guest/relay.h \
	machine/guest/release.c machine/guest/release.h \
	machine/guest/supervisor.c machine/guest/supervisor.h \
	machine/linux/kernel.c machine/linux/kernel.h \
	machine/linux/loadable.c machine/linux/loadable.h \
	machine/linux/module_image.c machine/linux/module_image.h \
	machine/linux/packages.c machine/linux/packages.def machine/linux/packages.h \
	machine/linux/pmu.c machine/linux/pmu.h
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
