# SPDX-License-Identifier: GPL-2.0
# Registers, arguments and memory, as only the kernel sees them.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"


test_address_spaces_and_kernel_arguments() {
	use_fixtures memory
	trace -c 'sh -c "./memory device >/dev/null"' "$ATTEMPT"'
	probe process("./memory").function("show") {
		@attempt(kernel_string(pointer_arg(2)))
		@attempt(user_string(pointer_arg(5) + 4))
		@attempt(user_char_error(pointer_arg(6)))
	}
	probe kernel.function("do_futex") {
		if (execname() == "memory" && uint_arg(7) == 0x5eed)
			printdln(" ", int_arg(3), user_mode(), __user_register(9) == 0x5eed,
				 register("rip") - __symbol("do_futex") <= 4)
	}'
	expect_output 'read fault at X: a user address, where a kernel one is needed' \
		'read fault at X: not mapped, or not paged in' 'read fault at X: device memory' '1 0 1 1'
}

test_writing_to_the_kernel_from_a_program() {
	need_module 'way to change the kernel'
	use_fixtures memory
	trace -g -c 'sh -c "./memory device >/dev/null; dmesg | grep -c \"sonde says $$\" >&2"' "$ATTEMPT"'
	probe process("./memory").function("show") {
		@attempt(sprint(set_kernel_char(pointer_arg(2), 0) + 0))
		printk(6, sprintf("sonde says %d", target()))
	}'
	expect_status 0
	expect_stderr 1
	expect_stdout 'write fault at X: a user address, where a kernel one is needed'
}

test_writing_to_the_kernels_logs() {
	need_module "way to write to the kernel's logs"
	allow_in_kernel_log 'Comm: sync, stack at ' '\]  \w+\+0x\w+/0x\w+ \[kernel\]'
	trace -g -c 'sh -c "sync; dmesg | grep -A 1 Comm:.sync, | tail -n 2 >&2
		grep -o \"from $$.*\" /sys/kernel/tracing/trace >&2"' '
	probe kernel.function("ksys_sync") {
		if (ppid() == target() || pid() == target()) {
			dump_stack()
			ftrace(""); ftrace(sprintf("from %d: 100%%s", target()))
		}
	}'
	expect_status 0
	expect_match stderr 'Comm: sync, stack at kernel.function."ksys_sync'
	expect_match stderr '\]  ksys_sync\+0x'
	expect_match stderr '^from [0-9]+: 100%s$'
}

test_variables_of_a_module_that_comes_and_goes() {
	trace -c 'sh -c "modprobe brd rd_nr=3 && sync && rmmod brd && sync"' '
	probe begin, kernel.function("ksys_sync") {
		try { println(kernel_int(__symbol("brd:rd_nr"))) } catch (why) { println(why) }
	}'
	expect_output "module 'brd' is not loaded" 3 "module 'brd' is not loaded"
}
