# SPDX-License-Identifier: GPL-2.0
# What a handler can tell of the process that it runs in.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_a_process_is_seen_as_it_sees_itself() {
	local ids

	use_fixtures nap
	ids=$(by_runtime "$UID $EUID $(id -rg) $(id -g)" '0 0 0 0')
	trace -c "echo \$\$ \$(cut -d' ' -f5,6 /proc/\$\$/stat) >&2; env -i AB=2 A=x=y ./nap 20 1; true" '
		probe process("./nap").function("nap").return {
			printdln(" ", ppid(), pgrp(), sid())
			printdln(" ", execname(), pexecname(), uid(), euid(), gid(), egid())
			printdln("|", cmdline_str(), cmdline_arg(1), env_var("A"), env_var("ABC"))
			printdln(" ", ppfunc(), probefunc(), probe_type(), is_return(), user_mode())
			println(pid() == tid(), ppid() == target(), ns_pid() == pid(), ns_uid() == uid(),
				register("rip") == uaddr(), @entry(user_long(register("sp"))) == uaddr(),
				gettimeofday_ms() - @entry(gettimeofday_ms()) >= 20,
				local_clock_ms() - @entry(local_clock_ms()) >= 10, get_cycles() > @entry(get_cycles()))
		}
		probe begin { printdln(" ", user_mode(), registers_valid(), uaddr()) }'
	expect_status 0
	expect_stdout '0 0 0' "$(<stderr)" "nap sh $ids" './nap 20 1|20|x=y|' 'nap main uretprobe 1 1' 111111111
}

test_what_needs_the_kernel_is_refused_by_name_on_user() {
	local call able calls=('print('{'backtrace()','caller()','symname(1)','task_current()'}')'
		'print(kernel_'{'long(1)','string_utf16(1)','buffer_quoted(1, 1)'}')'
		'set_kernel_string(1, "")' 'printk(1, "")')

	use_fixtures nap
	for call in "${calls[@]}"; do
		trace -g -c './nap 1 1' "probe process.function(\"nap\") { $call }"
		expect_status 1
		call=${call#print(}
		[[ $call == set_* || $call == printk* ]] && able=kernel || able='kernel or bpf'
		expect_match stderr "error: '${call%%(*}' needs the $able runtime"
	done
}
