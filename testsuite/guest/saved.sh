# SPDX-License-Identifier: GPL-2.0
# needs-module: the first release had no BPF
# The modules that commit 1587e5e saved still run. The first test on a new kernel builds them.
# timeout: 1800

# shellcheck source=testsuite/saved.sh
source "$SOURCE/testsuite/saved.sh"

test_probes_in_the_kernel() {
	run_saved kernel -c './program marks; cat /proc/systemtap/old_kernel/answer'
	expect_output '__x64_sys_getpgid do_syscall_64 1' '__x64_sys_getpgid 1 1' 'close(12345)' \
		'close = -9 (EBADF)' 'exit 1' 42
}
