# SPDX-License-Identifier: GPL-2.0
# What the benchmarks in the 6.1 guest have in common. They work in a folder of their own, where
# JOB.stp and JOB.bt are the scripts, and $tools are those that can run here. SystemTap is left out
# until `testsuite/bench/startup --systemtap` has fetched its debuginfo.

export LC_ALL=C
unset SONDE_GUESTS MAKEFLAGS MAKELEVEL MFLAGS

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=testsuite/systemtap.sh
source "$top/testsuite/systemtap.sh"
PATH=$SONDE_BUILD:$PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

tools=(sonde)
! systemtap_has_debuginfo || tools+=(systemtap)
! command -v bpftrace >/dev/null || tools+=(bpftrace)
[[ -z ${BENCH_TOOLS-} ]] || read -ra tools <<<"$BENCH_TOOLS"

has_tool() {
	[[ " ${tools[*]} " == *" $1 "* ]]
}

# compile_for_systemtap JOB [OPTION...]
compile_for_systemtap() {
	has_tool systemtap || return 0
	systemtap_setup
	"${stap[@]}" -w -p4 -m "stap_$1" -DSTP_NO_OVERLOAD "${@:2}" "$1.stp" >/dev/null
}

# compile JOB [OPTION...]: Sonde keeps its check for overload, with a limit that a loop cannot reach.
compile() {
	sonde -r 6.1 -w -p4 -m "sonde_$1" -DSTP_OVERLOAD_THRESHOLD=2000000000 "${@:2}" "$1.stp" >/dev/null
	compile_for_systemtap "$@"
}

# under TOOL JOB COMMAND [OPTION...]: for the guest.
under() {
	case $1 in
	none) $3 ;;
	sonde) sonde "sonde_$2.ko" "${@:4}" -c "$3" ;;
	systemtap) staprun "${@:4}" -c "$3" "stap_$2.ko" ;;
	bpftrace) bpftrace "$2.bt" "${@:4}" -c "$3" ;;
	esac
}

# Runs the commands on stdin in a guest, in a copy of this folder: SystemTap's uprobes do not work
# on an overlay.
in_guest() {
	{
		declare -f under
		echo "set -eu; cp -r . /tmp/copy; mount -t tmpfs none $work; cd $work; cp -r /tmp/copy/. ."
		cat
	} >commands
	sonde-guest run 6.1 bash -c "$(<commands)"
}

# The same on one CPU, where a nanosecond is an instruction.
in_counting_guest() {
	SONDE_GUEST_CPUS=1 SONDE_GUEST_QEMU='-icount shift=0,sleep=off' in_guest
}

# list_functions COUNT: functions that every tool can probe, and that an idle guest never calls.
list_functions() {
	sonde-guest run 6.1 cat /sys/kernel/tracing/available_filter_functions | sort | uniq -u >traceable
	sonde -r 6.1 -l 'kernel.function("*").return' | cut -d '"' -f 2 | sort | uniq -u |
		comm -12 - traceable | grep -E '^(xfrm|tcp|udp|ip6|ipv6|inet6?|acpi|pci|dm|bpf|regmap|clk)_[a-z0-9_]*$' |
		grep -v '^bpf\|_idle\|acpi_pm' | sed -n "1,$1p"
}
