noinst_LIBRARIES += translator/providers/libproviders.a
translator_providers_libproviders_a_SOURCES = \
	translator/providers/lifecycle.c \
	translator/providers/provider.c translator/providers/provider.h \
	translator/providers/timer.c
