bin_PROGRAMS += sonde
sonde_SOURCES = \
	cli/doc.c cli/doc.h \
	cli/doctor.c cli/doctor.h \
	cli/doctor_user.c cli/doctor_user.h \
	cli/help.c \
	cli/main.c \
	cli/options.c cli/options.def cli/options.h \
	cli/script.c cli/script.h \
	cli/target.c cli/target.h
sonde_LDADD = \
	translator/libtranslator.a \
	translator/providers/libproviders.a \
	translator/build/libbuild.a \
	runtime/console/libconsole.a \
	runtime/guest/libguest.a \
	runtime/core/libcore.a \
	debuginfo/libdebuginfo.a \
	lang/liblang.a \
	lib/libutil.a \
	$(ELFUTILS_LIBS) $(LIBBPF_LIBS) $(LIBFFI_LIBS) $(COMPRESSION_LIBS)
