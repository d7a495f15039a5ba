noinst_LIBRARIES += translator/build/libbuild.a
translator_build_libbuild_a_SOURCES = \
	translator/build/build.c translator/build/build.h \
	translator/build/headers.c translator/build/headers.h \
	translator/build/imports.c translator/build/imports.h \
	translator/build/kbuild.c translator/build/kbuild.h \
	translator/build/module.c translator/build/module.h \
	translator/build/object.c \
	translator/build/recipe.c translator/build/recipe.h \
	translator/build/requirements.c translator/build/requirements.h \
	translator/build/sources.c translator/build/sources.h \
	translator/build/tools.c translator/build/tools.h
