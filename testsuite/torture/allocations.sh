# SPDX-License-Identifier: GPL-2.0
# needs-module: it makes the module's allocations fail
# Runs for which the kernel has no memory.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

# Leaves a script named allow-failures. After it, allocations can fail in tasks that are marked for it.
setup() {
	kernel_has FAILSLAB || skip 'only the debug kernel can make allocations fail'
	cat >allow-failures <<-'EOF'
		cd /sys/kernel/debug
		for kind in failslab fail_page_alloc; do
			echo 0 >$kind/verbose; echo N >$kind/ignore-gfp-wait; echo -1 >$kind/times
			echo Y >$kind/task-filter; echo 1 >$kind/interval; echo 0 >$kind/probability
		done
		echo N >fail_page_alloc/ignore-gfp-highmem; echo 0 >fail_page_alloc/min-order
	EOF
}

test_a_run_stops_when_memory_is_short() {
	allow_in_kernel_log 'VM_FAULT_OOM leaked out'
	save idle 'probe begin { println("armed") } probe timer.s(3600) { exit() } probe end { println("ended") }'
	guest_shell <<-'EOF'
		sh -e allow-failures
		for short in sonde sonde-agent; do
			start sonde idle.ko
			eventually grep -q armed stdout
			echo 1 >"/proc/$(pgrep -nx $short)/make-it-fail"
			echo 3 >/sys/kernel/debug/failslab/times
			echo 100 >/sys/kernel/debug/failslab/probability
			kill -INT "$pid"
			eventually grep -q ended stdout
			finish
			echo "$status $(</sys/kernel/debug/failslab/times)"
		done
	EOF
	expect_stdout '0 0' '0 0'
}

# Prints the files that a root of its own must have.
list_jail() {
	local programs=("$BUILD"/sonde{,-agent} /bin/bash)

	printf '%s\n' "${programs[@]}" "$PWD"/{threads,all.ko,runs}
	ldd "${programs[@]}" | grep -o '/[^ ]* (' | cut -d ' ' -f 1 | sort -u
}

# The kernel reports some failures at length, and one in 9p can break the guest's root for good. So
# the guest is private, and the runs have a root in tmpfs. A WARNING or a BUG still fails the test.
test_any_allocation_may_fail() {
	use_fixtures threads
	save_everything -DSTP_MAXMEMORY=16384
	cat >runs <<-'EOF'
		sonde=("$BUILD/sonde" "${0%/*}/all.ko" -T 0.1) kinds=(/sys/kernel/debug/fail{slab,_page_alloc})
		RANDOM=1 refused=0
		for ((i = 0; i < $1; i++)); do
			echo $((RANDOM % 3000 + 50)) >"${kinds[i % 2]}/interval"
			echo 100 >"${kinds[i % 2]}/probability"
			(echo 1 >/proc/self/make-it-fail && exec "${sonde[@]}") >/dev/null || ((++refused))
			echo 0 >"${kinds[i % 2]}/probability"
		done
		"${sonde[@]}"
		((refused > 0)) && [[ $(</proc/modules) != *all* ]]
	EOF
	list_jail >wanted
	private_guest
	guest_shell <<-EOF
		sh -e allow-failures
		mkdir jail && mount -t tmpfs none jail && mkdir jail/{dev,proc,run,sys}
		xargs -d '\\n' cp --parents -t jail <wanted
		cp --parents -P "\$BUILD/.sonde-source" jail
		for folder in dev proc sys; do mount --rbind /\$folder jail/\$folder; done
		exec chroot jail /bin/bash -e "\$PWD/runs" $(by_length 10 100)
	EOF
	expect_status 0
	expect_stdout armed counted
}
