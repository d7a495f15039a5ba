# SPDX-License-Identifier: GPL-2.0
# Probes on the standard input.

test_characters_and_lines() {
	run sonde --runtime=user -DMAXSTRINGLEN=8 -e '
		probe input.char { if (char == "a") print("<", char, ">") }
		probe input.line { print("[", line, "]"); if (line == "last") { println(""); exit() } }' \
		< <(printf 'ab\n\n0123456789\nlast')
	expect_status 0
	expect_stdout '<a>[ab' '][' '][0123456]<a>[last]'
	expect_match stderr '1 string cut short'
}

test_echo_loses_nothing() {
	seq 100000 >numbers
	run sonde --runtime=user -s 1 -e \
		'probe input.line { print(line); if (line == "100000\n") exit() }' <numbers
	expect_stderr
	cmp numbers stdout
}

test_terminal_gives_keys_and_is_restored() {
	need script
	cat >session <<-'EOF'
		stty -g >before
		sonde --runtime=user -o key -e 'probe input.char { println(char); exit() }'
		stty -g >after
	EOF
	{ printf q && eventually test -s after; } | script -qec 'sh session' /dev/null >/dev/null
	expect_file key q
	cmp before after
}
