# SPDX-License-Identifier: GPL-2.0
# What the tests of stacks have in common.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

# names(STACK) gives the symbols of sprint_backtrace()'s lines that match a pattern, on one line.
# shellcheck disable=SC2034 # for the tests
readonly NAMES='
	function names(stack, wanted) {
		for (line = tokenize(stack, "\n"); line != ""; line = tokenize("", "\n"))
			if (isinstr(line, wanted))
				all .= " " . substr(line, 0, strpos(line, "+"))
		return all
	}'

# line_of FILE TEXT: the number of the first line of a fixture that holds the text.
line_of() {
	grep -nF -m1 -- "$2" "$SOURCE/testsuite/fixtures/$1" | cut -d: -f1
}

# Takes addresses, offsets and folders out of stdout.
generalise() {
	sed -Ei 's/0x[0-9a-f]+/N/g; s,/[^] :]*/,,g; s,\+NN,+N/N,' stdout
}
