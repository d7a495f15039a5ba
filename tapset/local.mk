nobase_dist_pkgdata_DATA += \
	tapset/clocks.stp \
	tapset/context.stp \
	tapset/json.stp \
	tapset/json.stpm \
	tapset/lifecycle.stp \
	tapset/logging.stp \
	tapset/macros.stpm \
	tapset/prometheus.stp \
	tapset/prometheus.stpm \
	tapset/strings.stp \
	tapset/this.stp \
	tapset/this.stpm

# The tests of the primitives behind these, which need no run around them.
check_PROGRAMS += testsuite/unit/float testsuite/unit/format testsuite/unit/regex \
	testsuite/unit/strings
check_LIBRARIES += testsuite/unit/libtext.a
testsuite_unit_libtext_a_SOURCES = runtime/core/chart.c runtime/core/decimal.c \
	runtime/core/float.c runtime/core/format.c runtime/core/regex.c runtime/core/string.c \
	runtime/core/text.c translator/regex.c testsuite/unit/handler.h
text_test_cflags = $(AM_CFLAGS) $(SANITIZE_CFLAGS) $(CMOCKA_CFLAGS)
text_test_libs = testsuite/unit/libtext.a lib/libutil.a
testsuite_unit_libtext_a_CFLAGS = $(text_test_cflags)
testsuite_unit_float_CFLAGS = $(text_test_cflags)
testsuite_unit_float_LDADD = $(text_test_libs) $(CMOCKA_LIBS) -lm
testsuite_unit_format_CFLAGS = $(text_test_cflags)
testsuite_unit_format_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
testsuite_unit_regex_CFLAGS = $(text_test_cflags)
testsuite_unit_regex_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
testsuite_unit_strings_CFLAGS = $(text_test_cflags)
testsuite_unit_strings_LDADD = $(text_test_libs) $(CMOCKA_LIBS)
