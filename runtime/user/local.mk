noinst_LIBRARIES += runtime/user/libuser.a
runtime_user_libuser_a_SOURCES = \
	runtime/user/host.c \
	runtime/user/primitives.c \
	runtime/user/timers.c \
	runtime/user/user.h \
	runtime/user/x86_64.c
runtime_user_libuser_a_CFLAGS = $(AM_CFLAGS) -fPIC -fno-semantic-interposition -pthread
