pkglibexec_PROGRAMS += sonde-agent
sonde_agent_SOURCES = \
	runtime/agent/kernel.c \
	runtime/agent/loader.h \
	runtime/agent/main.c \
	runtime/agent/relay.c runtime/agent/relay.h \
	runtime/agent/rename.c runtime/agent/rename.h \
	runtime/agent/shell.c runtime/agent/shell.h \
	runtime/agent/stream.c runtime/agent/stream.h \
	runtime/agent/target.c runtime/agent/target.h \
	runtime/agent/user.c

# A script for the user runtime finds all of that runtime here, used by the agent or not.
EXTRA_sonde_agent_DEPENDENCIES = runtime/user/libuser.a runtime/core/libcore.a
sonde_agent_LDFLAGS = -pthread '-Wl,--export-dynamic-symbol=sonde_*' \
	-Wl,--whole-archive,runtime/user/libuser.a,runtime/core/libcore.a,--no-whole-archive
sonde_agent_LDADD = lib/libutil.a
