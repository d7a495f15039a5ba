# SPDX-License-Identifier: GPL-2.0
# What the tests in torture/ have in common.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

is_long() {
	[[ -n ${LONG-} ]]
}

# by_length SHORT LONG: prints the one that applies.
by_length() {
	if is_long; then printf '%s\n' "$2"; else printf '%s\n' "$1"; fi
}

use_tormentor() {
	# shellcheck disable=SC2119 # it needs no settings
	DRIVER_NAME=tormentor use_driver
}

# Leaves a script named load, which does I/O, forks, faults and switches in several processes.
use_load() {
	use_fixtures threads family
	cat >load <<-'END'
		#!/bin/sh
		dd if=/dev/zero of=/tmp/load.$$ bs=4k count=200 conv=fsync status=none &
		./family >/dev/null &
		./threads 4 200 &
		head -c 200000 /dev/urandom | cksum >/dev/null
		ls -l /proc/self/ /sys/kernel >/dev/null
		wait
		rm /tmp/load.$$
	END
	chmod +x load
}

# Every source of events, and much of what handlers can use. It prints "armed", and then "counted".
readonly EVERYTHING='
	global hits, times, stacks%[100]
	probe perf.sw.page_faults.counter("faults") {}
	probe begin { println("armed") }
	probe kernel.function("vfs_write"), kernel.trace("sched_switch"), syscall.read, timer.ms(50),
	      process.begin { hits[probe_type()]++ }
	probe kernel.function("vfs_read").return { times <<< ktime_get_ns() - @entry(ktime_get_ns()) }
	probe process("./threads").function("hit").return {
		hits["faults"] += @perf("faults")
		call_end(@entry(call_begin()))
	}
	probe timer.profile.freq.hz(10) { stacks[backtrace(), ubacktrace()] = in_target() }
	probe netfilter.ip.local_out { hits[probe_type()]++ }
	probe end { println("counted") }'

# save_everything [OPTION...]: leaves all.$SAVED, which shows no globals at its end.
save_everything() {
	save all "$EVERYTHING" -DSTP_NO_OVERLOAD -DMAXSKIPPED=1000000 --no-global-var-display "$@"
}
