# SPDX-License-Identifier: GPL-2.0
# Hits, arguments and results are held against gdb's, on random programs.

test_sonde_never_differs_from_gdb() {
	need gdb python3 clang clang++ g++ ld.lld
	run "$SOURCE/testsuite/differential/run.py" 0 "$([[ ${LONG-} ]] && echo 800 || echo 16)"
	expect_status 0
	expect_match stdout '^results that gdb has too: [1-9]'
}

# From these seeds, clang 14 describes arguments by sums of two types, which give wrong values.
test_ill_typed_expressions_are_refused() {
	local seed

	need gdb python3 clang clang++ g++ ld.lld
	for seed in 165 403 655; do
		run "$SOURCE/testsuite/differential/run.py" "$seed" 1
		expect_status 0
	done
}
