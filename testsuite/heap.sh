# SPDX-License-Identifier: GPL-2.0
# What the tests of sonde heap have in common.

# shellcheck source=testsuite/commands.sh
source "$SOURCE/testsuite/commands.sh"

# heap_holds FILTER...: as holds, where of(FUNCTION) gives its live bytes and allocations, and then all.
heap_holds() {
	# shellcheck disable=SC2016 # jq's variable
	holds "${@/#/'def of($name): map(select(.function == $name) |
		[.live_bytes, .live_allocations, .total_bytes, .total_allocations]) | transpose | map(add); '}"
}
