# SPDX-License-Identifier: GPL-2.0
# needs-module: some of these examples have embedded C, or write to the kernel
# A sample of the examples that Debian sid packages with SystemTap. testsuite/compat/score tries all.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# Lists, in the file named sample, those that sid still has as they were in 5.6.
setup() {
	local folder sum name

	need apt-get dpkg-deb
	folder=$(SONDE_BUILD=$BUILD timeout 120 "$SOURCE/testsuite/compat/fetch" examples) ||
		skip 'the examples cannot be fetched from Debian sid'
	examples=$folder/usr/share/systemtap/examples
	grep -v '^#' "$SOURCE/testsuite/compat/sample.txt" | while read -r sum name; do
		[[ $(cksum "$examples/$name" 2>&1) != "$sum "* ]] || echo "$name"
	done >sample
	[[ -s sample ]] || skip "sid's SystemTap $(<"$folder/version") has changed all of the sample"
}

# run_example NAME COMMAND [ARGUMENT...]
run_example() {
	grep -qxF "$1" sample || skip "$1 has changed since SystemTap 5.6"
	run sonde --vm="$KERNEL" -g -w -c "$2" "$examples/$1" "${@:3}"
}

test_the_sample_builds() {
	local name

	while read -r name; do
		sonde -r "$KERNEL" -g -w -p4 "$examples/$name" >/dev/null </dev/null || fail "$name does not build"
	done <sample
}

test_each_written_file_is_named_once() {
	run_example io/traceio3.stp 'for f in a b a; do echo >/tmp/written.$f; done' '^/tmp/written'
	expect_output /tmp/written.a /tmp/written.b
}
