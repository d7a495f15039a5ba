# SPDX-License-Identifier: GPL-2.0
# Handlers that would never end, or would take all there is, in the middle of kernel code.

# shellcheck source=testsuite/torture.sh
source "$SOURCE/testsuite/torture.sh"

readonly HOT='kernel.trace("sched_switch")'

# ends_with MESSAGE HANDLER [OPTION...]: the run must stop by itself, with an error.
ends_with() {
	trace -DSTP_NO_OVERLOAD "${@:3}" "
		global a, s, n
		function endless(x) { return endless(x + 1) + endless(x) }
		probe $HOT { $2 }
		probe end { n = (0 in a) + strlen(s) + n }"
	expect_status 1
	expect_match stderr "$1"
}

test_endless_loops() {
	ends_with MAXACTION 'for (;;) try { a[0]++; error("again") } catch {}'
	ends_with MAXACTION 'while (1) s = sprintf("%1000s", s) =~ "^(.*a){20}$" ? "" : s' -DMAXACTION=1000000
}

test_runaway_recursion() {
	ends_with 'MAXNESTING|stack' 'a[0] = endless(0)' -DMAXNESTING=1000
}

test_full_arrays_and_huge_strings() {
	ends_with 'MAXMAPENTRIES' 'for (i = 0; i < 1000; i++) a[n++] = 1'
	ends_with 'STP_MAXMEMORY' 's = sprintf("%65000d", n); a[n++] = s . s' -DMAXSTRINGLEN=65536 -DSTP_MAXMEMORY=4096
}

test_divisions() {
	ends_with 'division by 0' 'least = 1 << 63; a[least / (n - 1)] = least % (n - 1); n = 5 / n'
}

test_more_memory_than_there_is() {
	ends_with 'not enough' 'a[n++] = sprint(n)' -DSTP_MAXMEMORY=67108864 -DSTP_RESERVE=67108864 \
		-DMAXMAPENTRIES=16777216 -DMAXSTRINGLEN=65536
	ends_with 'not enough' 'a[0]++; println(n)' -s 1024
}

test_a_costly_handler_is_shut_down() {
	use_fixtures threads
	trace -c './threads 2 1000000000' '
		global n
		probe kernel.function("__x64_sys_getppid") { for (i = 0; i < 20000; i++) n += strlen(execname()) }'
	expect_status 1
	expect_match stderr 'STP_NO_OVERLOAD|STP_OVERLOAD_THRESHOLD'
}
