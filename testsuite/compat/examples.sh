# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the commands in this folder share.

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
top=${here%/*/*}
# shellcheck source=testsuite/systemtap.sh
source "$top/testsuite/systemtap.sh"

export SONDE_BUILD

# Sets $share to the usr/share of sid's examples, and $version to their version.
use_examples() {
	local folder

	folder=$("$here/fetch" examples) || die 'cannot fetch the examples from Debian sid'
	# shellcheck disable=SC2034 # for the caller
	share=$folder/usr/share version=$(<"$folder/version")
}

# Sets $stap to the SystemTap that is installed, and gives it and Sonde the DWARF of 6.1.
use_installed_systemtap() {
	systemtap_setup
	systemtap_fetch_debuginfo
	use_kernel_debuginfo
}

# Keeps, of the kernel's -dbg package, vmlinux and the modules that the examples probe.
use_debuginfo() {
	local release folder

	release=$("$SONDE_BUILD/sonde-guest" find "$kernel" release) || die "there is no kernel $kernel"
	folder=$SONDE_BUILD/systemtap-sid/debuginfo-$release
	export SONDE_DEBUGINFO_PATH=$folder
	[[ ! -d $folder ]] || return 0
	rm -rf "$folder.new"
	mkdir -p "$folder.new"
	(
		cd "$folder.new" && apt-get -qq download "linux-image-$release-dbg" &&
			dpkg-deb --fsys-tarfile ./*.deb |
			tar -x --strip-components=4 --wildcards './usr/lib/debug/boot/*' \
				'*/'{autofs4,btrfs,ext4,nfs,nfsv4,nfsd,scsi_mod,sd_mod,st,sunrpc,xfs}.ko &&
			rm ./*.deb
	) >&2 || die "cannot download linux-image-$release-dbg"
	mv "$folder.new" "$folder"
}

# Sets $stap to sid's SystemTap, which runs on sid's libraries and builds for $kernel.
use_oracle() {
	local root libraries file

	root=$("$here/fetch" program) || die 'cannot fetch SystemTap from Debian sid'
	libraries=$root/usr/lib/$(cc -dumpmachine)
	SYSTEMTAP_WORK=$SONDE_BUILD/systemtap-sid/work
	mkdir -p "$SYSTEMTAP_WORK"
	link_headers "$("$SONDE_BUILD/sonde-guest" find "$kernel" build)"
	find "$SYSTEMTAP_WORK/build/" \( -name vmlinux -o -name System.map -o -name '*.ko' \) -delete
	if [[ $debuginfo ]]; then
		for file in vmlinux System.map; do
			ln -s "$SONDE_DEBUGINFO_PATH/boot/$file"-* "$SYSTEMTAP_WORK/build/$file"
		done
		find "$SONDE_DEBUGINFO_PATH" -name '*.ko' -exec ln -s -t "$SYSTEMTAP_WORK/build" {} +
	fi
	# shellcheck disable=SC2034 # for the caller
	stap=(env SYSTEMTAP_DIR="$SYSTEMTAP_WORK/cache" SYSTEMTAP_TAPSET="$root/usr/share/systemtap/tapset"
		"$libraries"/ld-linux*.so.? --library-path "$libraries" "$root/usr/bin/stap"
		-r "$SYSTEMTAP_WORK/build" -R "$root/usr/share/systemtap/runtime"
		-B CONFIG_DEBUG_INFO= -B CONFIG_DEBUG_INFO_BTF_MODULES=)
}

# Sets $debuginfo, $kernel and $wanted from: [--debuginfo] KERNEL [REGEX]
take_arguments() {
	debuginfo=
	[[ ${1-} != --debuginfo ]] || { debuginfo=yes && shift; }
	[[ ${1-} == [0-9]* ]] || die "$(sed -n '3s/^# //p' "$0")"
	kernel=$1 wanted=${2-}
	use_examples
	[[ -z $debuginfo ]] || use_debuginfo
}

# Keeps the rows of a list whose first words match $wanted.
wanted_rows() {
	WANTED=$wanted awk '!/^#/ && NF && $1 ~ ENVIRON["WANTED"]'
}

# A row for each example that is wanted, with what arguments.txt adds to its path.
examples() {
	find "$share" -name tapset -prune -o -name '*.stp' -printf '%P\n' | LC_ALL=C sort |
		awk 'NR == FNR { rows[$1] = $0; next } { print $1 in rows ? rows[$1] : $1 }' \
			"$here/arguments.txt" - | wanted_rows
}

# choose_example PATH [--OPTION...] [WORD...]: sets $name, and $example to the end of a command line.
choose_example() {
	local path=$share/$1

	# shellcheck disable=SC2034 # for the caller
	name=${1#*examples/}
	example=(-g -w)
	# Some examples keep tapsets of their own beside them.
	[[ -d ${path%/*}/tapset ]] && example+=(-I "${path%/*}/tapset")
	while shift && [[ ${1-} == --* ]]; do
		example+=("$1")
	done
	example+=(-- "$path" "$@")
}

# build_example [PROGRAM...]: with Sonde unless one is named. Leaves the messages in $errors.
build_example() {
	(($#)) || set -- "$SONDE_BUILD/sonde" -r "$kernel"
	# Some examples probe their target, whichever that is.
	# shellcheck disable=SC2034 # for the caller
	errors=$("$@" "-p${PASS:-4}" -c /bin/ls "${example[@]}" 2>&1 >/dev/null </dev/null)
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
