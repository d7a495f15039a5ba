# SPDX-License-Identifier: GPL-2.0
# Runs for which the kernel has no memory.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

# From here on, allocations can be made to fail, in the tasks that are marked for it.
setup() {
	kernel_has FAILSLAB || skip 'only the debug kernel can make allocations fail'
	allow_in_kernel_log 'VM_FAULT_OOM leaked out' 'execmem: unable to allocate memory'
	guest_shell <<-'EOF'
		cd /sys/kernel/debug
		for kind in failslab fail_page_alloc; do
			echo 0 >$kind/verbose; echo N >$kind/ignore-gfp-wait; echo -1 >$kind/times
			echo Y >$kind/task-filter; echo 1 >$kind/interval; echo 0 >$kind/probability
		done
		echo N >fail_page_alloc/ignore-gfp-highmem; echo 0 >fail_page_alloc/min-order
	EOF
	expect_status 0
}

test_a_run_stops_when_memory_is_short() {
	save idle 'probe begin { println("armed") } probe timer.s(3600) { exit() } probe end { println("ended") }'
	guest_shell <<-'EOF'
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

# A failed allocation can leave the guest's 9p root broken for good, so these runs have one in tmpfs.
# Prints the files that it needs.
list_jail() {
	local programs=("$BUILD"/sonde{,-agent} /bin/sh)

	printf '%s\n' "${programs[@]}" "$PWD"/{threads,all.ko}
	ldd "${programs[@]}" | grep -o '/[^ ]* (' | cut -d ' ' -f 1 | sort -u
}

test_any_allocation_may_fail() {
	use_fixtures threads
	save_everything -DSTP_MAXMEMORY=16384
	list_jail >wanted
	by_length 10 300 >rounds
	guest_shell <<-'EOF'
		mkdir jail && mount -t tmpfs none jail && mkdir jail/{dev,proc,run,sys}
		trap 'umount -l jail' EXIT
		xargs -d '\n' cp --parents -t jail <wanted
		cp --parents -P "$BUILD/.sonde-source" jail
		for folder in dev proc sys; do mount --bind /$folder jail/$folder; done
		jailed() { chroot jail /bin/sh -c 'echo $0 >/proc/self/make-it-fail; exec "$@"' "$1" "$BUILD/sonde" "$PWD/all.ko" -T 0.1; }

		kinds=(/sys/kernel/debug/fail{slab,_page_alloc}) RANDOM=1 refused=0
		for ((i = $(<rounds); i > 0; i--)); do
			echo $((RANDOM % 3000 + 50)) >"${kinds[i % 2]}/interval"
			echo 100 >"${kinds[i % 2]}/probability"
			jailed 1 >/dev/null || ((++refused))
			echo 0 >"${kinds[i % 2]}/probability"
		done
		jailed 0
		expect_no_match /proc/modules ^all
		((refused > 0))
	EOF
	sort stderr | uniq -c
	expect_status 0
	expect_stdout armed counted
}
