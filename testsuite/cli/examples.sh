# SPDX-License-Identifier: GPL-2.0
# No script in examples/ is left out of anything. guest/examples.sh runs them.

test_each_is_tested_indexed_and_installed() {
	local script file name

	for script in "$SOURCE"/examples/*.stp; do
		file=${script##*/} name=${file%.stp}
		grep -q "^test_${name//-/_}() {" "$SOURCE/testsuite/guest/examples.sh" ||
			fail "$file has no test in testsuite/guest/examples.sh"
		grep -qF "? | [$name]($file) |" "$SOURCE/examples/README.md" ||
			fail "$file has no row in examples/README.md"
		grep -qF "examples/$file" "$SOURCE/examples/local.mk" ||
			fail "$file is not in examples/local.mk"
		sed -n 2p "$script" | grep -q '^# [A-Z].*?' || fail "$file does not start with a question"
		grep -q "^#	sonde .*$file" "$script" || fail "$file shows no command line"
	done
}

test_the_index_has_no_other() {
	local file

	grep -o '[a-z-]*\.stp' "$SOURCE/examples/README.md" >named
	while read -r file; do
		[[ -e $SOURCE/examples/$file ]] || fail "examples/README.md names $file, which is not there"
	done <named
}

# The index says that these need no kernel module.
test_in_the_user_runtime() {
	local command=(sonde --runtime=user) examples=$SOURCE/examples

	cp "$FIXTURES"/{fib,tail,workload} .
	"${command[@]}" "$examples/function-latency.stp" 'process.function("fib")' -c ./fib >stdout
	expect_match stdout '^fib: 1973 calls, '
	"${command[@]}" "$examples/call-trace.stp" 'process.function("[ab]")' -c ./tail >stdout
	expect_match stdout ':   <- b return=0x2a$'
	"${command[@]}" "$examples/library-calls.stp" -c './workload malloc' >stdout
	expect_match stdout '^ +100 malloc$'
}
