# SPDX-License-Identifier: GPL-2.0
# sonde trace in the kernel, and --under.
# shellcheck disable=SC2119 # the driver needs no settings here

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

test_kernel_calls_with_arguments_results_and_waits() {
	use_fixtures story
	ask trace --under syscall.clock_nanosleep 'hrtimer_nanosleep,schedule' -c ./story
	holds 'map(select(.depth < 2) | [.function, .depth, .object, .command]) ==
		[["sys_clock_nanosleep", 0, "kernel", "story"], ["hrtimer_nanosleep", 1, "kernel", "story"]]' \
		'row("hrtimer_nanosleep") | .ns >= 50e6 and (.arguments | test("^rqtp=(0x2faf080|50000000) "))' \
		'row("hrtimer_nanosleep").result | test("^(0x)?0$")' \
		'.[0].blocked_ns + .[0].preempted_ns > 0 and any(.function == "schedule" and .depth == 2)'
}

test_under_leads_from_a_program_into_the_kernel() {
	use_fixtures story
	ask trace --under nap 'syscall.*' --no-arguments -c ./story
	holds 'map([.function, .depth]) == [["nap", 0], ["sys_clock_nanosleep", 1]]'
}

test_the_whole_machine_is_without_sonde_itself() {
	ask trace vfs_read --all-processes -c 'sleep 0.3; exec cat /proc/version'
	holds 'any(.command == "cat") and all(.command != "sonde-agent")'
}

# Reads lines of a depth and a function. Prints, for each of the fixture's four ways to read, the
# tree that came most often: an interrupt or a preemption may get into any one of them.
usual_trees() {
	awk '{ sub(/\..*/, "", $2) } $1 == 0 { n++ } { tree[n] = tree[n] $1 " " $2 "\n" }
		END {
			for (way = 0; way < 4; way++) {
				best = ""
				for (i = n - 59 + way; i <= n; i += 4)
					if (++seen[tree[i]] > seen[best]) best = tree[i]
				printf "%s", best
			}
		}'
}

function_graph() {
	guest_shell <<-'EOF'
		work=$PWD
		[[ -e /sys/kernel/tracing/trace ]] || mount -t tracefs none /sys/kernel/tracing
		cd /sys/kernel/tracing
		trap 'echo nop >current_tracer; echo >set_graph_function; echo >set_ftrace_pid; echo 1 >tracing_on' EXIT
		echo 0 >tracing_on
		echo vfs_read >set_graph_function
		echo $$ >set_ftrace_pid
		echo function_graph >current_tracer
		for option in irqs cpu duration overhead; do echo 0 >"options/funcgraph-$option"; done
		bash -c 'echo $$ >set_ftrace_pid; echo 1 >tracing_on; exec "$0" reads' "$work/story"
		echo 0 >tracing_on
		cat trace
	EOF
	expect_status 0
	awk '/^ *[a-zA-Z_].*\(\)( \{|;)/ {
		depth = match($0, /[^ ]/); first = first ? first : depth
		sub(/\(.*/, "", $1); print (depth - first) / 2, $1 }' stdout
}

test_under_agrees_with_ftrace() {
	need_module 'way to probe all functions at once'
	kernel_has FUNCTION_GRAPH_TRACER || skip 'this kernel has no function graph'
	use_fixtures story
	use_driver
	in_guest insmod fixture.ko
	ask trace --under vfs_read --under vfs_write -d fixture.ko -c 'echo sleep 300 >/proc/fixture; exec ./story reads'
	in_guest sonde trace --runtime=kernel --under vfs_read --show-script >script
	in_guest rmmod fixture
	expect_match script 'module\("fixture"\).function\("\*"\).return.nested'
	expect_stderr 'sonde: in a guest, --under follows calls into a module only with -d MODULE.ko'
	holds 'row("fixture_sleep") | .object == "fixture" and .depth >= 3 and .blocked_ns + .preempted_ns >= 30e6'
	jq -r 'select(.command == "story") | "\(.depth) \(.function)"' stdout | usual_trees >ours
	function_graph >graph
	usual_trees <graph >theirs
	expect_equal "$(grep -c '^0 vfs_read$' ours)" 4
	expect_match ours ' version_proc_show$'
	expect_file ours <theirs
}

test_bpf_refuses_to_follow_everything() {
	on_bpf || skip 'only BPF refuses that'
	run sonde trace --vm="$KERNEL" --under vfs_read -c true
	expect_status 1
	expect_match stderr 'cannot probe all functions at once'
}
