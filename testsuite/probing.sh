# SPDX-License-Identifier: GPL-2.0
# What the guest tests of probes have in common, beyond lib.sh.

# trace OPTION... SCRIPT: runs a script in the guest, as `run` does.
trace() {
	run sonde --vm="$KERNEL" "${@:1:$#-1}" -e "${!#}"
}

# expect_output [LINE...]: the run went well, lost nothing, and printed this.
expect_output() {
	expect_status 0
	expect_stderr </dev/null
	expect_stdout "$@"
}

# save NAME SCRIPT: leaves NAME.ko, for sonde to run inside the guest.
save() {
	sonde -r "$KERNEL" -p4 -m "$1" -e "$2" >/dev/null
}

# guest_shell: runs the commands on stdin in the guest, as `run` does, with lib.sh's helpers. The
# files that they write stay in the guest.
guest_shell() {
	{ echo 'set -eu; source "$SOURCE/testsuite/lib.sh"' && cat; } >commands
	run in_guest bash commands
}

# attach COMMAND SCRIPT: as `trace -x`, on a command that prints "ready" and then waits for the file
# named gate. The script's output follows the line "armed".
attach() {
	save attached "probe begin { println(\"armed\") } $2"
	guest_shell <<-EOF
		$1 >ready &
		target=\$!
		eventually test -s ready
		start sonde attached.ko -x "\$target"
		eventually grep -q armed stdout
		touch gate
		wait "\$target"
		kill -INT "\$pid" && finish
		cat stdout && cat stderr >&2
		exit "\$status"
	EOF
}

# compile COMPILER TO SOURCE [OPTION...]: builds a fixture in a way of the test's own.
compile() {
	"$1" -O2 -g -Wl,--build-id -o "$2" "$SOURCE/testsuite/fixtures/$3" "${@:4}"
}

# use_fixtures PROGRAM...: copies them here.
use_fixtures() {
	cp "${@/#/$FIXTURES/}" .
}

# build_driver TO [KBUILD-SETTING...]: kbuild takes no spaces in paths, so it works elsewhere.
build_driver() {
	local folder

	folder=$(mktemp -d)
	cp "$SOURCE"/testsuite/fixtures/driver/{Kbuild,fixture.c} "$folder"
	make -s -C "$(kernel_file build)" M="$folder" CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}" modules &&
		mv "$folder/fixture.ko" "$1"
	rm -rf "$folder"
	[[ -e $1 ]] || fail 'cannot build the driver'
}

# use_driver [KBUILD-SETTING...]: copies fixture.ko here, having built it once for this kernel.
use_driver() {
	local key kept

	key=$({ kernel_file release && echo "$*" && cat "$SOURCE"/testsuite/fixtures/driver/*; } | cksum)
	kept=$FIXTURES/driver-${key%% *}.ko
	if [[ ! -e $kept ]]; then
		build_driver "$kept.$$" "$@"
		mv "$kept.$$" "$kept"
	fi
	cp "$kept" fixture.ko
}
