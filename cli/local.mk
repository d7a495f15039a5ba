bin_PROGRAMS += sonde
sonde_SOURCES = cli/main.c
sonde_LDADD = lib/libutil.a
