# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the commands in this folder share.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=${here%/*/*}
# shellcheck source=testsuite/systemtap.sh
source "$top/testsuite/systemtap.sh"

[[ -d /usr/share/systemtap/examples ]] || die 'the examples are missing: apt install systemtap-doc'

use_debuginfo() {
	systemtap_setup
	systemtap_fetch_debuginfo
	use_kernel_debuginfo
}

# Sets $kernel and $wanted from: [--debuginfo] KERNEL [REGEX]
take_arguments() {
	if [[ ${1-} == --debuginfo ]]; then
		use_debuginfo
		shift
	fi
	[[ ${1-} == [0-9]* ]] || die "usage: $0 [--debuginfo] KERNEL [REGEX]"
	kernel=$1 wanted=${2-}
}

# rows FILE: those of a list in this folder whose first words match $wanted.
rows() {
	WANTED=$wanted awk '!/^#/ && NF && $1 ~ ENVIRON["WANTED"]' "$here/$1"
}

# choose_example PATH [WORD...]: sets $name, and $example to the end of a command line for it.
choose_example() {
	local own=/usr/share/${1%/*}/tapset

	# shellcheck disable=SC2034 # for the caller
	name=${1#*examples/}
	example=(-g -w)
	# Some examples keep tapsets of their own beside them.
	[[ -d $own ]] && example+=(-I "$own")
	example+=(-- "/usr/share/$1" "${@:2}")
}

# Leaves the messages in $errors.
build_example() {
	# shellcheck disable=SC2034 # for the caller
	errors=$("$SONDE_BUILD/sonde" -p4 -r "$kernel" "${example[@]}" 2>&1 >/dev/null </dev/null)
}

in_guest() {
	"$SONDE_BUILD/sonde-guest" run "$kernel" "$@" </dev/null
}

# Makes $work, with the workload in it, and serves a guest that nobody else uses. What its kernel
# logs goes to $work/console.
start_guest() {
	work=$(mktemp -d)
	trap 'kill "${server-}" 2>/dev/null; wait; rm -rf "$work"' EXIT
	cc -O2 -g -pthread -o "$work/workload" "$here/workload.c" || die 'cannot build the workload'
	export SONDE_GUESTS=$work/guests
	mkfifo "$work/ready"
	"$SONDE_BUILD/sonde-guest" serve "$kernel" </dev/null >"$work/ready" 2>>"$work/console" &
	server=$!
	read -r <"$work/ready" || die "there is no guest: $(<"$work/console")"
	cd "$work" || exit
}
