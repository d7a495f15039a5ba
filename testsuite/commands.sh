# SPDX-License-Identifier: GPL-2.0
# What the tests of the built-in commands have in common.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# ask COMMAND ARGUMENT...: runs it for JSON, which must go well.
ask() {
	ask_for json "$@"
}

# ask_for FORMAT COMMAND ARGUMENT...
ask_for() {
	run sonde "$2" "$(by_runtime --runtime=user "--vm=${KERNEL-}")" "--format=$1" "${@:3}"
	skip_if_perf_is_forbidden
	expect_status 0
}

# holds FILTER...: each is true of the array of all rows, in which row(NAME) finds one by a value.
holds() {
	local filter

	for filter; do
		jq -se "def row(\$name): map(select(any(.[]; . == \$name))) | if length == 1 then .[0] else error(\"\(length) rows for \(\$name)\") end;
			def within(\$low; \$high): . >= \$low and . <= \$high; $filter" stdout >/dev/null ||
			fail "this does not hold: $filter"
	done
}

use_workload() {
	cp "$BUILD/sonde-workload" workload
}

# line_of FIXTURE COMMENT: prints FILE:LINE.
line_of() {
	echo "$1:$(grep -nF "/* $2 */" "$SOURCE/testsuite/fixtures/$1" | cut -d: -f1)"
}
