# SPDX-License-Identifier: GPL-2.0
# Short, repeatable runs of the fuzzers. testsuite/fuzz/run makes long ones.

# survives TARGET RUNS
survives() {
	need clang
	FUZZ_WORK=$PWD run "$SOURCE/testsuite/fuzz/run" "$1" 0 -seed=1 -runs="$2"
	expect_status 0
	expect_match stderr "^Done $2 runs"
}

test_front_end() {
	survives front_end 5000
}

test_jit_files() {
	survives jit_files 5000
}

test_kernel_images() {
	survives kernel_images 20000
}

test_mark_notes() {
	survives mark_notes 20000
}

test_recordings() {
	need zstd
	survives recordings 3000
}

test_records() {
	survives records 20000
}

test_saved_modules() {
	survives saved_modules 5000
}

test_unwind_tables() {
	survives unwind_tables 20000
}
