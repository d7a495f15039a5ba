# SPDX-License-Identifier: GPL-2.0
# needs-module: it is about the user runtime
# The user runtime where Yama restricts ptrace.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_commands_can_be_probed_and_doctor_says_what_cannot() {
	use_fixtures family
	KERNEL='' save counter "$FAMILY"
	guest_shell <<-'EOF'
		scope=/proc/sys/kernel/yama/ptrace_scope
		trap "echo $(<"$scope") >$scope" EXIT
		export SONDE_CACHE=$PWD/cache
		echo 1 >"$scope"
		setpriv --bounding-set=-all sonde counter.so -c ./family
		setpriv --bounding-set=-all env PATH=/nowhere "$BUILD/sonde" doctor |
			grep -E '^.. +(ptrace|attach)|yama'
	EOF
	sed -i 's/^ *//' stdout
	expect_output armed '111 4' \
		'ok  ptrace    a command of our own can be traced and patched' \
		'no  attach    cannot trace and patch a running process: Operation not permitted' \
		'help: the sysctl kernel.yama.ptrace_scope is 1; set it to 0'
}
