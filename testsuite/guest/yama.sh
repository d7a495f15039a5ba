# SPDX-License-Identifier: GPL-2.0
# The user runtime where Yama restricts ptrace.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_commands_can_be_probed_and_doctor_says_what_cannot() {
	use_fixtures family
	KERNEL='' save counter "$FAMILY"
	guest_shell <<-'EOF'
		scope=/proc/sys/kernel/yama/ptrace_scope
		trap "echo $(<"$scope") >$scope" EXIT
		for level in 1 2; do
			echo "$level" >"$scope"
			setpriv --bounding-set=-all sonde counter.so -c ./family 2>&1 || true
			setpriv --bounding-set=-all sonde doctor | grep -E '^.. +(ptrace|attach)|yama'
		done
	EOF
	sed -Ei 's/process [0-9]+/process N/; s/^ +//' stdout
	expect_output <<-'EOF'
	EOF
}
