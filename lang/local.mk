noinst_LIBRARIES += lang/liblang.a
lang_liblang_a_SOURCES = \
	lang/ast.c lang/ast.h \
	lang/condition.c \
	lang/cursor.c \
	lang/declaration.c \
	lang/diag.c lang/diag.h \
	lang/doc.c lang/doc.h \
	lang/literal.c \
	lang/macro.c \
	lang/mistake.c \
	lang/operators.def \
	lang/parse.c lang/parse.h \
	lang/parser.h \
	lang/points.c \
	lang/source.c lang/source.h \
	lang/token.c lang/token.h \
	lang/tree.c \
	lang/unparse.c lang/unparse.h \
	lang/words.c
nodist_lang_liblang_a_SOURCES = lang/grammar.c lang/grammar.h lang/lexer.c

BUILT_SOURCES += lang/grammar.h
CLEANFILES += $(nodist_lang_liblang_a_SOURCES)
EXTRA_DIST += lang/grammar.y lang/lexer.l

# BUILT_SOURCES does not cover `make sonde`.
$(lang_liblang_a_OBJECTS): | lang/grammar.h

lang/grammar.c lang/grammar.h &: lang/grammar.y
	$(AM_V_GEN)$(MKDIR_P) lang && $(BISON) -Wall $(WERROR) -d \
		-o lang/grammar.c $(srcdir)/lang/grammar.y

lang/lexer.c: lang/lexer.l
	$(AM_V_GEN)$(MKDIR_P) lang && $(FLEX) -o $@ $(srcdir)/lang/lexer.l
