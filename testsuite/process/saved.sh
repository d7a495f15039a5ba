# SPDX-License-Identifier: GPL-2.0
# needs-module: the first release had no BPF
# The modules that commit 1587e5e saved still run. The first test on a new kernel builds them.
# timeout: 1800

# shellcheck source=testsuite/saved.sh
source "$SOURCE/testsuite/saved.sh"

test_language() {
	run_saved language rounds=4 -G name=somebody
	expect_output <<-'EOF'
		somebody 120 |0xff No such file or directory
		value ey 255
		caught
		n4 16
		n3 9
		tick 3
		tick 4
		50 1275 1 50 45
		value |-------------------------------------------------- count
		    0 |@@@@@@@@@@@@@@@@@@@                                19
		   20 |@@@@@@@@@@@@@@@@@@@@                               20
		   40 |@@@@@@@@@@@                                        11
		   60 |                                                    0

		unread["left",1]=2
	EOF
	run_saved error
	expect_status 1
	expect_stdout 'cleaning up'
	expect_match stderr '^<input>:2:25: error: division by 0$'
}

# Each line has the calls, the returns, and those whose value fits their own call. The kernel
# follows no more than 64 calls at once in these modules.
test_returns() {
	local depth

	depth=$(by_runtime 5000 60)
	run_saved returns -c "./program returns $depth"
	expect_output 'step_catch 4 4 4' "step_deep $depth $depth $depth" 'step_jump 4 2 2' \
		'step_plain 8 8 8' 'step_pointer 4 4 4' 'step_tail 4 4 4' 'step_thread 30 30 30' \
		'step_throw 4 2 2'
}

test_a_return_after_a_backtrace_on_user() {
	run_saved returns -c './program backtrace'
	expect_output 'step_backtrace 1 1 1'
}

test_values_markers_and_stacks() {
	run_saved values -c './program marks'
	expect_status 0
	expect_stderr
	expect_match <(head -n 1 stdout) '^marks\+0x0$'
	expect_match <(sed -n 2p stdout) '^main\+0x[0-9a-f]+$'
	expect_file <(tail -n 6 stdout) '3 first 10 program' 'serve marks main' 'serving 3 first' \
		'-4 second 11 program' 'serve marks main' 'serving -4 second'
}

test_samples() {
	run_saved samples -c './program faults'
	expect_status 0
	expect_stdout '16 faults in touch'
	expect_no_match stderr warning
}

# On the user runtime the handler runs later, and so may find one of the programs gone.
test_memory_is_read_in_a_sample_on_user() {
	run_saved late_read -c 'for i in $(seq 50); do ./program spin; done'
	expect_status 0
	expect_stdout spinning
}

test_scripts_of_the_commands() {
	run_saved latency -c './program marks'
	expect_status 0
	expect_match stdout '^function serve in /.*/program'
	expect_match stdout '^calls: 2, '
	run_saved calls -c './program marks'
	expect_status 0
	expect_match stdout '^path [0-9a-f]+ from 0, marks in .*: 1 calls'
	expect_match stdout '^path [0-9a-f]+ from [0-9a-f]{2,}, serve in .*: 2 calls'
	run_saved stat -c './program faults'
	expect_status 0
	# The first uprobe of a process takes a fault in the page where it steps.
	expect_match stdout "^region touch in .* 1 calls:.* page-faults=$(by_runtime 16 '1[67]')( |\$)"
	run_saved mem -c './program faults'
	expect_status 0
	expect_match stdout '^samples: 16 of page-faults .* at table .* from touch .*program.cc:[0-9]+$'
	run_saved profile -c './program spin'
	expect_status 0
	expect_match <(grep -A 1 ' : spin+0x' stdout) ' : main\+0x.*program.cc:[0-9]+$'
	expect_match stdout '^sample in program, process [0-9]+: [0-9]+ of cpu-clock$'
}
