# SPDX-License-Identifier: GPL-2.0
# The check of which folder may include which.

# including FILE HEADER: checks a tree in which only that file includes anything.
including() {
	rm -rf tree
	mkdir -p tree/{cli,console,debuginfo,lang,lib,machine,translator,runtime/core/cpu/z80} "tree/${1%/*}"
	echo "#include \"$2\"" >"tree/$1"
	run "$SOURCE/testsuite/layers" tree
}

test_a_folder_may_not_include_one_above_it() {
	including lang/a.c lib/b.h
	expect_status 0
	including lib/b.c lang/a.h
	expect_status 1
	expect_stdout 'lib/b.c:1: lib/ may not include lang/a.h'
}

test_only_a_port_includes_its_files() {
	local header

	including runtime/kernel/cpu/z80/a.c runtime/core/cpu/z80/b.h
	expect_status 0
	for header in runtime/core/cpu/z80/b.h runtime/core/b_z80.def b_i386.h; do
		including runtime/core/a.c $header
		expect_status 1
		expect_stdout "runtime/core/a.c:1: only the port to its CPU may include $header"
	done
	including runtime/core/cpu/m68k/a.c runtime/core/cpu/z80/b.h
	expect_status 1
}
