# SPDX-License-Identifier: GPL-2.0
# sonde heap, on programs whose every allocation is known.

# shellcheck source=testsuite/heap.sh
source "$SOURCE/testsuite/heap.sh"

readonly FAMILY_FIGURES=(
	'of("by_malloc") == [300, 3, 1000, 10]'
	'of("by_calloc") == [210, 1, 210, 1]'
	'of("large") == [40 * 1048576, 1, 50 * 1048576, 2]'
	'of("before_realloc") == [0, 0, 50, 1]'
	'of("by_realloc") == [5000, 1, 5000, 1]'
	'of("by_reallocarray") == [300, 1, 330, 2]'
	'of("aligned") == [5433, 4, 65433, 5]'
	'all(.kind == "block")'
)
readonly OPERATOR_FIGURES=('of("by_new") == [4436, 4, 54572, 7]' 'of("after_throw") == [70, 1, 70, 1]')

# library NAME: prints its path.
library() {
	gcc -print-file-name="$1" | grep / || skip "$1 is not installed"
}

test_each_function_of_the_c_library_counts_once_on_user() {
	use_fixtures hoarder
	ask heap -c './hoarder family'
	expect_stderr
	heap_holds "${FAMILY_FIGURES[@]}" 'length == 12 and all(.leaked_bytes == .live_bytes)' \
		'row("by_calloc") | [.stack[].function][:3] == ["by_calloc", "family", "main"]' \
		"row(\"by_malloc\") | \"hoarder.c:\(.line)\" == \"$(line_of hoarder.c by_malloc)\""
}

test_c_library_through_fork_and_exec() {
	use_fixtures hoarder
	ask heap -c './hoarder offspring'
	heap_holds 'of("in_parent") == [1000, 1, 1000, 1]' 'of("in_child") == [200, 1, 200, 1]' \
		'of("before_exec") == [0, 0, 30, 1]' "${FAMILY_FIGURES[@]}"
}

test_mappings_that_are_cut_replaced_and_moved_on_user() {
	use_fixtures hoarder
	ask heap -c './hoarder mappings'
	heap_holds 'all(.kind == "mapping")' 'of("map") == [13 * 4096, 4, 19 * 4096, 4]' \
		'of("mappings") == [20 * 4096, 1, 20 * 4096, 1]'
}

test_threads_free_what_others_allocate_on_user() {
	use_fixtures hoarder
	ask heap -c './hoarder threads 100000'
	expect_stderr
	heap_holds 'of("in_thread") == [24, 1, 24 * 400000, 400000]'
}

test_operators_new_on_user() {
	build operators operators.cc
	ask heap -c ./operators
	heap_holds "${OPERATOR_FIGURES[@]}"
}

# check_allocator LIBRARY: a script hides the preload, so its probes come as it is mapped.
check_allocator() {
	use_fixtures hoarder
	build operators operators.cc
	printf '#!/bin/sh\nLD_PRELOAD=%s exec "$@"\n' "$1" >preloaded
	chmod +x preloaded
	ask heap -- ./preloaded ./hoarder family
	expect_stderr
	heap_holds "${FAMILY_FIGURES[@]}"
	ask heap -- ./preloaded ./operators
	heap_holds "${OPERATOR_FIGURES[@]}"
}

test_jemalloc_on_user() {
	local path

	path=$(library libjemalloc.so.2) || skip "$path"
	check_allocator "$path"
	ask heap -- ./preloaded ./hoarder jemalloc
	heap_holds 'of("by_jemalloc") == [900, 1, 990, 3]'
}

test_tcmalloc_on_user() {
	local path

	path=$(library libtcmalloc_minimal.so.4) || skip "$path"
	check_allocator "$path"
}

test_static_program_on_user() {
	build hoarder hoarder.c -static 2>/dev/null
	ask heap -c './hoarder family'
	heap_holds "${FAMILY_FIGURES[@]}"
	strip hoarder
	run sonde heap --runtime=user -c './hoarder family'
	expect_status 1
	expect_match stderr "no function named 'malloc'"
	expect_match stderr 'static and stripped'
}

test_every_stack_is_told_apart_on_user() {
	build hoarder hoarder.c -DWITH_FIBERS
	ask heap -c './hoarder stacks'
	expect_stderr
	heap_holds 'map(select(.function == "leaf" and .live_bytes >= 2000)) | length == 100 and
			all(.live_bytes == 2 * (999 + (.stack | map(select(.function == "descend")) | length)))' \
		'map(select(any(.stack[]; .function == "on_fiber"))) | map(.live_bytes) == [154]' \
		'map(select(.stack[1].function == "on_signal")) | map([.live_bytes, .stack[-1].function]) == [[20, "_start"]]'
	ask heap -c './hoarder deep'
	expect_match stderr '1 stack cut short'
	heap_holds '.[0].stack[-1].truncated'
}

test_lines_of_python_are_told_apart_on_user() {
	/usr/bin/python3 -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' ||
		skip 'there is no Python whose frames can be read'
	cat >keep.py <<-'EOF'
		def first(): return bytearray(300000)
		def second(): return bytearray(500000)
		first(), second(), first()
	EOF
	ask heap -- /usr/bin/python3 -IS keep.py
	holds 'map(select(any(.stack[]; .function == "first")).total_bytes) | add | within(600000; 601000)' \
		'map(select(any(.stack[]; .function == "second")).total_bytes) | add | within(500000; 501000)'
}

# Of the 200,000 blocks, one in 64 is taken. The bounds lie 8 standard deviations away.
test_sample_gives_an_estimate_on_user() {
	use_fixtures hoarder
	ask heap --period=4096 -c './hoarder many'
	heap_holds '.[0] | .period == 4096 and .live_bytes == 64 * .live_allocations and .live_bytes % 4096 == 0' \
		'.[0] | (.live_allocations | within(80000; 120000)) and (.total_allocations | within(171000; 229000))'
	ask heap --period=4096 -c './hoarder family'
	heap_holds 'of("large") == [40 * 1048576, 1, 50 * 1048576, 2]' 'of("by_realloc") == [5000, 1, 5000, 1]'
}

test_running_process_on_user() {
	local target

	use_fixtures hoarder
	./hoarder serve >said &
	target=$!
	eventually test -s said
	start sonde heap --runtime=user --format=json -v -x "$target"
	eventually grep -q 'All probes are armed' stderr
	touch gate
	eventually grep -q 'done' said
	interrupt
	kill "$target"
	expect_status 0
	heap_holds 'length == 1' 'of("by_malloc") == [300, 3, 1000, 10]' '.[0].leaked_bytes == 0'
}

test_views_of_a_recording_on_user() {
	use_fixtures hoarder
	ask_for text heap --record family.rec --by=function --rows=3 -c './hoarder family'
	expect_stdout <<-EOF
		40.0 MiB live in 11 allocations, of 50.1 MiB made in 22 allocations
		40.0 MiB leaked: not freed when its process exited

		    LIVE  COUNT     TOTAL  COUNT  FUNCTION
		40.0 MiB      1  50.0 MiB      2  large in hoarder
		5.31 KiB      4  63.9 KiB      5  aligned in hoarder
		4.88 KiB      1  4.88 KiB      1  by_realloc in hoarder
		... and 3 more rows; --rows=N shows more
	EOF
	run sonde report family.rec --format=folded
	expect_match stdout '^hoarder;_start;.*;main;family;by_malloc 300$'
	run sonde report family.rec --format=folded --total
	expect_match stdout ';by_malloc 1000$'
	run sonde report family.rec --format=svg
	expect_match stdout 'large in .*: 40.0 MiB'
	run sonde report family.rec family.rec --format=json --by=process
	holds 'length == 1 and (.[0] | .process == "hoarder" and .live_allocations == 22)'
	run sonde report family.rec --by=thread
	expect_status 1
	expect_match stderr 'belongs to no one thread'
	ask heap --record offspring.rec --by=function -c './hoarder offspring'
	run sonde diff family.rec offspring.rec
	expect_match stdout '\+1000 B.*in_parent'
}

test_pprof_has_what_is_live_and_the_total_on_user() {
	need go
	use_fixtures hoarder
	ask_for pprof heap -o heap.pprof -c './hoarder family'
	run go tool pprof -top -nodefraction=0 -unit=B heap.pprof
	expect_match stdout '^Type: inuse_space'
	expect_match stdout '^ *300B .* by_malloc$'
	run go tool pprof -top -nodefraction=0 -sample_index=alloc_objects heap.pprof
	expect_match stdout '^ *10 .* by_malloc$'
	expect_match stdout '^ *1 .* before_realloc$'
}

# valgrind would have the C and C++ libraries free what they hold, which they do not do alone.
agrees_with_valgrind() {
	local bytes blocks

	valgrind --run-libc-freeres=no --run-cxx-freeres=no --undef-value-errors=no --log-file=log "$@" >/dev/null
	read -r bytes blocks < <(tr -d , <log | sed -nE 's/.*in use at exit: ([0-9]+) bytes in ([0-9]+) blocks/\1 \2/p')
	((bytes > 0)) || fail "$1 leaks nothing"
	ask heap -- "$@"
	holds "map(select(.kind == \"block\")) | [(map(.leaked_bytes) | add), (map(.live_allocations) | add)] == [$bytes, $blocks]"
}

test_real_programs_leak_what_valgrind_says_on_user() {
	need valgrind sqlite3
	export LC_ALL=C.UTF-8
	agrees_with_valgrind ls -lR "$SOURCE/runtime"
	agrees_with_valgrind sqlite3 -init /dev/null :memory: 'create table t as with recursive n(i) as
		(select 1 union all select i + 1 from n limit 2000) select i, hex(i) from n; select count(*) from t'
}

test_options_that_make_no_sense_on_user() {
	local options

	while IFS='|' read -r -a options; do
		run sonde heap --runtime=user "${options[0]}" -c true
		expect_status 1
		expect_match stderr "${options[1]}"
	done <<-'EOF'
		--period=2000000|at most 1048576 bytes
		--by=command|belongs to no one thread
		--module=a"b|as lsmod shows it
		--kernel|needs? the kernel
	EOF
}
