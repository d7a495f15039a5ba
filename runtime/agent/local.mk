pkglibexec_PROGRAMS += sonde-agent
sonde_agent_SOURCES = \
	runtime/agent/bpf.c \
	runtime/agent/encodings.c runtime/agent/encodings.h \
	runtime/agent/kernel.c \
	runtime/agent/loader.h \
	runtime/agent/main.c \
	runtime/agent/relay.c runtime/agent/relay.h \
	runtime/agent/shell.c runtime/agent/shell.h \
	runtime/agent/stream.c runtime/agent/stream.h \
	runtime/agent/target.c runtime/agent/target.h \
	runtime/agent/user.c

# The runtime's image takes from the agent what only begin and end handlers need.
sonde_agent_LDFLAGS = -pthread '-Wl,--export-dynamic-symbol=host_*'
sonde_agent_LDADD = runtime/bpf/runtime.$(OBJEXT) runtime/user/libuser.a runtime/core/libcore.a runtime/user/libuser.a \
	machine/libmachine.a lib/libutil.a $(LIBBPF_LIBS) $(LIBMNL_LIBS) $(LIBELF_LIBS) -lZydis
