# SPDX-License-Identifier: GPL-2.0
# Values are read from whatever describes them, and refused where they are not sure.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

expect_ticks() {
	trace -c ./ticks 'global k, m, wide, result, stack
		probe process.function("tick") { k += $k; m += $m->low; wide = $wide; stack = sprint_ubacktrace() }
		probe process.function("tick").return { result += $return }
		probe end { println(k, " ", m, " ", wide >> 40, " ", result, " ", stack =~ "outer.*main") }'
	expect_output '45 -10 1 2720 1'
}

test_split_dwarf_on_user() {
	local compiler version

	for compiler in gcc clang; do
		need "$compiler"
		for version in 4 5; do
			compile "$compiler" ticks.o meant/ticks.c -c -gsplit-dwarf "-gdwarf-$version"
			"$compiler" -o ticks ticks.o
			expect_ticks
		done
	done
}

test_sections_compressed_with_zstd_on_user() {
	compile gcc ticks meant/ticks.c -Wl,--compress-debug-sections=zstd
	expect_ticks
}

test_a_supplementary_file_of_dwarf_5_on_user() {
	need dwz
	compile gcc ticks meant/ticks.c
	compile gcc other meant/ticks.c -O1
	dwz -5 -m common.debug -M "$PWD/common.debug" ticks other
	expect_ticks
}

test_unwinding_by_debug_frame() {
	compile gcc ticks meant/ticks.c -fno-asynchronous-unwind-tables
	expect_ticks
}

test_a_program_that_bolt_rewrote_on_user() {
	local bolt

	bolt=$(compgen -c llvm-bolt | grep -xm1 'llvm-bolt\(-[0-9]*\)\?') || skip 'BOLT is not installed'
	compile gcc before meant/ticks.c -Wl,--emit-relocs
	"$bolt" before -o ticks --update-debug-sections >log 2>&1
	expect_ticks
	"$bolt" before -o ticks >log 2>&1
	trace -c ./ticks 'global n probe process.function("tick") { n++ }'
	expect_output n=10
}

test_a_program_of_32_bits() {
	compile gcc ticks meant/ticks.c -m32 || skip 'gcc cannot link 32-bit programs here'
	trace -c ./ticks 'global k, m, wide, result
		probe process.function("tick") { k += $k; m += $m->low; wide = $wide >> 40 }
		probe process.function("tick").return { result += $return }'
	if on_user_runtime; then
		expect_status 1
		expect_match stderr 'is 32-bit code, which the user runtime cannot probe'
	else
		expect_output k=45 m=-10 wide=1 result=2720
	fi
}

test_semaphores_under_each_linker() {
	local linker

	need_module 'way to raise a semaphore that the kernel cannot find'
	need ld.lld mold
	for linker in lld mold; do
		compile gcc "by-$linker" meant/guarded.c "-fuse-ld=$linker"
	done
	trace -c './by-lld && ./by-mold' \
		'probe process("./by-lld").mark("hit"), process("./by-mold").mark("hit") { println($arg1) }'
	expect_output 9 9
}

test_a_page_that_was_never_touched() {
	compile gcc unsure meant/unsure.c
	trace -c ./unsure 'global n probe process.function("first_of") { n++; println(user_string($text)) }
		probe end { println(n) }'
	expect_output hello 1
}

test_a_dropped_result_on_user() {
	need clang
	compile clang unsure meant/unsure.c
	trace -c ./unsure 'probe process.function("store").return { println($return) }'
	expect_status 1
	expect_match stderr "error: .*'store'"
	compile clang unsure meant/unsure.c -O0
	trace -c ./unsure 'probe process.function("store").return { println($return) }'
	expect_output 1005 1006
}

test_an_array_of_variable_length_on_user() {
	compile gcc unsure meant/unsure.c
	trace -c ./unsure 'probe process.function("cell") { println($m[1][2]) }'
	expect_status 1
	expect_match stderr 'error: .*run time'
}

test_another_calling_convention_on_user() {
	local compiler script='probe process.function("foreign") { println($a, " ", $b) }'

	for compiler in gcc clang; do
		need "$compiler"
		compile "$compiler" unsure meant/unsure.c
		trace -c ./unsure "$script"
		expect_output '50 8'
		# Nothing says where they are until the prologue has stored them.
		compile "$compiler" unsure meant/unsure.c -O0
		trace -c ./unsure "$script"
		expect_status 1
		expect_match stderr 'help: a .statement probe can read it'
	done
}

test_numbered_arguments_are_only_where_a_call_starts() {
	compile gcc ticks meant/ticks.c
	trace -c ./ticks 'global sum, why
		probe process.function("tick").return { sum += @entry(int_arg(1)) }
		probe process.function("outer").return { try { sum += int_arg(1) } catch (text) { why[text]++ } }
		probe process.statement("outer@ticks.c+4") { try { sum += int_arg(1) } catch (text) { why[text]++ } }
		probe end { println(sum); foreach (text+ in why) println(why[text], " ", text) }'
	expect_output 45 '10 a return has no arguments; use @entry()' \
		'10 arguments have numbers only where a call starts; use .call'
}

test_a_sample_has_only_the_stack_that_came_with_it_on_user() {
	compile gcc tall meant/tall.c
	run sonde profile --runtime=user --format=folded -c ./tall
	skip_if_perf_is_forbidden
	expect_status 0
	expect_match stdout '^tall;\[truncated\];tall;spin [0-9]+$'
	expect_no_match stdout 'busy_caller;tall;spin'
	expect_match stderr 'user stacks cut short'
}

test_a_result_that_rust_dropped_on_user() {
	need rustc
	cat >dropped.rs <<-'EOF'
		static mut SINK: i64 = 0;
		#[inline(never)]
		fn store(x: i64) -> i64 { unsafe { std::ptr::write_volatile(&mut SINK, x) }; x * 1000 }
		fn main() { store(std::env::args().count() as i64); }
	EOF
	rustc -g -O dropped.rs
	trace -c ./dropped 'probe process.function("dropped::store").return { println($return) }'
	expect_status 1
	expect_match stderr 'error: .*store'
}
