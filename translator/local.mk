noinst_LIBRARIES += translator/libtranslator.a
translator_libtranslator_a_SOURCES = \
	translator/regex.c translator/regex.h
