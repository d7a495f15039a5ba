# SPDX-License-Identifier: GPL-2.0
# What process points resolve to, and what is said of those that cannot be had. Nothing runs.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

setup() {
	KERNEL=6.12
	need_guest
}

# says POINT BODY LINE...: the messages, without their source lines and our folder.
says() {
	run sonde -r "$KERNEL" -p2 -e "probe $1 { $2 }"
	sed -E "/^ +[0-9]* \|/d; s/^<input>:1:[0-9]+: //; s|$PWD/||g" stderr >said
	expect_file said "${@:3}"
}

# lists POINT LINE...
lists() {
	sonde -r "$KERNEL" -L "$1" | sed "s|$PWD/||g" >listed
	expect_file listed "${@:2}"
}

test_glob_for_lib64_finds_debians_libraries() {
	[[ -e /usr/lib/x86_64-linux-gnu/libc.so.6 ]] || skip 'libraries are not laid out as on Debian'
	run sonde -r "$KERNEL" -l 'process("/lib*/libc.so.*").function("getppid")'
	expect_match stdout '^process."/usr/lib/x86_64-linux-gnu/libc.so.6"'
	says 'process("/opt*/libc.so.6").function("getppid")' next \
		"error: no program or library matches '/opt*/libc.so.6'"
}

test_markers() {
	local t='process("./t")'

	compile gcc t marks.c
	lists "$t"'.provider("f*").mark("[r-t]eal")' \
		'process("t").provider("fixture").mark("real") $arg1:long'
	says "$t"'.mark("widhts")' next "error: no marker in 't' matches 'widhts'" \
		"  help: did you mean 'widths'?"
	says "$t"'.provider("other").mark("real")' next \
		"error: no marker of 'other' in 't' matches 'real'" "  help: its provider is 'fixture'"
	strip t
	says "$t"'.mark("memory")' 'println($arg1)' \
		"error: cannot read '\$arg1' at process(\"t\").mark(\"memory\"): it lies at 'pair', and 't' has no symbol of that name"
	objcopy --dump-section .note.stapsdt=notes t
	truncate -s -8 notes
	objcopy --update-section .note.stapsdt=notes t
	says "$t"'.mark("*")' next "error: the notes on the markers of 't' are damaged"
	compile gcc t fib.c
	says "$t"'.mark("*")' next "error: there are no markers in 't'" \
		'  help: for those of its libraries, put .library("*") before .mark'
}

test_plt() {
	local t='process("./t")'

	compile gcc t imports.c -fno-builtin
	lists "$t"'.plt("str*").return' 'process("t").plt("str'{len,tol}'").return $return:long'
	says "$t"'.plt("strlem")' next "error: no PLT entry in 't' matches 'strlem'" \
		"  help: did you mean 'strlen'?"
	says "$t"'.plt("_setjmp").return' next \
		"error: the return of '_setjmp' cannot be probed: it keeps its return address, to return there again"
	compile gcc t imports.c -fno-builtin -fno-plt
	says "$t"'.plt("strlen")' next "error: no PLT entry in 't' matches 'strlen'" \
		'  help: the calls bypass the PLT, as with -fno-plt; probe .library("*").function("strlen")'
}

test_paths() {
	mkdir bin
	compile gcc bin/one fib.c
	cp bin/one bin/two
	ln -s one bin/link
	printf '#!/usr/bin/env -S A=1 two -x\n' >bin/script
	chmod +x bin/script
	PATH=$PWD/bin:$PATH
	lists 'process("bin/*").begin' 'process("bin/'{one,two}'").begin'
	lists 'process("link").thread.end' 'process("bin/one").thread.end'
	lists 'process("script").end' 'process("bin/two").end'
	says 'process("tw*").begin' next "error: no program or library matches 'tw*'" \
		'  help: a wildcard is not looked up in PATH'
	compile gcc libplugin.so plugin.c -DPLUGIN -shared -fPIC
	says 'process("./libplugin.so").begin' next \
		"error: 'libplugin.so' is a library, which no process runs as its program" \
		'  help: name a program, or leave the path out'
	says 'process(0).syscall' next 'error: there is no process 0'
}

test_places_that_are_no_functions() {
	compile gcc t clone.c
	says 'process("./t").function("pick.isra.0.cold")' next \
		"error: 'pick.isra.0.cold' is not a function, but a piece that one jumps to" \
		"  help: probe 'pick'"
	says 'process("./t").insn' next 'error: processes cannot be single-stepped' \
		'  help: probe each line with .statement("*@*:*"), or sample'
}

test_split_function_warns_of_early_returns() {
	cat >t.c <<-'EOF'
		volatile int sink;
		#define WORK sink += n; sink *= n; sink ^= n; sink -= n; sink |= n; sink &= n;
		static void halved(int n) { if (__builtin_expect(n < 5, 1)) return; WORK WORK WORK WORK WORK WORK }
		int main(int argc, char **argv) { halved(argc); halved(argc + sink); halved(sink); }
	EOF
	gcc -O2 -o t t.c
	says 'process("./t").function("halved")' next \
		"warning: the start of 'halved' is inlined in its callers, so calls that return early are not seen"
}

test_callees() {
	local t='process("./t")' i

	compile gcc t tail.c
	says "$t"'.function("a").callees(0)' next 'error: the depth of .callees must be from 1 to 16'
	says "$t"'.function("b").callee("main")' next "error: 'b' makes no such call that can be probed" \
		"  help: only direct calls within 't' count"
	says "$t"'.function("main").callees(2)' next
	echo 'volatile int sink; __attribute__((noipa)) void f0(void) {} int main(void) {}' >t.c
	for i in {1..14}; do
		echo "__attribute__((noipa)) void f$i(void) { f$((i - 1))(); f$((i - 1))(); sink++; }"
	done >>t.c
	gcc -O2 -g -o t t.c
	says "$t"'.function("f14").callees(14)' next "error: more than 5000 paths of calls start at 'f14'" \
		'  help: give .callees a smaller depth'
}

test_marker_with_an_unreadable_operand() {
	cat >t.c <<-'EOF'
		#include <sys/sdt.h>
		int main(void) { __asm__(STAP_PROBE_ASM(fixture, odd, 8@%st(1))); }
	EOF
	gcc -o t t.c
	says 'process("./t").mark("odd")' 'println($arg1)' \
		"error: cannot read '\$arg1' at process(\"t\").mark(\"odd\"): its operand, '8@%st(1)', is of a kind that cannot be read"
}

test_version_that_the_function_lacks() {
	echo 'V1 { global: one; }; V2 { global: two; };' >versions
	echo 'void one(void) {} void two(void) {}' |
		gcc -shared -fPIC -Wl,--version-script=versions -o libt.so -xc -
	says 'process("./libt.so").function("one@V2")' next "error: no function of 'libt.so' matches 'one@V2'"
}
