# SPDX-License-Identifier: GPL-2.0
# Telling a program of 32 bits from one of 64.

# shellcheck source=testsuite/probing.sh
source "$SOURCE/testsuite/probing.sh"

test_probing_32bit_app() {
	local script='probe begin, process.function("main") { println(probing_32bit_app()) }'

	compile gcc wide meant/ticks.c
	trace -c ./wide "$script"
	expect_output 0 0
	! on_user_runtime || return 0
	compile gcc narrow meant/ticks.c -m32 || skip 'gcc cannot link 32-bit programs here'
	trace -c ./narrow "$script"
	expect_output 0 1
}
