# SPDX-License-Identifier: GPL-2.0
# The guard that each global gets.

test_guards() {
	run sonde -r "$KERNEL" -p2 -e '
		global constant = 1, counts, times, setting, started, seen, recent%[5], ticks
		function count() { counts[execname()]++ }
		probe kernel.function("vfs_read") {
			if (setting == constant) count()
			times <<< 1; started[tid()] = 1; recent[tid()]++
			if (seen++) next
		}
		probe timer.s(1) { setting = ++ticks; delete counts; println(@count(times)) }'
	sed -n '2,9s/:.*#//p' stdout >guards
	expect_file guards <<-EOF
		constant needs no lock
		counts sharded by CPU
		times sharded by CPU
		setting read under each CPU's lock
		started has its own lock
		seen has its own lock
		recent has its own lock
		ticks has its own lock
	EOF
}

test_entry_values_need_no_locals() {
	run sonde -r "$KERNEL" -p2 -e 'probe kernel.function("vfs_read").return { x = 1; println(@entry(x)) }'
	expect_status 1
	expect_match stderr "'x' does not exist yet when @entry is computed"
	run sonde -r "$KERNEL" -p2 -DMAXSTRINGLEN=65536 \
		-e 'probe kernel.function("vfs_read").return { println(@entry(pp()), @entry(pn())) }'
	expect_status 1
	expect_match stderr '@entry values take more than'
}
