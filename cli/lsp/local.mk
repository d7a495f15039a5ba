sonde_SOURCES += cli/lsp/launch.c cli/lsp/launch.h

# The server is a program of its own, so that no other run loads the JSON library. It shares the
# options and the front end with sonde.
pkglibexec_PROGRAMS += sonde-lsp
sonde_lsp_SOURCES = \
	cli/lsp/analysis.c cli/lsp/analysis.h \
	cli/lsp/answers.c cli/lsp/answers.h \
	cli/lsp/builtins.c \
	cli/lsp/cursor.c cli/lsp/cursor.h \
	cli/lsp/diagnostics.c \
	cli/lsp/document.c cli/lsp/document.h \
	cli/lsp/items.c cli/lsp/items.h \
	cli/lsp/main.c \
	cli/lsp/names.c \
	cli/lsp/outline.c cli/lsp/outline.h \
	cli/lsp/points.c \
	cli/lsp/protocol.c cli/lsp/protocol.h \
	cli/lsp/server.c cli/lsp/server.h \
	cli/lsp/settings.c cli/lsp/settings.h \
	cli/lsp/target.c \
	cli/lsp/transport.c cli/lsp/transport.h \
	cli/lsp/worker.c cli/lsp/worker.h
sonde_lsp_LDADD = $(filter-out cli/main.o,$(sonde_OBJECTS)) $(sonde_LDADD) $(JANSSON_LIBS)
sonde_lsp_DEPENDENCIES = $(sonde_OBJECTS) $(sonde_DEPENDENCIES)

$(sonde_lsp_OBJECTS): | lang/grammar.h
