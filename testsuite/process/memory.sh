# SPDX-License-Identifier: GPL-2.0
# Registers, arguments, and reading and writing the memory of a process.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_reading_a_process() {
	local ratio='fp_to_string(__register(17), 1)'

	! on_bpf || ratio='"2.5"' # it cannot read vector registers
	use_fixtures memory
	trace -DMAXSTRINGLEN=8192 -c ./memory "$ATTEMPT"'
	probe process("./memory").function("show") {
		n = pointer_arg(1); text = pointer_arg(2); edge = pointer_arg(5)
		printdln(" ", user_char(n), user_short(n), user_ushort(n), user_int(n), user_long(n),
			 user_int8(n), user_uint8(n), user_uint16(n), user_uint32(n), user_int64(n))
		printdln(" ", user_string(text), user_string_n(text, 3), user_string_quoted(text),
			 user_string_n_quoted(text, 4), user_string_n_quoted(text, 9, 8))
		printdln(" ", user_buffer_quoted(n + 7, 6, 30), user_buffer_quoted(n + 8, 5, 8))
		printf("%#.3m %#.2M %s\n", text, n, sprintf("%#5.3m %#.*M", text, 3, n))
		printdln(" ", user_string_utf16(pointer_arg(3)), user_string_utf32(pointer_arg(4)),
			 kernel_or_user_string_quoted_utf16(pointer_arg(3)))
		@attempt(user_string_utf16(pointer_arg(3) + 10))
		printdln(" ", user_string(edge), user_string_n(edge + 4, 4), user_int(edge + 5),
			 strlen(user_string(edge - 4090)))
		@attempt(user_string(edge + 4))
		@attempt(user_long_error(edge + 1))
	}
	probe process("./memory").function("sum") {
		printdln(" ", int_arg(1), uint_arg(2), long_arg(3), s64_arg(6), s32_arg(7), u64_arg(8))
		printdln(" ", register("edi"), u_register("edi"), register("r8"), register("cx"),
			 user_mode(), registers_valid(), '"$ratio"')
		@attempt(register("eyes"))
		@attempt(int_arg(0))
	}
	probe process("./memory").function("sum").return {
		printdln(" ", returnval(), returnstr(2), @entry(int_arg(7)))
	}'
	expect_status 0
	expect_stderr </dev/null
	grep -qx 4294967314 stdout || fail 'the program was disturbed'
	sed -i '/^4294967314$/d; s/, or not paged in$//' stdout
	expect_stdout <<-'END'
		-2 -2 65534 -2 -2 -2 254 65534 4294967294 -2
		tab	here tab "tab\there" "tab\t" "tab"...
		"\377a\0b\0007" "a\0"...
		tab feff   tab feffff
		é😀! é😀! "\u00E9\U0001F600!"
		invalid UTF-16 character U+D800 at X
		end more 0 4093
		read fault at X: not mapped
		read fault at X: not mapped
		-1 4294967294 3 6 -7 8
		-1 4294967295 5 4 1 1 2.5
		there is no register named 'eyes'
		there is no argument 0
		4294967314 0x100000012 -7
	END
}

test_changing_a_process() {
	need_module 'writes to a program'
	use_fixtures memory
	trace -g -c './memory change >&2' "$ATTEMPT"'
	probe process("./memory").function("change") {
		room = pointer_arg(1)
		set_user_long(room, 0x6868686868686868); set_user_int(room, 0x69696969)
		set_user_short(room, 0x6a6a); set_user_char(room, 0x6b)
		set_user_string(room + 16, "long text"); set_user_string_n(room + 16, 3, "cut here")
		@attempt(sprint(set_user_char(pointer_arg(2), 0) + 0))
		raise(0); raise(10)
	}
	probe process("./memory").function("sum") { set_uint_arg(2, 100); set_long_arg(8, 1000) }
	probe process("./memory").function("sum").return { set_returnval(-returnval()) }
	probe begin {
		start = ktime_get_ns(); mdelay(50); udelay(50000)
		println(ktime_get_ns() - start >= 100000000)
	}'
	expect_status 0
	sed -i 's/, or still to be copied on write$//' stdout
	expect_stdout 1 'write fault at X: read-only'
	expect_stderr read-only 'kjiihhhh cut 1' -1112
}

test_variables_of_programs_libraries_and_threads() {
	local file=$SOURCE/testsuite/fixtures/thread_variables.c script='' name

	cc -O2 -g -fPIC -shared -DLIBRARY -o libpie.so "$file"
	cc -O2 -g -fPIC -shared -DLIBRARY -ftls-model=initial-exec -o libfixed.so "$file"
	cc -O2 -g -pthread -fPIE -pie -o pie "$file" ./libpie.so
	cc -O2 -g -pthread -no-pie -o fixed "$file" ./libfixed.so
	for name in pie fixed; do
		script+='
		probe process("./libNAME.so").function("in_library") { print($library_global, " ") }
		probe process("./libNAME.so").function("in_library").return {
			print($library_own, " ")
		}
		probe process("./NAME").function("in_program") {
			printdln(" ", $program_global, $program_own,
				 @var("library_global", "./libNAME.so"),
				 @var("library_own", "./libNAME.so"))
		}'
		script=${script//NAME/$name}
	done
	trace -c 'sh -c "./pie && ./fixed"' "$script"'
	probe begin {
		try { println(@var("program_global", "./pie")) } catch (why) {
			println(why =~ "/pie. is not loaded in this process$|not run in the probed process$")
		}
	}'
	expect_output 1 '41 101 42 201 41 101' '41 102 42 202 41 102' \
		'41 101 42 201 41 101' '41 102 42 202 41 102'
}
