# SPDX-License-Identifier: GPL-2.0
# What the tests of probes have in common, beyond lib.sh. Without a $KERNEL, they use the user runtime.

on_user_runtime() {
	[[ -z ${KERNEL-} ]]
}

# by_runtime USER KERNEL: prints the one that applies.
by_runtime() {
	if on_user_runtime; then printf '%s\n' "$1"; else printf '%s\n' "$2"; fi
}

# Events on two CPUs come in no fixed order, and some more than once.
# shellcheck disable=SC2034
readonly NOTES='
	global notes
	function note(text) { notes[pn() . " " . text]++ }
	probe end { foreach (line+ in notes) println(line) }'

# trace OPTION... SCRIPT: runs a script, as `run` does.
trace() {
	run sonde "$(by_runtime --runtime=user "--vm=${KERNEL-}")" "${@:1:$#-1}" -e "${!#}"
}

# Debian's kernels forbid them to all but root, by default.
skip_if_perf_is_forbidden() {
	((EUID == 0)) || ! grep -q 'forbidden to this user' stderr || skip 'perf events are forbidden here'
}

# Any process's events can find a BPF handler interrupted, and are then skipped and counted. A test's
# output shows if they were its own.
allow_hits_that_give_way() {
	! on_bpf || sed -i -E '/ skipped (inside another handler|by the kernel while the same BPF)/,+1d' stderr
}

# expect_output [LINE...]: the run went well, lost nothing, and printed this.
expect_output() {
	expect_status 0
	allow_hits_that_give_way
	expect_stderr </dev/null
	expect_stdout "$@"
}

# translate ARGUMENT...: sonde for the same runtime, where nothing is to be run.
translate() {
	if on_user_runtime; then
		sonde --runtime=user "$@"
	elif on_bpf; then
		sonde --runtime=bpf -r "$KERNEL" "$@"
	else
		sonde -r "$KERNEL" "$@"
	fi
}

# save NAME SCRIPT [OPTION...]: leaves NAME.$SAVED, for sonde to run in a guest_shell.
save() {
	export SAVED
	SAVED=$(by_runtime so ko)
	! on_bpf || SAVED=bo
	translate -p4 -m "$1" "${@:3}" -e "$2" >/dev/null
}

# guest_shell: runs the commands on stdin in the guest, as `run` does, with lib.sh's helpers. The
# files that they write stay there. For the user runtime, a folder of links stands in for a guest.
guest_shell() {
	{ echo 'set -eu; source "$SOURCE/testsuite/lib.sh"' && cat; } >commands
	if on_user_runtime; then
		rm -rf .guest stdout stderr && mkdir .guest && cp -al -- * .guest
		run env -C .guest bash commands
	else
		run in_guest bash commands
	fi
}

# attach COMMAND SCRIPT: as `trace -x`, on a command that prints "ready" and then waits for the file
# named gate. The script's output follows the line "armed".
attach() {
	save attached "probe begin { println(\"armed\") } $2"
	guest_shell <<-EOF
		$1 >ready &
		target=\$!
		eventually test -s ready
		start sonde "attached.$SAVED" -x "\$target"
		eventually grep -q armed stdout
		touch gate
		wait "\$target"
		interrupt
		cat stdout && cat stderr >&2
		exit "\$status"
	EOF
}

# compile COMPILER TO SOURCE [OPTION...]: builds a fixture in a way of the test's own.
compile() {
	"$1" -O2 -g -Wl,--build-id -o "$2" "$SOURCE/testsuite/fixtures/$3" "${@:4}"
}

# build TO SOURCE [OPTION...]: the same with the compiler and the level of $VARIANT, or with gcc -O2.
build() {
	local compiler level

	IFS=- read -r compiler level <<<"${VARIANT:-gcc-O2}"
	[[ $2 != *.cc ]] || compiler=${compiler/gcc/g}++
	need "$compiler"
	compile "$compiler" "$1" "$2" -D_GNU_SOURCE -pthread "-$level" "${@:3}"
}

# use_fixtures PROGRAM...: copies them here, or builds them as $VARIANT says.
use_fixtures() {
	local program

	for program; do
		if [[ -n ${VARIANT-} ]]; then build "$program" "$program.c"; else cp "$FIXTURES/$program" .; fi
	done
}

# build_driver TO [KBUILD-SETTING...]: kbuild takes no spaces in paths, so it works elsewhere.
build_driver() {
	local folder

	folder=$(mktemp -d)
	cp "$SOURCE"/testsuite/fixtures/driver/* "$folder"
	kernel_make -s M="$folder" "DRIVER=${DRIVER_NAME:-fixture}" CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}" modules &&
		mv "$folder"/*.ko "$1"
	rm -rf "$folder"
	[[ -e $1 ]] || fail 'cannot build the driver'
}

# use_driver [KBUILD-SETTING...]: copies fixture.ko here, having built it once for this kernel.
use_driver() {
	local key kept

	key=$({ kernel_file release && echo "${DRIVER_NAME-} $*" && cat "$SOURCE"/testsuite/fixtures/driver/*; } | cksum)
	kept=$FIXTURES/driver-${key%% *}.ko
	if [[ ! -e $kept ]]; then
		build_driver "$kept.$$" "$@"
		mv "$kept.$$" "$kept"
	fi
	cp "$kept" "${DRIVER_NAME:-fixture}.ko"
}

# Counts what the fixture named family does.
# shellcheck disable=SC2034 # for the tests
readonly FAMILY='
	global work, splits
	probe process("./family").function("work") { work++ }
	probe process("./family").function("split").return { splits += @entry(1) }
	probe begin { println("armed") }
	probe end { println(work, " ", splits) }'

# Prints a value, or the error in its place without its address, which differs from run to run.
# shellcheck disable=SC2034 # for the tests
readonly ATTEMPT='@define attempt(value) %(
	try { println(@value) } catch (why) {
		println(why =~ "(.* at) 0x[0-9a-f]+(.*)" ? matched(1) . " X" . matched(2) : why)
	}
%)'
