# SPDX-License-Identifier: GPL-2.0
# What the tests of the user runtime inside a program have in common.
# shellcheck disable=SC2034 # for the tests

inside() {
	run sonde --runtime=user "${@:1:$#-1}" -e "${!#}"
}

# start_target COMMAND...: leaves its id in $target.
start_target() {
	"$@" >said &
	target=$!
	eventually grep -qs ready said
}

start_busy() {
	cp "$FIXTURES/restless" .
	start_target ./restless busy
}

end_busy() {
	touch gate
	wait "$target" || fail "the program ended with status $?"
	expect_file said ready 'done'
}

need_attach() {
	local scope=/proc/sys/kernel/yama/ptrace_scope

	[[ $EUID == 0 || ! -e $scope || $(<$scope) == 0 ]] || skip 'Yama forbids attaching'
}

is_untraced() {
	grep -q '^TracerPid:.0$' "/proc/$target/status"
}

# tracer_of CONSOLE
tracer_of() {
	pgrep -P "$(pgrep -P "$1" sonde-agent)" sonde-tracer
}
