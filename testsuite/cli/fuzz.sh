# SPDX-License-Identifier: GPL-2.0
# A short, repeatable run of the fuzzer. testsuite/fuzz/run makes a long one.

test_front_end() {
	need clang
	FUZZ_WORK=$PWD run "$SOURCE/testsuite/fuzz/run" 0 -seed=1 -runs=5000
	expect_status 0
	expect_match stderr '^Done 5000 runs'
}
