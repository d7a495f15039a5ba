# SPDX-License-Identifier: GPL-2.0
# needs-module: embedded C, and writes to the kernel
# Embedded C that uses the kernel's headers.
# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_c_in_a_kernel_probe() {
	trace -g -c 'sync' '
	%{
	#include <linux/fcntl.h>
	static char room[8];
	%}
	function name_of:string(task:long) %{
		struct task_struct *task = (struct task_struct *)STAP_ARG_task;

		kderef_string(STAP_RETVALUE, task->comm, sizeof(task->comm));
		if (kread(&task->tgid) != task_tgid_vnr(current) || !CONTEXT->kregs)
			STAP_ERROR("another task");
	%}
	function poke:long(address:long) %{
		kwrite((short *)STAP_ARG_address, 0x4142);
		STAP_RETVALUE = kderef(2, STAP_ARG_address);
	%}
	probe kernel.function("ksys_sync") {
		printdln(" ", name_of(%{ current %}), @const("O_CLOEXEC"), poke(%{ room %}))
		try { name_of(0) } catch (why) { println(why =~ "^read fault at 0x") }
		try { poke(0) } catch (why) { println(why) }
	}'
	expect_output 'sync 524288 16706' 1 'write fault at 0x0: a null pointer'
}

test_errors_in_c_are_shown_in_the_script() {
	printf 'function f() %%{\n\treturn;\n\tSTAP_RETURN(current->no_such);\n%%}\n' >bad.stp
	echo 'probe begin { f() }' >>bad.stp
	run sonde -r "$KERNEL" -g -p4 bad.stp
	expect_status 1
	grep -q '^bad.stp:3:[0-9]*: error: in embedded C: .*no_such' stderr || fail "$(cat stderr)"

	run sonde -r "$KERNEL" -g -p4 -e '%{ #include <linux/kallsyms.h> %}
		probe begin { println(%{ kallsyms_lookup_name("") %}) }'
	expect_status 1
	grep -q "uses 'kallsyms_lookup_name', which kernel .* does not export" stderr ||
		fail "$(cat stderr)"
}
